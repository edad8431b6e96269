#include "room.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "debug.h"

enum {
    /* A session's buffer for one possible CPU is a file and a pipe. The rest are sockets to the session daemons. */
    DESCRIPTORS_PER_CPU = 3,
    OTHER_DESCRIPTORS = 8,
    DESCRIPTOR_SHARE = 4,

    /* Two threads with their stacks and malloc arenas, and the default session's buffers. */
    ADDRESS_SPACE_BYTES = 256 << 20,
    /* The share is small because the runtime reserves most of the limit for itself. */
    ADDRESS_SPACE_SHARE = 32,

    /* The tracer waits for each of two session daemons on a page there, and gets SIGBUS if it cannot have one. */
    SHARED_MEMORY_PAGES = 2,
};

struct need {
    const char *resource;
    uint64_t least;
    uint64_t present;
};

static uint64_t hard_descriptor_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_max : UINT64_MAX;
}

static uint64_t address_space_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* The tracer does without the folder if it is missing. A tmpfs with no limit reports no blocks at all. */
static uint64_t free_shared_memory(void)
{
    struct statvfs folder;
    return statvfs("/dev/shm", &folder) == 0 && folder.f_blocks ? folder.f_bavail * folder.f_frsize : UINT64_MAX;
}

/* The mapping of an empty file shows its name in /proc/PID/maps, and costs no descriptor and no memory. */
static void leave_mark(const struct need *need)
{
    char name[80];
    snprintf(name, sizeof name, "clrwatch-untraced:%s:%" PRIu64, need->resource, need->least);
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file < 0)
        return;
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    close(file);
}

bool room_for_tracer(void)
{
    uint64_t descriptors = DESCRIPTORS_PER_CPU * (uint64_t)get_nprocs_conf() + OTHER_DESCRIPTORS;
    const struct need needs[] = {
        { "descriptors", descriptors * DESCRIPTOR_SHARE, hard_descriptor_limit() },
        { "address-space", (uint64_t)ADDRESS_SPACE_BYTES * ADDRESS_SPACE_SHARE, address_space_limit() },
        { "shared-memory", SHARED_MEMORY_PAGES * (uint64_t)getpagesize(), free_shared_memory() },
    };
    for (const struct need *need = needs; need < needs + sizeof needs / sizeof needs[0]; need++) {
        if (need->present >= need->least)
            continue;
        debug("no room for the tracer: %s is %" PRIu64 ", and must be at least %" PRIu64, need->resource, need->present,
              need->least);
        leave_mark(need);
        return false;
    }
    return true;
}

void room_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}
