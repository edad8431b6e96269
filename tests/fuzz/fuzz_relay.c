/* The viewer's state machine, fed by a hostile relay. The listener checks the order that relay.h promises.
 *
 * Input: steps of u8 kind and what that kind takes. Most answer the oldest request in good form but with any content,
 * which a mutation of plain bytes would seldom do. The relay is the other end of a socket pair, and the steps alone
 * move the clock and fire the timer, so an input always does the same.
 * Needs: lttng/relay
 * Wraps: clock_ns endpoint_connect ev_timer_again ev_timer_start pthread_detach thread_start
 */
#include "harness.h"

#include "common/clock.h"
#include "lttng/relay/relay.h"

#include <pthread.h>
#include <sys/socket.h>

#define REQUEST_HEADER 16
#define MAX_RECORDS 8

enum step {
    STEP_ANSWER,          /* see put_answer() */
    STEP_ANSWER_LATER,    /* the same, but it is sent with the next, as a batch */
    STEP_ANSWER_IN_PARTS, /* the same, and u8 bytes of it to send now */
    STEP_RAW,             /* a chunk */
    STEP_TICK,            /* u8 tenths of a second that pass first */
    STEP_HANG_UP,
    STEP_CHOOSE, /* u8 choices */
    STEP_COUNT,
};

enum choice { IS_FULL = 1, REFUSES_METADATA = 2, CALLS_DEAD = 4, CANNOT_CONNECT = 8 };

/* Of a session, a trace or a stream. It is freed when it closes, so that the sanitizer sees any later use. */
struct handle {
    enum handle_kind { SESSION, TRACE, STREAM } kind;
    struct handle *parent;
    size_t open_children;
};

static struct world {
    uint64_t now_ns;
    unsigned choices;
    ev_timer *tick;
    int fd; /* the relay's end, or -1 */
    uint32_t minor;
    struct buffer requests, answers;
    struct handle root;
    bool is_connected;
} world;

static void hang_up(void)
{
    close_at(&world.fd);
    world.fd = -1;
    buffer_clear(&world.requests);
    buffer_clear(&world.answers);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
uint64_t __wrap_clock_ns(clockid_t clock);
int __wrap_endpoint_connect(const struct endpoint *endpoint, uint64_t timeout_ns, struct error *error);
void __wrap_ev_timer_again(struct ev_loop *loop, ev_timer *timer);
void __wrap_ev_timer_start(struct ev_loop *loop, ev_timer *timer);
int __wrap_pthread_detach(pthread_t thread);
pthread_t __wrap_thread_start(const char *name, void *(*run)(void *), void *argument);

uint64_t __wrap_clock_ns(clockid_t clock)
{
    (void)clock;
    return world.now_ns;
}

int __wrap_endpoint_connect(const struct endpoint *endpoint, uint64_t timeout_ns, struct error *error)
{
    (void)endpoint, (void)timeout_ns;
    int pair[2];
    hang_up();
    if (world.choices & CANNOT_CONNECT || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) < 0) {
        fail(error, "refused");
        return -1;
    }
    world.fd = pair[1];
    return pair[0];
}

void __wrap_ev_timer_again(struct ev_loop *loop, ev_timer *timer)
{
    (void)loop;
    assert(timer->repeat > 0); /* or else the viewer would never poll again */
}

void __wrap_ev_timer_start(struct ev_loop *loop, ev_timer *timer)
{
    (void)loop;
    world.tick = timer;
}

int __wrap_pthread_detach(pthread_t thread)
{
    (void)thread;
    return 0;
}

pthread_t __wrap_thread_start(const char *name, void *(*run)(void *), void *argument)
{
    (void)name;
    run(argument);
    return pthread_self();
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct handle *checked(void *pointer, enum handle_kind kind)
{
    struct handle *handle = pointer;
    assert(handle->kind == kind);
    return handle;
}

static struct handle *open_handle(struct handle *parent, enum handle_kind kind, const char *name)
{
    assert(strlen(name) < 256);
    struct handle *handle = must_zalloc(sizeof *handle);
    *handle = (struct handle){ .kind = kind, .parent = parent };
    parent->open_children++;
    return handle;
}

static void close_handle(struct handle *handle)
{
    assert(!handle->open_children);
    handle->parent->open_children--;
    free(handle);
}

static void on_connected(void *context)
{
    (void)context;
    assert(!world.is_connected);
    world.is_connected = true;
}

static void on_disconnected(void *context, const char *why, bool is_frozen)
{
    (void)context, (void)is_frozen;
    assert(*why && !world.root.open_children);
    world.is_connected = false;
}

static void on_settle(void *context)
{
    assert(context == &world.root);
}

static void *on_session_opened(void *context, const struct viewer_session *session)
{
    assert(session->name[0] == 's');
    return open_handle(context, SESSION, session->name);
}

static void on_attached(void *session)
{
    checked(session, SESSION);
}

static void on_refused(void *session, const char *why, bool has_other_viewer)
{
    (void)has_other_viewer;
    checked(session, SESSION);
    assert(*why);
}

static bool is_dead(void *session)
{
    checked(session, SESSION);
    return world.choices & CALLS_DEAD;
}

static void on_session_closed(void *session)
{
    close_handle(checked(session, SESSION));
}

static void *on_trace_opened(void *session, const char *path)
{
    return open_handle(checked(session, SESSION), TRACE, path);
}

static bool on_metadata(void *trace, const uint8_t *bytes, size_t size)
{
    checked(trace, TRACE);
    free(exact_copy(bytes, size));
    return !(world.choices & REFUSES_METADATA);
}

static void on_trace_closed(void *trace)
{
    close_handle(checked(trace, TRACE));
}

static void *on_stream_opened(void *trace, const char *name)
{
    return open_handle(checked(trace, TRACE), STREAM, name);
}

static bool wants_packet(void *stream)
{
    checked(stream, STREAM);
    return !(world.choices & IS_FULL);
}

static void on_packet(void *stream, const struct viewer_index *index, const uint8_t *bytes, size_t size)
{
    checked(stream, STREAM);
    free(exact_copy((const uint8_t *)index, sizeof *index));
    free(exact_copy(bytes, size));
}

static void on_quiet(void *stream, uint64_t watermark_ns)
{
    (void)watermark_ns;
    checked(stream, STREAM);
}

static void on_stream_closed(void *stream)
{
    close_handle(checked(stream, STREAM));
}

static void put32(uint32_t value)
{
    buffer_append(&world.answers, &(uint32_t){ htobe32(value) }, sizeof value);
}

static void put64(uint64_t value)
{
    buffer_append(&world.answers, &(uint64_t){ htobe64(value) }, sizeof value);
}

static void put_filler(char filler, size_t size)
{
    memset(buffer_room(&world.answers, size + 1), filler, size);
    world.answers.size += size;
}

/* Each bit of `ids` lists a session. The pattern does not match the name of the last. */
static void put_sessions(uint8_t ids, uint8_t live_timer_ms)
{
    bool has_lengths = world.minor >= VIEWER_MINOR;
    put32((uint32_t)__builtin_popcount(ids));
    for (unsigned id = 0; id < MAX_RECORDS; id++) {
        if (!(ids >> id & 1))
            continue;
        put64(id);
        put32(1000U * live_timer_ms);
        put64(0);
        if (has_lengths) {
            put32(64);
            put32(255);
            put32(0);
        }
        put_filler(id == MAX_RECORDS - 1 ? 'x' : 's', 64 + 255);
    }
}

/* Each stream is a u8: four bits of id, three of its trace's id, and whether it is metadata. */
static void put_streams(struct cursor *input, uint32_t count)
{
    put32(count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t stream = cursor_uint(input, 1);
        put64(stream & 15);
        put64(stream >> 4 & 7);
        put32((uint32_t)(stream >> 7));
        put_filler('p', 1);
        put_filler(0, 4095 + 255);
    }
}

/* The low two bits are the flags, and the rest the size. */
static void put_index(uint8_t status, uint8_t detail)
{
    put_filler(0, 16);
    put64(detail == UINT8_MAX ? UINT64_MAX : 8U * (detail >> 2));
    put64(world.now_ns);
    put64(world.now_ns);
    put_filler(0, 16);
    put32(status);
    put32(detail & 3);
}

/* The oldest command that has no answer yet, or 0. */
static uint32_t take_command(void)
{
    if (world.requests.size < REQUEST_HEADER)
        return 0;
    struct cursor request = cursor_over(buffer_data(&world.requests), world.requests.size);
    uint64_t size = REQUEST_HEADER + cursor_be64(&request);
    uint32_t command = cursor_be32(&request);
    assert(command >= VIEWER_CONNECT && command <= VIEWER_DETACH);
    if (size > world.requests.size)
        return 0;
    buffer_consume(&world.requests, size);
    return command;
}

/* Takes u8 status and u8 detail, which the command gives a meaning. */
static void put_answer(struct cursor *input)
{
    uint8_t status = (uint8_t)cursor_uint(input, 1), detail = (uint8_t)cursor_uint(input, 1);
    uint8_t body_size = status == VIEWER_OK ? detail : 0;
    switch (take_command()) {
    case VIEWER_CONNECT:
        world.minor = detail;
        put64(1);
        put32(status == VIEWER_OK ? VIEWER_MAJOR : status);
        put32(world.minor);
        put32(0);
        break;
    case VIEWER_LIST_SESSIONS:
        put_sessions(detail, status);
        break;
    case VIEWER_ATTACH:
    case VIEWER_GET_NEW_STREAMS:
        put32(status);
        put_streams(input, detail % MAX_RECORDS);
        break;
    case VIEWER_GET_NEXT_INDEX:
        put_index(status, detail);
        break;
    case VIEWER_GET_PACKET:
        put32(status);
        put32(detail);
        put32(0);
        put_filler('e', body_size);
        break;
    case VIEWER_GET_METADATA:
        put64(detail);
        put32(status);
        put_filler('m', body_size);
        break;
    case VIEWER_CREATE_SESSION:
    case VIEWER_DETACH:
        put32(status);
        break;
    default:
        break;
    }
}

static void send_answers(size_t limit)
{
    if (world.fd < 0 || !world.answers.size)
        return;
    ssize_t sent = send(world.fd, buffer_data(&world.answers), MIN(limit, world.answers.size), MSG_NOSIGNAL);
    buffer_consume(&world.answers, (size_t)MAX(sent, 0));
}

static void receive_requests(void)
{
    ssize_t size;
    while (world.fd >= 0 && (size = recv(world.fd, buffer_room(&world.requests, 4 * KIB), 4 * KIB, 0)) > 0)
        world.requests.size += (size_t)size;
}

static void take_step(struct ev_loop *loop, struct cursor *input)
{
    switch (cursor_uint(input, 1) % STEP_COUNT) {
    case STEP_ANSWER:
        put_answer(input);
        send_answers(SIZE_MAX);
        break;
    case STEP_ANSWER_LATER:
        put_answer(input);
        break;
    case STEP_ANSWER_IN_PARTS:
        put_answer(input);
        send_answers(cursor_uint(input, 1));
        break;
    case STEP_RAW: {
        struct cursor bytes = take_chunk(input);
        if (bytes.size)
            buffer_append(&world.answers, bytes.data, bytes.size);
        send_answers(SIZE_MAX);
        break;
    }
    case STEP_TICK:
        world.now_ns += cursor_uint(input, 1) * 100 * MILLISECOND;
        ev_invoke(loop, world.tick, EV_TIMER);
        break;
    case STEP_HANG_UP:
        hang_up();
        break;
    default:
        world.choices = (unsigned)cursor_uint(input, 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct relay_listener listener = {
        .connected = on_connected,
        .disconnected = on_disconnected,
        .settle = on_settle,
        .session_opened = on_session_opened,
        .session_attached = on_attached,
        .session_refused = on_refused,
        .session_is_dead = is_dead,
        .session_closed = on_session_closed,
        .trace_opened = on_trace_opened,
        .metadata = on_metadata,
        .trace_closed = on_trace_closed,
        .stream_opened = on_stream_opened,
        .wants_packet = wants_packet,
        .packet = on_packet,
        .quiet = on_quiet,
        .stream_closed = on_stream_closed,
    };
    world = (struct world){ .now_ns = HOUR, .fd = -1 };
    struct ev_loop *loop = must(ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV));
    struct relay *relay = relay_new(loop, &(struct endpoint){ 0 }, "s*", &listener, &world.root);
    for (struct cursor input = cursor_over(data, size); cursor_left(&input);) {
        take_step(loop, &input);
        ev_run(loop, EVRUN_NOWAIT);
        receive_requests();
    }
    relay_free(relay);
    bool has_watchers = ev_run(loop, EVRUN_NOWAIT);
    assert(!has_watchers && !world.root.open_children);
    ev_loop_destroy(loop);
    hang_up();
    return 0;
}
