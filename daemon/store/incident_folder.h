/* The folder of incidents, with a file ID.jsonl.gz for each. Other files in it are left alone.
 *
 * These functions keep no state and wait for the disk, so they are not for the main loop. Only one thread writes.
 */
#pragma once

#include "common/base.h"
#include "common/buffer.h"

#define INCIDENT_ID_SIZE 17

struct incident_listing {
    char id[INCIDENT_ID_SIZE];
    uint64_t bytes, written_unix_ns;
};

/* The least recently written first; the caller frees the array. It removes the drafts that a crash has left. */
struct incident_listing *incident_folder_list(const char *folder, size_t *ret_count);

/* Appends the file's first `limit` bytes. Zero, or a negative errno. */
int incident_folder_read(const char *folder, const char *id, size_t limit, struct buffer *out);

/* Replaces the file in one step, or leaves it as it was. It makes the folder if that is missing. */
bool incident_folder_write(const char *folder, const char *id, const struct buffer *packed, struct error *error);

void incident_folder_remove(const char *folder, const char *id);
