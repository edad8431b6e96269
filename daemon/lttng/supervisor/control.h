/* Our session, through liblttng-ctl. That library has one global socket and no timeouts: only the supervisor's thread
 * may call these, and any but the probes can block for good. */
#pragma once

#include "config/settings.h"
#include "lttng/supervisor/control_call.h"
#include "lttng/supervisor/probe.h"
#include "lttng/supervisor/sizes.h"

struct session_facts {
    bool exists, is_active, streams_to_our_relay;
    uint64_t created; /* Unix seconds; tells it from an earlier one of the same name */
    uint64_t live_timer_ns;
};

struct channel_facts {
    bool is_ours; /* a clrwatch has made the session, as its one channel shows; otherwise the rest is 0 */
    uint64_t buffer_bytes, file_bytes, file_count;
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

bool control_find_channel(const char *name, struct channel_facts *ret, struct control_error *error);

bool control_create(const char *name, const struct settings *settings, struct control_error *error);

/* With the contexts that tell whose an event is. */
bool control_add_channel(const char *name, const struct settings *settings, const struct session_sizes *sizes,
                         struct control_error *error);
bool control_start(const char *name, struct control_error *error);
void control_stop(const char *name); /* sends what the buffers hold, and does not wait for that */

/* False if LTTng has not finished in time. */
bool control_destroy(const char *name);
