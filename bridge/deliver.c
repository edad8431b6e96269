#include "deliver.h"

#include <errno.h>
#include <string.h>

#include <lttng/ust-ringbuffer-context.h>

#include "debug.h"

/* For switches that the tracer's thread flips at any time. */
#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)

/* The tracer's structures state their size. One that ends before the last member we use is not the one we know. */
#define REACHES(object, member)                                                                                        \
    ((object)->struct_size >= offsetof(__typeof__(*(object)), member) + sizeof((object)->member))

/* One field of one firing. */
struct value {
    union {
        uint64_t number; /* an integer or double, or an element count; little-endian, so any prefix narrows it */
        double as_double;
        float as_float;
    };
    const void *bytes;
    size_t size;
};

static void report_unknown_structure(void)
{
    static bool reported;
    if (!__atomic_exchange_n(&reported, true, __ATOMIC_RELAXED))
        debug("dropping events: the tracer's structures are smaller than expected");
}

static uint64_t take_slot(const char **slots)
{
    uint64_t slot;
    memcpy(&slot, *slots, sizeof slot);
    *slots += sizeof slot;
    return slot;
}

/* Fails for elements that are missing, or too many for their length field or for any buffer. */
static bool take_elements(const struct field_plan *plan, const char **slots, struct value *value)
{
    value->bytes = (const void *)take_slot(slots);
    value->size = value->number * plan->item_size;

    bool has_narrow_length = plan->length_size == sizeof(uint8_t) || plan->length_size == sizeof(uint16_t);
    uint64_t max_count = has_narrow_length ? (1U << (plan->length_size * CHAR_BIT)) - 1 : UINT32_MAX;
    return value->number <= max_count && (value->bytes || value->number == 0);
}

static bool take_value(const struct field_plan *plan, const char **slots, struct value *value)
{
    value->number = take_slot(slots);
    value->bytes = &value->number;
    value->size = plan->item_size;

    switch (plan->kind) {
    case ABI0_FLOAT:
        if (plan->item_size == sizeof(float))
            value->as_float = (float)value->as_double;
        return true;
    case ABI0_STRING:
        /* The probes of .NET 9 and older pass null on; newer ones make this same substitution. */
        value->bytes = value->number ? (const char *)value->number : "(null)";
        value->size = strlen(value->bytes) + 1;
        return true;
    case ABI0_ARRAY:
    case ABI0_SEQUENCE:
        return take_elements(plan, slots, value);
    default:
        return true;
    }
}

static size_t align_offset(size_t offset, size_t item_size)
{
    return offset + lttng_ust_ring_buffer_align(offset, item_size);
}

static void record(const struct event *event, struct lttng_ust_event_recorder *recorder, const char *slots,
                   struct lttng_ust_probe_ctx *probe_context)
{
    const uint32_t field_count = event->field_count;
    struct value values[EVENT_MAX_FIELDS];
    size_t payload_size = 0;

    for (uint32_t i = 0; i < field_count; i++) {
        const struct field_plan *plan = &event->plan[i];
        if (!take_value(plan, &slots, &values[i]))
            return;
        if (plan->filter_only)
            continue;
        if (plan->length_size > 0)
            payload_size = align_offset(payload_size, plan->length_size) + plan->length_size;
        payload_size = align_offset(payload_size, plan->item_size) + values[i].size;
    }

    const struct lttng_ust_channel_buffer_ops *buffer = recorder->chan->ops;
    struct lttng_ust_ring_buffer_ctx context = { 0 };
    lttng_ust_ring_buffer_ctx_init(&context, recorder, payload_size, (int)event->largest_alignment, probe_context);
    if (buffer->event_reserve(&context) < 0)
        return; /* the tracer counts it as discarded */

    for (uint32_t i = 0; i < field_count; i++) {
        const struct field_plan *plan = &event->plan[i];
        if (plan->filter_only)
            continue;
        if (plan->length_size > 0)
            buffer->event_write(&context, &values[i].number, plan->length_size, trace_alignment(plan->length_size));
        if (plan->kind == ABI0_STRING)
            buffer->event_strcpy(&context, values[i].bytes, values[i].size);
        else
            buffer->event_write(&context, values[i].bytes, values[i].size, trace_alignment(plan->item_size));
    }
    buffer->event_commit(&context);
}

static bool is_recording(const struct lttng_ust_event_recorder *recorder)
{
    if (!REACHES(recorder, chan) || !REACHES(recorder->chan, ops) || !REACHES(recorder->chan->ops, event_strcpy) ||
        !REACHES(recorder->chan->parent, session) || !REACHES(recorder->chan->parent->session, active)) {
        report_unknown_structure();
        return false;
    }
    const struct lttng_ust_channel_common *channel = recorder->chan->parent;
    return READ_ONCE(channel->session->active) && READ_ONCE(channel->enabled);
}

static void notify(const struct lttng_ust_event_notifier *notifier, const char *slots,
                   struct lttng_ust_probe_ctx *probe_context)
{
    if (!REACHES(notifier, notification_send)) {
        report_unknown_structure();
        return;
    }
    struct lttng_ust_notification_ctx context = {
        .struct_size = sizeof context,
        .eval_capture = READ_ONCE(notifier->eval_capture),
    };
    notifier->notification_send(notifier, slots, probe_context, &context);
}

static bool passes_filter(const struct lttng_ust_event_common *listener, const char *slots,
                          struct lttng_ust_probe_ctx *probe_context)
{
    return !READ_ONCE(listener->eval_filter) ||
           listener->run_filter(listener, slots, probe_context, NULL) == LTTNG_UST_EVENT_FILTER_ACCEPT;
}

static void deliver_to(const struct lttng_ust_event_common *listener, const struct event *event, const char *slots,
                       struct lttng_ust_probe_ctx *probe_context)
{
    if (!REACHES(listener, run_filter)) {
        report_unknown_structure();
        return;
    }
    if (!READ_ONCE(listener->enabled))
        return;

    /* Newer tracers have further types of listener, such as counters; those get nothing. */
    if (listener->type == LTTNG_UST_EVENT_TYPE_RECORDER) {
        if (is_recording(listener->child) && passes_filter(listener, slots, probe_context))
            record(event, listener->child, slots, probe_context);
    } else if (listener->type == LTTNG_UST_EVENT_TYPE_NOTIFIER) {
        if (passes_filter(listener, slots, probe_context))
            notify(listener->child, slots, probe_context);
    }
}

static void deliver_alone(const struct event *event, const char *slots, void *caller)
{
    /* Waking the consumer makes system calls, and the runtime may fire between a call of its own and reading errno. */
    int saved_errno = errno;
    struct lttng_ust_probe_ctx probe_context = { .struct_size = sizeof probe_context, .ip = caller };

    /* Pairs with the tracer's rcu_assign_pointer(). */
    const struct lttng_ust_tracepoint_probe *entry = __atomic_load_n(&event->shadow.probes, __ATOMIC_ACQUIRE);
    for (; entry && entry->func; entry++)
        if (entry->func == event_cookie(event)) /* another provider may have an event of the same name */
            deliver_to(entry->data, event, slots, &probe_context);
    errno = saved_errno;
}

/*
 * The tracer gives no notice of a new session, but it writes 1 into a tracepoint's state whenever its listeners change,
 * and never reads that state. So we write another value there once they all have the introduction.
 */
enum { LISTENERS_CHANGED = 1, LISTENERS_INTRODUCED };

static struct event *introduction;
static const char *introduction_slots;

/* A session that is starting listens a moment before it records. */
static bool all_are_recording(const struct event *event)
{
    const struct lttng_ust_tracepoint_probe *entry = __atomic_load_n(&event->shadow.probes, __ATOMIC_ACQUIRE);
    for (; entry && entry->func; entry++) {
        const struct lttng_ust_event_common *listener = entry->data;
        if (entry->func == event_cookie(event) && REACHES(listener, run_filter) &&
            listener->type == LTTNG_UST_EVENT_TYPE_RECORDER && !is_recording(listener->child))
            return false;
    }
    return true;
}

/* The mark comes last, so that no thread's event can overtake the introduction. Two threads may then both send it. */
static void introduce(const char *slots, void *caller)
{
    deliver_alone(introduction, slots, caller);
    int changed = LISTENERS_CHANGED;
    __atomic_compare_exchange_n(&introduction->shadow.state, &changed, LISTENERS_INTRODUCED, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}

void deliver_to_every_session(struct event *event, const char *first, const char *again)
{
    introduction = event;
    introduction_slots = again;
    if (all_are_recording(event))
        introduce(first, __builtin_return_address(0));
    else
        deliver_alone(event, first, __builtin_return_address(0));
}

void deliver(const struct event *event, const char *slots, void *caller)
{
    if (introduction && READ_ONCE(introduction->shadow.state) == LISTENERS_CHANGED && all_are_recording(introduction))
        introduce(introduction_slots, caller);
    deliver_alone(event, slots, caller);
}

uint64_t deliver_from_probe(struct abi0_filter *filter, const char *slots)
{
    const struct event *event = (const struct event *)((char *)filter - offsetof(struct event, filter));
    deliver(event, slots, __builtin_return_address(0));
    event_observer *observer = READ_ONCE(event->observer);
    if (observer)
        observer(event, slots);
    return 0;
}
