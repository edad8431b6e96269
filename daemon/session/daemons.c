/* Finds, starts and replaces lttng-relayd and lttng-sessiond. Only one that clrwatch has started is ever signalled. */
#include "session/supervision.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "session/control.h"
#include "session/relay_files.h"

#include <inttypes.h>
#include <sys/stat.h>

#define RELAY "lttng-relayd"
#define SESSION_DAEMON "lttng-sessiond"

#define START_TIMEOUT (15 * SECOND)
#define START_POLL (20 * MILLISECOND)
#define START_INTERVAL (5 * SECOND) /* after a failure, which the daemon logs each time */
#define STOP_GRACE (2 * SECOND)
#define OWNERS_TURN (3 * SECOND)
#define PROBES_UNTIL_FROZEN 4 /* with the pauses between them, about 6 s */

/* One port of one network namespace has one relay, and so tells this clrwatch's daemons from those of another. */
static char *mark_for(const struct supervisor *supervisor, const char *program)
{
    struct stat network = { 0 };
    stat("/proc/self/ns/net", &network);
    return must_format("%s:%ju:%" PRIu64, program, (uintmax_t)network.st_ino, supervisor->settings.live_port);
}

void daemons_inherit(struct supervisor *supervisor)
{
    AUTO_FREE char *relay = mark_for(supervisor, RELAY);
    AUTO_FREE char *session_daemon = mark_for(supervisor, SESSION_DAEMON);
    pthread_mutex_lock(&supervisor->children_lock);
    supervisor->relay.child = child_inherit(relay);
    supervisor->session_daemon.child = child_inherit(session_daemon);
    pthread_mutex_unlock(&supervisor->children_lock);
}

/* Call with `children_lock` held. */
static void log_messages(struct lttng_daemon *daemon)
{
    AUTO_FREE char *messages = child_take_messages(&daemon->child);
    for (char *rest = messages, *line; (line = strsep(&rest, "\n"));) {
        if (!*line)
            continue;
        log_info("%s says: %s", daemon->program, line);
        size_t used = strlen(daemon->first_messages);
        snprintf(daemon->first_messages + used, sizeof daemon->first_messages - used, "%s%s", used ? "; " : "", line);
    }
}

void daemons_log_messages(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->children_lock);
    log_messages(&supervisor->relay);
    log_messages(&supervisor->session_daemon);
    pthread_mutex_unlock(&supervisor->children_lock);
}

/* Whether it is ours and still runs. */
static bool is_ours(struct supervisor *supervisor, struct lttng_daemon *daemon)
{
    pthread_mutex_lock(&supervisor->children_lock);
    bool runs = daemon->child.pid && !child_is_dead(&daemon->child);
    if (!runs) {
        log_messages(daemon);
        child_stop(&daemon->child, 0);
    }
    pthread_mutex_unlock(&supervisor->children_lock);
    return runs;
}

static bool may_replace(struct supervisor *supervisor, struct lttng_daemon *daemon)
{
    return supervisor->settings.starts_daemons && is_ours(supervisor, daemon);
}

static void end(struct supervisor *supervisor, struct lttng_daemon *daemon, uint64_t grace_ns)
{
    pthread_mutex_lock(&supervisor->children_lock);
    child_stop(&daemon->child, grace_ns);
    pthread_mutex_unlock(&supervisor->children_lock);
}

static bool try_start(struct supervisor *supervisor, struct lttng_daemon *daemon, char *const *arguments,
                      bool (*listens)(const struct supervisor *supervisor))
{
    const char *program = arguments[0];
    AUTO_FREE char *mark = supervisor->settings.keeps_session ? mark_for(supervisor, program) : NULL;
    struct error error = { "" };
    end(supervisor, daemon, SECOND); /* its predecessor may have closed its sockets and not yet gone */
    pthread_mutex_lock(&supervisor->children_lock);
    daemon->program = program;
    *daemon->first_messages = '\0';
    bool has_started = !atomic_load(&supervisor->is_stopping) && child_start(arguments, mark, &daemon->child, &error);
    pid_t pid = daemon->child.pid;
    pthread_mutex_unlock(&supervisor->children_lock);
    if (!has_started)
        return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED, "%s", error.text);

    for (uint64_t deadline_ns = monotonic_ns() + START_TIMEOUT; !listens(supervisor);) {
        if (!is_ours(supervisor, daemon))
            return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED,
                                          "%s ended as soon as it started, and said: %s", program,
                                          *daemon->first_messages ? daemon->first_messages : "nothing");
        if (monotonic_ns() > deadline_ns || !supervisor_pause(supervisor, START_POLL))
            return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED, "%s has started, but does not listen",
                                          program);
    }
    log_info("started %s (pid %d)", program, pid);
    return true;
}

static bool start(struct supervisor *supervisor, struct lttng_daemon *daemon, char *const *arguments,
                  bool (*listens)(const struct supervisor *supervisor))
{
    if (monotonic_ns() < daemon->next_start_ns)
        return false;
    if (try_start(supervisor, daemon, arguments, listens))
        return true;
    daemon->next_start_ns = monotonic_ns() + START_INTERVAL;
    return false;
}

/* A daemon is not there. Returns whether to start one now. */
static bool note_absence(struct supervisor *supervisor, struct lttng_daemon *daemon, enum provenance *provenance,
                         enum outage_kind kind, const char *what)
{
    enum provenance before = *provenance;
    *provenance = PROVENANCE_NONE;
    supervisor->session_is_doomed = true; /* a session ends with its daemon, and never connects to a second relay */
    if (!supervisor->settings.starts_daemons)
        return supervisor_note_outage(supervisor, kind, "%s; waiting for one to be started, since start_daemons is off",
                                      what);
    if (before == PROVENANCE_FOUND)
        daemon->awaited_until_ns = monotonic_ns() + OWNERS_TURN;
    if (monotonic_ns() < daemon->awaited_until_ns)
        return supervisor_note_outage(supervisor, kind, "%s; starting our own unless it is back within 3 s", what);
    if (before == PROVENANCE_OURS)
        supervisor_note_outage(supervisor, kind, "%s; starting it again", what);
    return true;
}

/* One silent probe may mean only that the daemon is busy. */
static bool is_frozen(struct lttng_daemon *daemon, enum probe_result result)
{
    daemon->silent_probes = result == PROBE_SILENT ? daemon->silent_probes + 1 : 0;
    return daemon->silent_probes >= PROBES_UNTIL_FROZEN;
}

static bool relay_listens(const struct supervisor *supervisor)
{
    const struct settings *settings = &supervisor->settings;
    return probe_port(settings->live_port) == PROBE_FINE && probe_port(settings->control_port) != PROBE_REFUSED &&
           probe_port(settings->data_port) != PROBE_REFUSED;
}

static bool start_relay(struct supervisor *supervisor)
{
    const struct settings *settings = &supervisor->settings;
    const char *folder = *settings->relay_folder ? settings->relay_folder : supervisor->private_folder;
    AUTO_FREE char *control = must_format("--control-port=tcp://127.0.0.1:%" PRIu64, settings->control_port);
    AUTO_FREE char *data = must_format("--data-port=tcp://127.0.0.1:%" PRIu64, settings->data_port);
    AUTO_FREE char *live = must_format("--live-port=tcp://127.0.0.1:%" PRIu64, settings->live_port);
    AUTO_FREE char *output = must_format("--output=%s", folder);
    relay_files_remove_all(supervisor->private_folder); /* a relay cannot serve what an earlier one wrote */
    return start(supervisor, &supervisor->relay, (char *const[]){ RELAY, control, data, live, output, NULL },
                 relay_listens);
}

void daemons_end_frozen_relay(struct supervisor *supervisor)
{
    if (!may_replace(supervisor, &supervisor->relay))
        return;
    end(supervisor, &supervisor->relay, 0);
    supervisor->work.relay = PROVENANCE_NONE;
    relay_files_remove_all(supervisor->private_folder);
}

bool daemons_ensure_relay(struct supervisor *supervisor)
{
    struct lttng_daemon *relay = &supervisor->relay;
    enum provenance *provenance = &supervisor->work.relay;
    uint64_t port = supervisor->settings.live_port;
    enum probe_result result = probe_port(port);
    if (is_frozen(relay, result)) {
        supervisor_note_outage(supervisor, OUTAGE_RELAY_FROZEN, RELAY " on port %" PRIu64 " does not answer; %s", port,
                               may_replace(supervisor, relay)
                                   ? "killing it and starting it again"
                                   : "restart it. Until then, starting applications may wait for LTTng");
        daemons_end_frozen_relay(supervisor);
    }
    if (result == PROBE_SILENT) {
        session_repair_distrust_views(supervisor);
        return false;
    }
    char what[64];
    FORMAT(what, "no " RELAY " listens on port %" PRIu64, port);
    if (result == PROBE_REFUSED &&
        !(note_absence(supervisor, relay, provenance, OUTAGE_RELAY_DOWN, what) && start_relay(supervisor)))
        return false;
    if (!*provenance)
        *provenance = is_ours(supervisor, relay) ? PROVENANCE_OURS : PROVENANCE_FOUND;
    return true;
}

static bool session_daemon_listens(const struct supervisor *supervisor)
{
    (void)supervisor;
    return control_daemon_is_alive();
}

bool daemons_ensure_session_daemon(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    struct lttng_daemon *daemon = &supervisor->session_daemon;
    enum probe_result result = control_probe_daemon();
    if (is_frozen(daemon, result) && !supervisor->relay.silent_probes)
        supervisor_note_outage(
            supervisor, OUTAGE_SESSION_DAEMON_FROZEN,
            SESSION_DAEMON
            " does not answer, which stalls the streams and makes starting applications wait; restart it");
    if (result == PROBE_SILENT) {
        session_repair_distrust_views(supervisor); /* the consumer asks it for metadata, and so stalls with it */
        return false;
    }

    if (!control_daemon_is_alive()) {
        work->session = PROVENANCE_NONE;
        const char *what = "no " SESSION_DAEMON " runs that this user may control (root's takes the group tracing)";
        if (!note_absence(supervisor, daemon, &work->session_daemon, OUTAGE_SESSION_DAEMON_DOWN, what) ||
            !start(supervisor, daemon, (char *const[]){ SESSION_DAEMON, "--no-kernel", NULL }, session_daemon_listens))
            return false;
    }
    if (!work->session_daemon) {
        work->session_daemon = is_ours(supervisor, daemon) ? PROVENANCE_OURS : PROVENANCE_FOUND;
        work->sees_all_users = control_sees_all_users();
        if (!work->sees_all_users)
            log_info("this user's own session daemon sees only this user's processes");
    }
    return true;
}

bool daemons_replace_consumer(struct supervisor *supervisor)
{
    bool may_restart = may_replace(supervisor, &supervisor->session_daemon);
    supervisor_note_outage(supervisor, OUTAGE_CONSUMER_DOWN,
                           "lttng-consumerd has ended, and only a new " SESSION_DAEMON " starts another; %s",
                           may_restart ? "restarting ours" : "restart " SESSION_DAEMON);
    if (may_restart && !atomic_load(&supervisor->is_stopping)) {
        end(supervisor, &supervisor->session_daemon, SECOND);
        supervisor->work.session_daemon = supervisor->work.session = PROVENANCE_NONE;
    }
    return false;
}

const char *daemons_relay_folder(const struct supervisor *supervisor)
{
    if (*supervisor->settings.relay_folder)
        return supervisor->settings.relay_folder;
    return supervisor->work.relay == PROVENANCE_OURS ? supervisor->private_folder : NULL;
}

void daemons_leave(struct supervisor *supervisor)
{
    struct child *relay = &supervisor->relay.child, *session_daemon = &supervisor->session_daemon.child;
    pthread_mutex_lock(&supervisor->children_lock);
    if (supervisor->settings.keeps_session) {
        if (session_daemon->pid)
            log_info("leaving " SESSION_DAEMON " running (pid %d)", session_daemon->pid);
        if (relay->pid)
            log_info("leaving " RELAY " running (pid %d)", relay->pid);
        child_let_go(session_daemon);
        child_let_go(relay);
    } else {
        bool has_files = relay->pid;
        child_stop(session_daemon, STOP_GRACE);
        child_stop(relay, STOP_GRACE);
        if (has_files)
            relay_files_remove_all(supervisor->private_folder);
    }
    pthread_mutex_unlock(&supervisor->children_lock);
}
