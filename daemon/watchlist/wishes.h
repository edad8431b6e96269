/* What people have asked for by pid, in a small file of the state folder, so that it outlasts a restart. A process is
 * named by its boot, pid and start, so a wish can never fall on another. Only the main thread calls it. */
#pragma once

#include "common/base.h"

enum wish {
    WISH_NONE,
    WISH_MATCHED, /* by a pattern of the settings */
    WISH_ASKED,
    WISH_DECLINED, /* somebody has stopped it, although a pattern matches */
};

struct saved_wish {
    uint32_t host_pid;
    uint64_t start_ticks;
    enum wish wish; /* one of the last two */
};

/* Both only warn if the file cannot be used. The caller frees the list. */
struct saved_wish *wishes_load(const char *folder, const char *boot_id, size_t *ret_count);
void wishes_save(const char *folder, const char *boot_id, const struct saved_wish *wishes, size_t count);
