#include "cli/variables.h"

#include "cli/output.h"
#include "clr/event_types.h"
#include "common/log.h"
#include "common/text.h"
#include "config/installation.h"

#include <inttypes.h>

typedef void (*variable_sink)(const char *name, const char *value);

/* Ours goes last, since a sanitizer or an allocator may need to be first. */
static void add_to_list(variable_sink set, const char *name, const char *separators, const char *item)
{
    AUTO_FREE char *old = must_strdup(getenv(name) ?: "");
    AUTO_FREE char *list = must_zalloc(strlen(old) + strlen(item) + 2);
    char *end = list, *rest;
    for (const char *entry = strtok_r(old, separators, &rest); entry; entry = strtok_r(NULL, separators, &rest))
        if (!text_equal(entry, item))
            end = stpcpy(stpcpy(end, entry), ":");
    stpcpy(end, item);
    set(name, list);
}

static bool set_variables(enum profile profile, variable_sink set, struct error *error)
{
    AUTO_FREE char *folder = bridge_folder(error);
    if (!folder)
        return false;
    AUTO_FREE char *bridge = must_format("%s/" BRIDGE_FILE, folder);
    bool has_space = strchr(folder, ' '); /* which separates the entries of LD_PRELOAD */
    if (has_space)
        add_to_list(set, "LD_LIBRARY_PATH", ":", folder);
    add_to_list(set, "LD_PRELOAD", ": ", has_space ? BRIDGE_FILE : bridge);

    /* EnableEventLog alone turns on every keyword and every EventSource, and forces a heap dump. */
    char config[80];
    FORMAT(config, RUNTIME_PROVIDER ":0x%" PRIX64 ":5", profile_keywords(profile));
    const char *const variables[][2] = {
        { "EnableEventLog", "1" }, { "LTTngConfig", config }, { "EventSourceFilter", "none" }, { "LTTng", NULL }
    };
    /* .NET 5 and older know only the second prefix; newer ones prefer the first. */
    static const char *const prefixes[] = { "DOTNET_", "COMPlus_" };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        for (size_t j = 0; j < COUNT_OF(variables); j++) {
            char name[40];
            FORMAT(name, "%s%s", prefixes[i], variables[j][0]);
            if (variables[j][1] || getenv(name)) /* an inherited LTTng=0 would silence everything */
                set(name, variables[j][1] ?: "1");
        }

    /* Else the tracer parses every library of the process twice, a few bytes at a time, before the program starts. */
    set("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1");
    return true;
}

static void export_variable(const char *name, const char *value)
{
    setenv(name, value, true);
}

static void print_variable(const char *name, const char *value)
{
    printf("%s=%s\n", name, value);
}

int variables_execute(enum profile profile, char *const *command)
{
    struct error error;
    if (!set_variables(profile, export_variable, &error))
        log_warning("%s; running the program untraced", error.text);
    execvp(command[0], command);
    log_error("cannot run %s: %m", command[0]);
    return EXIT_FAILURE;
}

int variables_print(enum profile profile)
{
    struct error error;
    if (set_variables(profile, print_variable, &error))
        return finish_output();
    log_error("%s", error.text);
    return EXIT_FAILURE;
}
