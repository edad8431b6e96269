/* One line per message on standard error, from any thread. Control characters in a message are made harmless.
 *
 * Its only state is the style of the lines, which the main thread chooses before it starts any other.
 */
#pragma once

#include "common/base.h"

#include <syslog.h>

/* A daemon's lines carry the time, or under systemd the journal's priority prefix. Call before threads start. */
void log_as_daemon(void);

void log_at(int priority, const char *format, ...) PRINTF_LIKE(2);

#define log_error(...) log_at(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
