/* Our session, through liblttng-ctl. That library has one global socket and no timeouts: only the keeper's thread may
 * call these, and any of them can block for good. */
#pragma once

#include "config/settings.h"

enum session_finding { SESSION_ABSENT, SESSION_OURS, SESSION_UNUSABLE };

bool control_daemon_is_alive(void);

/* Whether the daemon that the library talks to is root's, which traces every user. */
bool control_sees_all_users(void);

enum session_finding control_find(const char *name, const struct settings *settings, struct error *error);
bool control_create(const char *name, const struct settings *settings, struct error *error);

/* Adds what is missing of the channel, the contexts and the profile's events, and starts the session. One that someone
 * has given other channels is left as it is. */
bool control_configure(const char *name, const struct settings *settings, struct error *error);

void control_destroy(const char *name);
