#include "cli/selection.h"

#include "common/log.h"
#include "common/text.h"

#include <fnmatch.h>

/* A name may itself hold the characters of a pattern. */
static bool fits(const char *wanted, const char *name)
{
    return strcasecmp(wanted, name) == 0 || fnmatch(wanted, name, FNM_CASEFOLD) == 0;
}

bool is_selected(const struct identity *identity, const char *wanted)
{
    uint64_t pid;
    if (!wanted || text_equal(identity->id, wanted))
        return true;
    if (text_to_number(wanted, &pid) && pid == (identity->host_pid ?: identity->pid))
        return true;
    return fits(wanted, identity->name);
}

void log_candidate(const struct identity *identity)
{
    log_info("  id %s, pid %u, %s", identity->id, identity->host_pid ?: identity->pid, identity->name);
}
