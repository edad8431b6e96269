#include "cli/command.h"

#include "common/log.h"
#include "common/text.h"
#include "config/value.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>

enum { OPTION_HELP = 'h', FIRST_OWN = 1000, FIRST_SETTING = 2000 };

int usage_error(const struct command *command, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    log_error("%s", text);
    fprintf(stderr, "Try 'clrwatch %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}

static bool takes(const struct command *command, const struct setting *setting)
{
    char word[64];
    if (!command->setting_flags || !setting->flag)
        return false;
    FORMAT(word, " %s ", setting->flag);
    return text_equal(command->setting_flags, "*") || strstr(command->setting_flags, word);
}

static void print_option(const char *name, const char *placeholder, const char *help, const char *fallback)
{
    printf("  --%s", name);
    if (placeholder)
        printf(" %s", placeholder);
    else if (fallback) /* a switch */
        printf("[=yes|no]");
    printf("\n      %s", help);
    if (fallback)
        printf(" Default: %s.", fallback);
    putchar('\n');
}

static int print_help(const struct command *command)
{
    printf("Usage: clrwatch %s [OPTION]...%s%s\n\n%s\n\n", command->name, *command->operands ? " " : "",
           command->operands, command->summary);
    for (const struct own_option *option = command->options; option->name; option++)
        print_option(option->name, option->placeholder, option->help, NULL);
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (takes(command, setting))
            print_option(setting->flag, setting_placeholder(setting), setting->help, setting->fallback);
    return finish_output();
}

static struct option *options_of(const struct command *command)
{
    struct option *options = NULL;
    size_t count = 0;
    APPEND(options, count, (struct option){ "help", no_argument, NULL, OPTION_HELP });
    for (int i = 0; command->options[i].name; i++) {
        int argument = command->options[i].placeholder ? required_argument : no_argument;
        APPEND(options, count, (struct option){ command->options[i].name, argument, NULL, FIRST_OWN + i });
    }
    for (int i = 0; setting_table[i].key; i++)
        if (takes(command, &setting_table[i]))
            APPEND(options, count,
                   (struct option){ setting_table[i].flag,
                                    setting_placeholder(&setting_table[i]) ? required_argument : optional_argument,
                                    NULL, FIRST_SETTING + i });
    APPEND(options, count, (struct option){ 0 });
    return options;
}

int command_main(const struct command *command, int argc, char **argv)
{
    AUTO_FREE struct option *options = options_of(command);
    AUTO_FREE struct invocation *invocation = must_zalloc(sizeof *invocation);
    AUTO_FREE struct given_flag *flags = invocation->flags.items = must_zalloc((size_t)argc * sizeof *flags);
    invocation->command = command;
    settings_init(&invocation->settings);

    for (int found; (found = getopt_long(argc, argv, command->stops_at_operand ? "+:h" : ":h", options, NULL)) != -1;) {
        struct error error;
        if (found == OPTION_HELP)
            return print_help(command);
        if (found < FIRST_OWN)
            return usage_error(command, found == ':' ? "%s needs a value" : "unknown option %s", argv[optind - 1]);
        if (found < FIRST_SETTING) {
            invocation->options[found - FIRST_OWN] = optarg ?: "";
            continue;
        }
        const struct setting *setting = &setting_table[found - FIRST_SETTING];
        flags[invocation->flags.count] = (struct given_flag){ setting, optarg ?: "yes" };
        if (!flags_apply_one(&invocation->flags, invocation->flags.count++, &invocation->settings, &error))
            return usage_error(command, "--%s \"%s\": %s", setting->flag, optarg, error.text);
    }

    size_t operand_count = (size_t)(argc - optind);
    invocation->operands = argv + optind;
    if (operand_count < command->min_operands)
        return usage_error(command, "missing %s", command->operands);
    if (operand_count > command->max_operands)
        return usage_error(command, "unexpected argument \"%s\"", invocation->operands[command->max_operands]);
    return command->run(invocation);
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
    const struct own_option *options = invocation->command->options;
    size_t i = 0;
    while (options[i].name && !text_equal(options[i].name, name))
        i++;
    assert(options[i].name);
    return invocation->options[i];
}
