/* The last notification that each receiver has taken, in a small file beside the checkpoint. A checkpoint lists what
 * was unsent when it began; after a crash the receipts say how much of that went out later. Belongs to the main thread.
 *
 * The file is never flushed, so that a receipt costs one write to the page cache. A lost or damaged receipt matches
 * nothing, and can only make a notification go out again.
 */
#pragma once

#include "config/settings.h"

#define RECEIPT_SLOTS (1 + MAX_WEBHOOKS) /* the log and the webhooks */

/* A zeroed struct keeps none. */
struct receipts {
    bool is_open;
    int fd;
    uint64_t slots[RECEIPT_SLOTS]; /* each the hash of a receiver's name and a notification's key */
};

void receipts_open(struct receipts *receipts, const char *folder);
void receipts_close(struct receipts *receipts);

void receipts_note(struct receipts *receipts, size_t slot, const char *receiver, const char *key);
bool receipts_have(const struct receipts *receipts, const char *receiver, const char *key);
