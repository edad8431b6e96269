#include "common/log.h"

#include "common/clock.h"
#include "common/text.h"

#include <stdarg.h>
#include <sys/stat.h>

static enum { STYLE_COMMAND, STYLE_TIMED, STYLE_JOURNAL } style;

void log_as_daemon(void)
{
    /* The variable is inherited, so it counts only if it names our own standard error. */
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    char ours[48] = "";
    if (fstat(STDERR_FILENO, &stream) == 0)
        FORMAT(ours, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    style = journal && text_equal(journal, ours) ? STYLE_JOURNAL : STYLE_TIMED;
}

static const char *level_prefix(int priority)
{
    switch (priority) {
    case LOG_ERR:
        return "error: ";
    case LOG_WARNING:
        return "warning: ";
    default:
        return "";
    }
}

void log_at(int priority, const char *format, ...)
{
    char raw[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    AUTO_FREE char *message = text_printable(raw);
    const char *level = level_prefix(priority);
    if (style == STYLE_JOURNAL)
        fprintf(stderr, "<%d>%s\n", priority, message);
    else if (style == STYLE_TIMED)
        fprintf(stderr, "%.23sZ %s%s\n", time_format(clock_ns(CLOCK_REALTIME)).text, level, message);
    else
        fprintf(stderr, "clrwatch: %s%s\n", level, message);
}
