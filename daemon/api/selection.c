#include "api/selection.h"

#include "common/base.h"
#include "common/text.h"

#include <fnmatch.h>

/* A name may itself hold the characters of a pattern. */
static bool fits(const char *wanted, const char *name)
{
    return strcasecmp(wanted, name) == 0 || fnmatch(wanted, name, FNM_CASEFOLD) == 0;
}

static bool fits_version(const char *wanted, const struct identity *identity)
{
    AUTO_FREE char *both = must_format("%s@%s", identity_service(identity), identity->version);
    return strchr(wanted, '@') && fits(wanted, both);
}

bool is_selected(const struct identity *identity, const char *wanted)
{
    uint64_t pid;
    if (!wanted || text_equal(identity->id, wanted))
        return true;
    if (text_to_number(wanted, &pid) && pid == (identity->host_pid ?: identity->pid))
        return true;
    return fits(wanted, identity->name) || fits(wanted, identity_service(identity)) || fits_version(wanted, identity);
}
