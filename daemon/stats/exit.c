#include "stats/exit.h"

#include "common/base.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define SIGNAL_CODE_BASE 128 /* a program that handles a signal and then ends often adds its number to this */

const char *const exit_kind_names[] = { "clean", "unclean", "out_of_memory", "unknown" };

void exit_set_status(struct exit *exit, int status)
{
    exit->has_code = WIFEXITED(status);
    exit->code = WIFEXITED(status) ? (uint8_t)WEXITSTATUS(status) : 0;
    exit->signal = WIFSIGNALED(status) ? (uint8_t)WTERMSIG(status) : 0;
}

bool exit_has_status(const struct exit *exit)
{
    return exit->has_code || exit->signal;
}

/* These are the signals that systemd, too, counts as a clean end. */
static bool asks_to_stop(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGPIPE;
}

enum exit_kind exit_kind_of(const struct exit *exit)
{
    if (exit->is_out_of_memory)
        return EXIT_KIND_OUT_OF_MEMORY;
    if (exit->signal)
        return asks_to_stop(exit->signal) ? EXIT_KIND_CLEAN : EXIT_KIND_UNCLEAN;
    if (exit->has_code)
        return !exit->code || asks_to_stop(exit->code - SIGNAL_CODE_BASE) ? EXIT_KIND_CLEAN : EXIT_KIND_UNCLEAN;
    if (exit->has_shut_down)
        return EXIT_KIND_CLEAN;
    return exit->has_vanished ? EXIT_KIND_UNCLEAN : EXIT_KIND_UNKNOWN;
}

bool exit_is_failure(const struct exit *exit)
{
    enum exit_kind kind = exit_kind_of(exit);
    return kind == EXIT_KIND_UNCLEAN || kind == EXIT_KIND_OUT_OF_MEMORY;
}

struct exit_text exit_signal_name(const struct exit *exit)
{
    struct exit_text name = { "" };
    if (exit->signal && sigabbrev_np(exit->signal))
        FORMAT(name.text, "SIG%s", sigabbrev_np(exit->signal));
    else if (exit->signal)
        FORMAT(name.text, "SIG%u", exit->signal);
    return name;
}

struct exit_text exit_phrase(const struct exit *exit)
{
    struct exit_text phrase = { "ended" };
    if (exit->is_out_of_memory)
        FORMAT(phrase.text, "was killed for lack of memory");
    else if (exit->signal)
        FORMAT(phrase.text, "was killed by %s", exit_signal_name(exit).text);
    else if (exit->has_code)
        FORMAT(phrase.text, "exited with code %u", exit->code);
    else if (exit->has_vanished)
        FORMAT(phrase.text, "ended without shutting down");
    return phrase;
}
