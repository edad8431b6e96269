#include "session/control.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <lttng/lttng.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SUB_BUFFERS 8
#define SYSTEM_FOLDER "/run/lttng"
#define CLIENT_SOCKET "client-lttng-sessiond"
#define CONSUMER_SOCKET (__SIZEOF_POINTER__ == 8 ? "ustconsumerd64/health" : "ustconsumerd32/health")
#define DESTROY_STEP_MS 1500

/* Some calls give their error positive and some negative. */
static bool failed(struct control_error *error, const char *step, int code)
{
    error->lacks_consumer = abs(code) == LTTNG_ERR_NO_USTCONSUMERD;
    return fail(&error->error, "cannot %s: %s", step, lttng_strerror(-abs(code)));
}

static bool done(int result, int already_code, const char *step, struct control_error *error)
{
    return result >= 0 || result == -already_code || failed(error, step, result);
}

const char *control_home(void)
{
    const char *home = getenv("LTTNG_HOME") ?: getenv("HOME");
    const struct passwd *user = home ? NULL : getpwuid(geteuid());
    return home ?: user ? user->pw_dir : "";
}

bool control_daemon_is_alive(void)
{
    return lttng_session_daemon_alive() == 1;
}

/* As the library judges it: the primary group does not count. */
static bool is_in_tracing_group(void)
{
    struct group entry, *tracing = NULL;
    char text[16 * KIB];
    getgrnam_r("tracing", &entry, text, sizeof text, &tracing);
    return tracing && group_member(tracing->gr_gid);
}

bool control_sees_all_users(void)
{
    if (geteuid() == 0)
        return true;
    struct sockaddr_un address = { AF_UNIX, SYSTEM_FOLDER "/" CLIENT_SOCKET };
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return fd >= 0 && is_in_tracing_group() &&
           (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN);
}

static enum probe_result probe_in_run_folder(const char *socket_name)
{
    AUTO_FREE char *own = must_format("%s/.lttng", control_home());
    return probe_socket(control_sees_all_users() ? SYSTEM_FOLDER : own, socket_name);
}

enum probe_result control_probe_daemon(void)
{
    return probe_in_run_folder(CLIENT_SOCKET);
}

enum probe_result control_probe_consumer(void)
{
    return probe_in_run_folder(CONSUMER_SOCKET);
}

bool control_find(const char *name, const struct settings *settings, struct session_facts *ret,
                  struct control_error *error)
{
    AUTO_FREE struct lttng_session *sessions = NULL;
    int count = lttng_list_sessions(&sessions);
    if (count < 0)
        return failed(error, "list the sessions", count);

    char relay[32]; /* a path reads "tcp4://127.0.0.1:5342/ [data: 5343]" */
    FORMAT(relay, "//127.0.0.1:%" PRIu64 "/", settings->control_port);
    *ret = (struct session_facts){ 0 };
    for (int i = 0; i < count; i++)
        if (text_equal(sessions[i].name, name)) {
            ret->exists = true;
            ret->is_active = sessions[i].enabled;
            ret->streams_to_our_relay = sessions[i].live_timer_interval && strstr(sessions[i].path, relay);
            lttng_session_get_creation_time(&sessions[i], &ret->created);
        }
    return true;
}

static struct lttng_handle *handle_for(const char *name)
{
    struct lttng_domain domain = { .type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID };
    return must(lttng_create_handle(name, &domain));
}

static void destroy_handle_at(struct lttng_handle **handle)
{
    lttng_destroy_handle(*handle);
}

bool control_is_ours(const char *name, bool *ret, struct control_error *error)
{
    CLEANUP(destroy_handle_at) struct lttng_handle *handle = handle_for(name);
    AUTO_FREE struct lttng_domain *domains = NULL;
    AUTO_FREE struct lttng_channel *channels = NULL;
    /* Domains first: asking for the channels of user space would give the session that domain. */
    int count = lttng_list_domains(name, &domains);
    count = count == 1 && domains->type == LTTNG_DOMAIN_UST ? lttng_list_channels(handle, &channels) : MIN(count, 0);
    if (count < 0 && count != -LTTNG_ERR_UST_CHAN_NOT_FOUND)
        return failed(error, "list the session's channels", count);
    *ret = count == 1 && text_equal(channels->name, CONTROL_CHANNEL);
    return true;
}

bool control_create(const char *name, const struct settings *settings, struct control_error *error)
{
    char control_url[32], data_url[32];
    FORMAT(control_url, "tcp://127.0.0.1:%" PRIu64, settings->control_port);
    FORMAT(data_url, "tcp://127.0.0.1:%" PRIu64, settings->data_port);
    struct lttng_session_descriptor *descriptor = lttng_session_descriptor_live_network_create(
        name, control_url, data_url, settings->live_timer_ns / MICROSECOND);
    if (!descriptor)
        return fail(&error->error, "LTTng does not take \"%s\" as a session's name", name);
#ifdef HAVE_LTTNG_TRACE_FORMAT
    lttng_session_descriptor_set_trace_format(descriptor, LTTNG_TRACE_FORMAT_CTF_1_8);
#endif
    enum lttng_error_code result = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    return result == LTTNG_OK || failed(error, "create the session", (int)result);
}

bool control_add_channel(const char *name, const struct settings *settings, struct control_error *error)
{
    CLEANUP(destroy_handle_at) struct lttng_handle *handle = handle_for(name);
    struct lttng_channel *channel = must(lttng_channel_create(&handle->domain));
    FORMAT(channel->name, CONTROL_CHANNEL);
    channel->attr.overwrite = 0; /* discarding counts what it loses; neither mode ever blocks the application */
    channel->attr.num_subbuf = SUB_BUFFERS;
    for (channel->attr.subbuf_size = (uint64_t)getpagesize();
         channel->attr.subbuf_size * SUB_BUFFERS < (settings->buffer_bytes ?: 4 * MIB);)
        channel->attr.subbuf_size *= 2;
    channel->attr.tracefile_size = MAX(settings->trace_file_bytes ?: 16 * MIB, channel->attr.subbuf_size);
    channel->attr.tracefile_count = settings->trace_file_count;
    lttng_channel_set_monitor_timer_interval(channel, 0); /* serves only triggers, and wakes the consumer */
    int result = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    return result >= 0 || failed(error, "enable the channel", result);
}

static bool add_contexts(struct lttng_handle *handle, struct control_error *error)
{
    static const enum lttng_event_context_type types[] = { LTTNG_EVENT_CONTEXT_VPID, LTTNG_EVENT_CONTEXT_VTID,
                                                           LTTNG_EVENT_CONTEXT_PID_NS };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        int result = lttng_add_context(handle, &(struct lttng_event_context){ .ctx = types[i] }, NULL, CONTROL_CHANNEL);
        if (result != -LTTNG_ERR_TRACE_ALREADY_STARTED &&
            !done(result, LTTNG_ERR_UST_CONTEXT_EXIST, "add a context", error))
            return false;
    }
    return true;
}

static bool add_events(struct lttng_handle *handle, enum profile profile, struct control_error *error)
{
    for (const struct tracepoint *tracepoint = tracepoints; tracepoint->name; tracepoint++) {
        if (tracepoint->from > profile)
            continue;
        struct lttng_event *event = must(lttng_event_create());
        FORMAT(event->name, "%s", tracepoint->name);
        event->type = LTTNG_EVENT_TRACEPOINT;
        event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
        event->loglevel = -1;
        int result = lttng_enable_event_with_filter(handle, event, CONTROL_CHANNEL, tracepoint->filter);
        lttng_event_destroy(event);
        if (!done(result, LTTNG_ERR_UST_EVENT_ENABLED, "enable an event", error))
            return false;
    }
    return true;
}

bool control_configure(const char *name, enum profile profile, struct control_error *error)
{
    CLEANUP(destroy_handle_at) struct lttng_handle *handle = handle_for(name);
    return add_contexts(handle, error) && add_events(handle, profile, error);
}

bool control_start(const char *name, struct control_error *error)
{
    return done(lttng_start_tracing(name), LTTNG_ERR_TRACE_ALREADY_STARTED, "start the session", error);
}

bool control_destroy(const char *name)
{
    /* Clearing removes our files from the relay. It also frees a buffer that a killed application has stalled, for
     * which destroying alone would wait for ever. */
    struct lttng_clear_handle *clearing = NULL;
    if (lttng_clear_session(name, &clearing) == LTTNG_OK)
        lttng_clear_handle_wait_for_completion(clearing, DESTROY_STEP_MS);
    lttng_clear_handle_destroy(clearing);

    struct lttng_destruction_handle *destruction = NULL;
    bool is_late = lttng_destroy_session_ext(name, &destruction) == LTTNG_OK &&
                   lttng_destruction_handle_wait_for_completion(destruction, DESTROY_STEP_MS) ==
                       LTTNG_DESTRUCTION_HANDLE_STATUS_TIMEOUT;
    lttng_destruction_handle_destroy(destruction);
    return !is_late;
}
