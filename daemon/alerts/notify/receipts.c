#include "alerts/notify/receipts.h"

#include "common/hash.h"
#include "common/log.h"

#include <assert.h>
#include <fcntl.h>
#include <string.h>

static uint64_t receipt_for(const char *receiver, const char *key)
{
    AUTO_FREE char *both = must_format("%s\n%s", receiver, key);
    return XXH3_64bits(both, strlen(both));
}

void receipts_open(struct receipts *receipts, const char *folder)
{
    AUTO_FREE char *path = must_format("%s/receipts", folder);
    receipts->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    receipts->is_open = receipts->fd >= 0;
    if (!receipts->is_open || pread(receipts->fd, receipts->slots, sizeof receipts->slots, 0) < 0)
        log_warning("cannot read %s: %m; a crash may repeat notifications", path);
}

void receipts_close(struct receipts *receipts)
{
    if (receipts->is_open)
        close(receipts->fd);
    receipts->is_open = false;
}

void receipts_note(struct receipts *receipts, size_t slot, const char *receiver, const char *key)
{
    assert(slot < RECEIPT_SLOTS);
    receipts->slots[slot] = receipt_for(receiver, key);
    if (receipts->is_open && pwrite(receipts->fd, receipts->slots, sizeof receipts->slots, 0) < 0)
        log_warning("cannot write a receipt: %m; a crash may repeat a notification");
}

bool receipts_have(const struct receipts *receipts, const char *receiver, const char *key)
{
    uint64_t receipt = receipt_for(receiver, key);
    for (size_t i = 0; i < RECEIPT_SLOTS; i++)
        if (receipts->slots[i] == receipt)
            return true;
    return false;
}
