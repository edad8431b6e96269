/* Our session, through liblttng-ctl. That library has one global socket and no timeouts: only the keeper's thread may
 * call these, and any but the probes can block for good. */
#pragma once

#include "config/settings.h"
#include "session/probe.h"

#define CONTROL_CHANNEL "clrwatch"

struct control_error {
    struct error error;
    bool lacks_consumer; /* only a new session daemon gets a new one */
};

struct session_facts {
    bool exists, is_active, streams_to_our_relay;
    uint64_t created; /* Unix seconds; tells it from an earlier one of the same name */
};

/* LTTNG_HOME, as LTTng works it out. */
const char *control_home(void);

bool control_daemon_is_alive(void);

/* Whether the daemon that the library talks to is root's, which traces every user. */
bool control_sees_all_users(void);

enum probe_result control_probe_daemon(void);
enum probe_result control_probe_consumer(void);

/* The only call here that involves neither the consumer nor the relay. While either of those is frozen, the others
 * block the session daemon, and with it every application that starts. */
bool control_find(const char *name, const struct settings *settings, struct session_facts *ret,
                  struct control_error *error);

/* Whether a clrwatch has made it, as its one channel shows. */
bool control_is_ours(const char *name, bool *ret, struct control_error *error);

bool control_create(const char *name, const struct settings *settings, struct control_error *error);
bool control_add_channel(const char *name, const struct settings *settings, struct control_error *error);

/* Adds what is missing of the contexts and the profile's events. */
bool control_configure(const char *name, enum profile profile, struct control_error *error);
bool control_start(const char *name, struct control_error *error);

/* False if LTTng has not finished in time. */
bool control_destroy(const char *name);
