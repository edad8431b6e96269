/* The installed lttng-ust (2.13 or later), reached through dlopen so that the bridge itself needs only libc. */
#pragma once

#include <stdbool.h>

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>

struct tracer {
    struct lttng_ust_registered_probe *(*probe_register)(const struct lttng_ust_probe_desc *description);
    void (*probe_unregister)(struct lttng_ust_registered_probe *registration);
    int (*module_register)(struct lttng_ust_tracepoint *const *tracepoints, int count);
    int (*module_unregister)(struct lttng_ust_tracepoint *const *tracepoints);
    void (*read_lock)(void);
    void (*read_unlock)(void);
    void (*wait_for_readers)(void);
};

/* Until tracer_load() succeeds, read_lock and read_unlock do nothing and the other members are NULL. */
extern struct tracer tracer;

/*
 * Tries once, if the process has room, and remembers the outcome. Loading starts the tracer's threads and contacts the
 * session daemon.
 */
bool tracer_load(void);

bool tracer_is_loaded(void);
