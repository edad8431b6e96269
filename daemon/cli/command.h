/* A subcommand, and the parsing of its arguments. Help and parsing come from the same tables.
 *
 * Each command is a constant that names its options and its function. command_main() owns the invocation, and lends it
 * to that function on the main thread.
 */
#pragma once

#include "cli/output.h"
#include "config/flags.h"

#define EXIT_USAGE 2
#define MAX_OWN_OPTIONS 12

/* An option that is not a setting. */
struct own_option {
    const char *name, *placeholder, *help; /* no placeholder: it takes no value */
};

#define CONFIG_OPTION                                                                                                  \
    {                                                                                                                  \
        "config", "FILE", "Read settings and rules from this file. Flags override it."                                 \
    }

struct invocation;

struct command {
    const char *name, *operands, *summary;
    size_t min_operands, max_operands;
    const char *setting_flags; /* the settings that it takes, each between spaces; "*" for all */
    struct own_option options[MAX_OWN_OPTIONS];
    bool stops_at_operand; /* what follows belongs to another program */
    int (*run)(struct invocation *invocation);
};

struct invocation {
    const struct command *command;
    struct settings settings; /* the defaults and the flags */
    struct flags flags;
    const char *options[MAX_OWN_OPTIONS]; /* as in the command's table; NULL if absent */
    char **operands;
};

extern const struct command command_serve, command_run, command_env, command_report, command_check_config,
    command_test_alert, command_top, command_stacks, command_heap, command_doctor, command_export, command_compare,
    command_incidents, command_watch;

/* Parses the arguments after the command's name and runs it. Returns the exit status. */
int command_main(const struct command *command, int argc, char **argv);

const char *invocation_option(const struct invocation *invocation, const char *name);

/* Says what is wrong and where help is. Returns EXIT_USAGE. */
int usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);
