#include "lttng/supervisor/control.h"

#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <lttng/lttng.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SYSTEM_FOLDER "/run/lttng"
#define CLIENT_SOCKET "client-lttng-sessiond"
#define CONSUMER_SOCKET (__SIZEOF_POINTER__ == 8 ? "ustconsumerd64/health" : "ustconsumerd32/health")
#define DESTROY_STEP_MS 1500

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
        return control_failed(error, "list the sessions", count);

    char relay[32]; /* a path reads "tcp4://127.0.0.1:5342/ [data: 5343]" */
    FORMAT(relay, "//127.0.0.1:%" PRIu64 "/", settings->control_port);
    *ret = (struct session_facts){ 0 };
    for (int i = 0; i < count; i++)
        if (text_equal(sessions[i].name, name)) {
            ret->exists = true;
            ret->is_active = sessions[i].enabled;
            ret->streams_to_our_relay = sessions[i].live_timer_interval && strstr(sessions[i].path, relay);
            ret->live_timer_ns = sessions[i].live_timer_interval * MICROSECOND;
            lttng_session_get_creation_time(&sessions[i], &ret->created);
        }
    return true;
}

bool control_find_channel(const char *name, struct channel_facts *ret, struct control_error *error)
{
    AUTO_FREE struct lttng_channel *channels = NULL;
    size_t domain_count;
    int count = control_list_channels(name, &channels, &domain_count);
    if (count < 0)
        return control_failed(error, "list the session's channels", count);
    *ret = (struct channel_facts){ 0 };
    if (domain_count == 1 && count == 1 && text_equal(channels->name, CONTROL_CHANNEL))
        *ret = (struct channel_facts){ true, channels->attr.subbuf_size * channels->attr.num_subbuf,
                                       channels->attr.tracefile_size, channels->attr.tracefile_count };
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
    enum lttng_error_code result = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    return result == LTTNG_OK || control_failed(error, "create the session", (int)result);
}

static bool add_contexts(struct lttng_handle *handle, struct control_error *error)
{
    static const enum lttng_event_context_type types[] = { LTTNG_EVENT_CONTEXT_VPID, LTTNG_EVENT_CONTEXT_VTID,
                                                           LTTNG_EVENT_CONTEXT_PID_NS };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        int result = lttng_add_context(handle, &(struct lttng_event_context){ .ctx = types[i] }, NULL, CONTROL_CHANNEL);
        if (result < 0)
            return control_failed(error, "add a context", result);
    }
    return true;
}

bool control_add_channel(const char *name, const struct settings *settings, const struct session_sizes *sizes,
                         struct control_error *error)
{
    AUTO_HANDLE struct lttng_handle *handle = control_handle(name);
    struct lttng_channel *channel = must(lttng_channel_create(&handle->domain));
    FORMAT(channel->name, CONTROL_CHANNEL);
    channel->enabled = 1;        /* LTTng 2.16 obeys this, and the library leaves it at 0 */
    channel->attr.overwrite = 0; /* discarding counts what it loses; neither mode ever blocks the application */
    channel->attr.num_subbuf = sizes->buffer_bytes / sizes->sub_buffer_bytes;
    channel->attr.subbuf_size = sizes->sub_buffer_bytes;
    channel->attr.tracefile_size = sizes->file_bytes;
    channel->attr.tracefile_count = settings->trace_file_count;
    lttng_channel_set_monitor_timer_interval(channel, 0); /* serves only triggers, and wakes the consumer */
    int result = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    return result >= 0 ? add_contexts(handle, error) : control_failed(error, "enable the channel", result);
}

bool control_start(const char *name, struct control_error *error)
{
    return control_done(lttng_start_tracing(name), LTTNG_ERR_TRACE_ALREADY_STARTED, "start the session", error);
}

void control_stop(const char *name)
{
    lttng_stop_tracing_no_wait(name);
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
