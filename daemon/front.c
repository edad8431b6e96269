/* The program called clrwatch. Loading the fifty libraries behind the other commands takes a third as long as a whole
 * .NET program needs to start, and every `clrwatch run` would add that. So this small program does the usual forms of
 * `run` and `env` itself, and leaves all else, help and errors included, to the program of main.c. */
#include "cli/variables.h"
#include "common/log.h"
#include "common/text.h"

#include <libgen.h>

#define MAIN_PROGRAM "clrwatch-main"
#define PROFILE_OPTION "--profile"

/* Takes `[--profile NAME] [--]`, and returns what follows. NULL if there is any other option, or no such profile. */
static char **take_options(char **arguments, enum profile *ret_profile)
{
    const char *name = DEFAULT_PROFILE;
    if (*arguments && text_starts_with(*arguments, PROFILE_OPTION "=")) {
        name = *arguments++ + strlen(PROFILE_OPTION "=");
    } else if (*arguments && text_equal(*arguments, PROFILE_OPTION) && arguments[1]) {
        name = arguments[1];
        arguments += 2;
    }
    if (*arguments && text_equal(*arguments, "--"))
        arguments++;
    bool has_other = *arguments && **arguments == '-';
    return !has_other && profile_parse(name, ret_profile) ? arguments : NULL;
}

int main(int argc, char **argv)
{
    enum profile profile;
    char **operands = argc > 1 ? take_options(argv + 2, &profile) : NULL;
    if (operands && *operands && text_equal(argv[1], "run"))
        return variables_execute(profile, operands);
    if (operands && !*operands && text_equal(argv[1], "env"))
        return variables_print(profile);

    /* It lies beside this one in a build folder, and in libexec after installing. */
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *folder = program ? dirname(program) : ".";
    AUTO_FREE char *beside = must_format("%s/" MAIN_PROGRAM, folder);
    AUTO_FREE char *installed = must_format("%s/../libexec/" MAIN_PROGRAM, folder);
    const char *path = access(beside, F_OK) == 0 ? beside : installed;
    execv(path, argv);
    log_error("cannot run %s: %m", path);
    return EXIT_FAILURE;
}
