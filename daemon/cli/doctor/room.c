#include "cli/doctor/room.h"

#include "proc/proc.h"

#include <inttypes.h>
#include <string.h>

/* The least amount of the resource that the bridge asked for, or 0 if it did not lack that one. */
static uint64_t amount_needed(uint32_t pid, const char *resource)
{
    AUTO_FREE char *mark = must_format("/memfd:clrwatch-untraced:%s:", resource);
    AUTO_FREE char *line = proc_find_mapping(pid, mark);
    return line ? strtoull(strstr(line, mark) + strlen(mark), NULL, 10) : 0;
}

static bool explain_descriptors(struct checklist *list, uint32_t pid)
{
    uint64_t least = amount_needed(pid, "descriptors");
    if (!least)
        return false;
    AUTO_FREE char *mend = must_format(
        "ulimit -n %" PRIu64 "  # or LimitNOFILE= in its unit, or docker's --ulimit; then restart it", least);
    checklist_add(
        list, GRADE_PROBLEM, mend,
        "it runs untraced, because the tracer opens files for each possible CPU and its hard limit on open files "
        "was below %" PRIu64,
        least);
    return true;
}

static bool explain_address_space(struct checklist *list, uint32_t pid)
{
    uint64_t least = amount_needed(pid, "address-space");
    if (!least)
        return false;
    AUTO_FREE char *mend =
        must_format("ulimit -v %" PRIu64 "  # or LimitAS= in its unit; then restart it", (uint64_t)(least / KIB));
    checklist_add(list, GRADE_PROBLEM, mend,
                  "it runs untraced, because a limit on its address space below %" PRIu64
                  " MiB leaves too little for the tracer",
                  (uint64_t)(least / MIB));
    return true;
}

static bool explain_shared_memory(struct checklist *list, uint32_t pid)
{
    if (!amount_needed(pid, "shared-memory"))
        return false;
    checklist_add(list, GRADE_PROBLEM,
                  "df -h /dev/shm  # where it runs; free some space or enlarge it, then restart it",
                  "it runs untraced, because /dev/shm was full when it started and the tracer could have crashed it");
    return true;
}

bool explain_lack_of_room(struct checklist *list, uint32_t pid)
{
    return explain_descriptors(list, pid) || explain_address_space(list, pid) || explain_shared_memory(list, pid);
}
