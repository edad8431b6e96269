#include "pipeline/live.h"

#include "common/log.h"
#include "common/thread.h"
#include "pipeline/live_session.h"

#include <utlist.h>

#define PUBLISH_INTERVAL (50 * MILLISECOND)

struct live_relay {
    struct live *live;
    struct endpoint_text address;
    struct relay *viewer;
    struct live_session *sessions;
    bool is_connected, is_expected_soon;
    char *problem; /* owned; why it is not connected */
};

struct live {
    struct ingest *ingest;
    char *session_pattern;
    struct relay_listener listener;
    struct live_relay *relays;
    size_t relay_count;
    uint64_t published_ns;
    bool must_publish;

    struct ev_loop *loop;
    ev_async stop;
    pthread_t thread;
};

/* Keeps the first reason. */
#define NOT_READY(status, ...) ((status)->not_ready = (status)->not_ready ?: must_format(__VA_ARGS__))

/* Returns how many of its sessions are of use. An unusable one shows in the status, but does not hold up the others. */
static size_t describe_relay(const struct live_relay *relay, struct ingest_status *status, struct source_status *source)
{
    *source = (struct source_status){
        .kind = "relay",
        .state = relay->is_connected ? "connected" : "disconnected",
        .address = must_format("net://%s", relay->address.text),
        .problem = relay->problem ? must_strdup(relay->problem) : NULL,
    };
    if (!relay->is_connected)
        NOT_READY(status, "%s", relay->problem ?: "connecting to the relay");

    size_t usable = 0;
    const struct live_session *session;
    DL_FOREACH(relay->sessions, session) {
        if (session->is_kernel)
            continue;
        struct session_status described;
        if (!live_session_status(session, &described) && !session->refusal)
            NOT_READY(status, "session %s: %s", described.name, described.problem ?: "catching up");
        if (described.lag_ns != LAG_UNKNOWN)
            status->lag_ns = status->lag_ns == LAG_UNKNOWN ? described.lag_ns : MAX(status->lag_ns, described.lag_ns);
        usable += !session->refusal;
        APPEND(source->sessions, source->session_count, described);
    }
    return usable;
}

static void publish(struct live *live)
{
    struct ingest_status *status = ingest_status_new(live->ingest, live->relay_count);
    size_t usable = 0;
    for (size_t i = 0; i < live->relay_count; i++)
        usable += describe_relay(&live->relays[i], status, &status->sources[i]);
    for (size_t i = 0; i < live->relay_count && !usable; i++)
        if (status->sources[i].session_count)
            NOT_READY(status, "session %s: %s", status->sources[i].sessions->name,
                      status->sources[i].sessions->problem);
    if (!usable)
        NOT_READY(status, "no live session matches \"%s\"", live->session_pattern);
    live->published_ns = status->taken_ns;
    live->must_publish = false;
    ingest_publish(live->ingest, status);
}

static void on_settle(void *context)
{
    struct live_relay *relay = context;
    struct live *live = relay->live;
    struct live_session *session;
    DL_FOREACH(relay->sessions, session)
        live_session_settle(session);
    pipeline_flush(live->ingest->pipeline);
    if (live->must_publish || monotonic_ns() - live->published_ns >= PUBLISH_INTERVAL)
        publish(live);
}

static void on_connected(void *context)
{
    struct live_relay *relay = context;
    free(relay->problem);
    relay->problem = NULL;
    relay->is_connected = relay->live->must_publish = true;
    relay->is_expected_soon = false;
    log_info("connected to the relay at %s", relay->address.text);
}

static void on_disconnected(void *context, const char *why)
{
    struct live_relay *relay = context;
    bool is_news = !relay->problem && !relay->is_expected_soon;
    free(relay->problem);
    relay->problem = must_format("no connection to the relay at %s: %s", relay->address.text, why);
    relay->is_connected = false;
    relay->live->must_publish = true;
    if (is_news)
        log_warning("%s; trying again until it answers", relay->problem);
}

static void *on_session_opened(void *context, const struct viewer_session *about)
{
    struct live_relay *relay = context;
    return live_session_new(relay->live->ingest, about, &relay->sessions);
}

static void on_stop(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)watcher, (void)events;
    ev_break(loop, EVBREAK_ALL);
}

static void *run(void *argument)
{
    struct live *live = argument;
    publish(live);
    ev_run(live->loop, 0);
    return NULL;
}

struct live *live_start(struct ingest *ingest, const struct endpoint *relays, size_t relay_count,
                        const char *session_pattern, bool relay_is_expected_soon)
{
    struct live *live = must_zalloc(sizeof *live);
    *live = (struct live){
        .ingest = ingest,
        .session_pattern = must_strdup(session_pattern),
        .listener = { .connected = on_connected,
                      .disconnected = on_disconnected,
                      .settle = on_settle,
                      .session_opened = on_session_opened },
        .relays = must_zalloc(relay_count * sizeof *live->relays),
        .relay_count = relay_count,
        .loop = must(ev_loop_new(EVFLAG_NOENV | EVFLAG_NOSIGMASK)),
    };
    live_session_fill_listener(&live->listener);
    for (size_t i = 0; i < relay_count; i++) {
        struct live_relay *relay = &live->relays[i];
        *relay = (struct live_relay){ .live = live,
                                      .address = endpoint_format(&relays[i]),
                                      .is_expected_soon = relay_is_expected_soon };
        relay->viewer = relay_new(live->loop, &relays[i], live->session_pattern, &live->listener, relay);
    }
    ev_async_init(&live->stop, on_stop);
    ev_async_start(live->loop, &live->stop);
    live->thread = thread_start("reader", run, live);
    return live;
}

void live_stop(struct live *live)
{
    ev_async_send(live->loop, &live->stop);
    pthread_join(live->thread, NULL);
    for (size_t i = 0; i < live->relay_count; i++) {
        relay_free(live->relays[i].viewer);
        free(live->relays[i].problem);
    }
    ev_loop_destroy(live->loop);
    free(live->relays);
    free(live->session_pattern);
    free(live);
}
