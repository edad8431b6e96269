/*
 * Stands in for liblttng-ust.so.1, with one trigger listening to every event. It spoils errno wherever it can, and
 * FAKE_TRACER chooses a further fault: "refuse" (every provider) or "short" (a structure that ends too early).
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>

int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *tracepoints, int count);
int lttng_ust_tracepoint_module_unregister(struct lttng_ust_tracepoint *const *tracepoints);
void lttng_ust_tp_rcu_read_lock(void);
void lttng_ust_tp_rcu_read_unlock(void);
void lttng_ust_urcu_synchronize_rcu(void);

static void send_notification(const struct lttng_ust_event_notifier *notifier, const char *slots,
                              struct lttng_ust_probe_ctx *probe_context, struct lttng_ust_notification_ctx *context)
{
    (void)notifier, (void)slots, (void)probe_context, (void)context;
    fputs("notified\n", stderr);
    errno = EPIPE;
}

static struct lttng_ust_event_notifier trigger = {
    .struct_size = sizeof trigger,
    .notification_send = send_notification,
};
static struct lttng_ust_event_common listener = {
    .struct_size = sizeof listener,
    .type = LTTNG_UST_EVENT_TYPE_NOTIFIER,
    .child = &trigger,
    .enabled = 1,
};

/* The bridge registers a provider's tracepoints just before the provider, and in the same order as its events. */
static struct lttng_ust_tracepoint *const *latest_tracepoints;

static bool fault_is(const char *name)
{
    const char *fault = getenv("FAKE_TRACER");
    return fault && strcmp(fault, name) == 0;
}

struct lttng_ust_registered_probe *lttng_ust_probe_register(const struct lttng_ust_probe_desc *desc)
{
    static struct lttng_ust_tracepoint_probe probes[8][2];
    static size_t used;

    if (fault_is("refuse"))
        return NULL;
    if (fault_is("short"))
        listener.struct_size = offsetof(struct lttng_ust_event_common, run_filter);
    for (unsigned i = 0; i < desc->nr_events && used < sizeof probes / sizeof probes[0]; i++, used++) {
        probes[used][0].func = desc->event_desc[i]->tp_class->probe_callback;
        probes[used][0].data = &listener;
        latest_tracepoints[i]->probes = probes[used];
    }
    return (struct lttng_ust_registered_probe *)&listener;
}

void lttng_ust_probe_unregister(struct lttng_ust_registered_probe *reg_probe)
{
    (void)reg_probe;
}

int lttng_ust_tracepoint_module_register(struct lttng_ust_tracepoint *const *tracepoints, int count)
{
    (void)count;
    latest_tracepoints = tracepoints;
    return 0;
}

int lttng_ust_tracepoint_module_unregister(struct lttng_ust_tracepoint *const *tracepoints)
{
    (void)tracepoints;
    return 0;
}

void lttng_ust_tp_rcu_read_lock(void)
{
    errno = EPIPE;
}

void lttng_ust_tp_rcu_read_unlock(void)
{
}

void lttng_ust_urcu_synchronize_rcu(void)
{
}
