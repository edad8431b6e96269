#include "runtime_settings.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Like the runtime, takes an empty variable for an unset one. */
static const char *variable(const char *name, const char *older_name)
{
    const char *value = getenv(name);
    if (!value || !*value)
        value = getenv(older_name);
    return value ? value : "";
}

struct runtime_settings runtime_settings_read(void)
{
    return (struct runtime_settings){
        .enable_event_log = variable("DOTNET_EnableEventLog", "COMPlus_EnableEventLog"),
        .lttng_config = variable("DOTNET_LTTngConfig", "COMPlus_LTTngConfig"),
    };
}

static bool names_provider(const char *entry, const char *provider)
{
    return strcspn(entry, ":,") == strlen(provider) && strncasecmp(entry, provider, strlen(provider)) == 0;
}

static uint64_t keywords_of_entry(const char *entry)
{
    const char *separator = entry + strcspn(entry, ":,");
    bool has_mask = *separator == ':' && strcspn(separator + 1, ":,") > 0;
    return has_mask ? strtoull(separator + 1, NULL, 16) : UINT64_MAX;
}

/* LTTngConfig is a comma-separated list of PROVIDER[:KEYWORDS[:LEVEL]]. What is left out means everything. */
uint64_t runtime_settings_keywords(const struct runtime_settings *settings)
{
    if (strtoul(settings->enable_event_log, NULL, 16) == 0)
        return 0;
    if (!*settings->lttng_config)
        return UINT64_MAX;

    uint64_t keywords = 0;
    const char *entry = settings->lttng_config;
    while (*entry) {
        /* The runtime ignores a wildcard that comes with a narrower mask. */
        if (names_provider(entry, "Microsoft-Windows-DotNETRuntime") ||
            (names_provider(entry, "*") && keywords_of_entry(entry) == UINT64_MAX))
            keywords = keywords_of_entry(entry);
        entry += strcspn(entry, ",");
        entry += strspn(entry, ",");
    }
    return keywords;
}
