#include "discovery/room.h"

#include <inttypes.h>
#include <string.h>

/* The least amount of the resource that the bridge asked for, or 0 if it did not lack that one. */
static uint64_t amount_needed(const char *maps, const char *resource)
{
    AUTO_FREE char *mark = must_format("/memfd:clrwatch-untraced:%s:", resource);
    const char *found = strstr(maps, mark);
    return found ? strtoull(found + strlen(mark), NULL, 10) : 0;
}

static struct obstacle lack_of_descriptors(uint64_t least)
{
    AUTO_FREE char *remedy = must_format(
        "ulimit -n %" PRIu64 "  # or LimitNOFILE= in its unit, or docker's --ulimit; then restart it", least);
    return obstacle_new(OBSTACLE_NO_BUFFERS, remedy,
                        "it runs untraced, because the tracer opens files for each possible CPU and its hard limit on "
                        "open files was below %" PRIu64,
                        least);
}

static struct obstacle lack_of_address_space(uint64_t least)
{
    AUTO_FREE char *remedy =
        must_format("ulimit -v %" PRIu64 "  # or LimitAS= in its unit; then restart it", (uint64_t)(least / KIB));
    return obstacle_new(OBSTACLE_NO_BUFFERS, remedy,
                        "it runs untraced, because a limit on its address space below %" PRIu64
                        " MiB leaves too little for the tracer",
                        (uint64_t)(least / MIB));
}

struct obstacle obstacle_of_room(const char *maps)
{
    uint64_t descriptors = amount_needed(maps, "descriptors"), address_space = amount_needed(maps, "address-space");
    if (descriptors)
        return lack_of_descriptors(descriptors);
    if (address_space)
        return lack_of_address_space(address_space);
    if (amount_needed(maps, "shared-memory"))
        return obstacle_new(
            OBSTACLE_NO_BUFFERS, "df -h /dev/shm  # where it runs; free some space or enlarge it, then restart it",
            "it runs untraced, because /dev/shm was full when it started and the tracer could have crashed it");
    return (struct obstacle){ 0 };
}
