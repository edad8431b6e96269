/* Finds, starts and replaces lttng-relayd and lttng-sessiond. Only one that clrwatch has started is ever signalled. */
#include "session/upkeep.h"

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
static char *mark_for(const struct keeper *keeper, const char *program)
{
    struct stat network = { 0 };
    stat("/proc/self/ns/net", &network);
    return must_format("%s:%ju:%" PRIu64, program, (uintmax_t)network.st_ino, keeper->settings.live_port);
}

void daemons_inherit(struct keeper *keeper)
{
    AUTO_FREE char *relay = mark_for(keeper, RELAY);
    AUTO_FREE char *session_daemon = mark_for(keeper, SESSION_DAEMON);
    pthread_mutex_lock(&keeper->children_lock);
    keeper->relay.child = child_inherit(relay);
    keeper->session_daemon.child = child_inherit(session_daemon);
    pthread_mutex_unlock(&keeper->children_lock);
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

void daemons_log_messages(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->children_lock);
    log_messages(&keeper->relay);
    log_messages(&keeper->session_daemon);
    pthread_mutex_unlock(&keeper->children_lock);
}

/* Whether it is ours and still runs. */
static bool is_ours(struct keeper *keeper, struct lttng_daemon *daemon)
{
    pthread_mutex_lock(&keeper->children_lock);
    bool runs = daemon->child.pid && !child_is_dead(&daemon->child);
    if (!runs) {
        log_messages(daemon);
        child_stop(&daemon->child, 0);
    }
    pthread_mutex_unlock(&keeper->children_lock);
    return runs;
}

static bool may_replace(struct keeper *keeper, struct lttng_daemon *daemon)
{
    return keeper->settings.starts_daemons && is_ours(keeper, daemon);
}

static void end(struct keeper *keeper, struct lttng_daemon *daemon, uint64_t grace_ns)
{
    pthread_mutex_lock(&keeper->children_lock);
    child_stop(&daemon->child, grace_ns);
    pthread_mutex_unlock(&keeper->children_lock);
}

static bool try_start(struct keeper *keeper, struct lttng_daemon *daemon, char *const *arguments,
                      bool (*listens)(const struct keeper *keeper))
{
    const char *program = arguments[0];
    AUTO_FREE char *mark = keeper->settings.keeps_session ? mark_for(keeper, program) : NULL;
    struct error error = { "" };
    end(keeper, daemon, SECOND); /* its predecessor may have closed its sockets and not yet gone */
    pthread_mutex_lock(&keeper->children_lock);
    daemon->program = program;
    *daemon->first_messages = '\0';
    bool has_started = !atomic_load(&keeper->is_stopping) && child_start(arguments, mark, &daemon->child, &error);
    pid_t pid = daemon->child.pid;
    pthread_mutex_unlock(&keeper->children_lock);
    if (!has_started)
        return keeper_suffer(keeper, OUTAGE_SETUP_FAILED, "%s", error.text);

    for (uint64_t deadline_ns = monotonic_ns() + START_TIMEOUT; !listens(keeper);) {
        if (!is_ours(keeper, daemon))
            return keeper_suffer(keeper, OUTAGE_SETUP_FAILED, "%s ended as soon as it started, and said: %s", program,
                                 *daemon->first_messages ? daemon->first_messages : "nothing");
        if (monotonic_ns() > deadline_ns || !keeper_pause(keeper, START_POLL))
            return keeper_suffer(keeper, OUTAGE_SETUP_FAILED, "%s has started, but does not listen", program);
    }
    log_info("started %s (pid %d)", program, pid);
    return true;
}

static bool start(struct keeper *keeper, struct lttng_daemon *daemon, char *const *arguments,
                  bool (*listens)(const struct keeper *keeper))
{
    if (monotonic_ns() < daemon->next_start_ns)
        return false;
    if (try_start(keeper, daemon, arguments, listens))
        return true;
    daemon->next_start_ns = monotonic_ns() + START_INTERVAL;
    return false;
}

/* A daemon is not there. Returns whether to start one now. */
static bool note_absence(struct keeper *keeper, struct lttng_daemon *daemon, enum provenance *provenance,
                         enum outage_kind kind, const char *what)
{
    enum provenance before = *provenance;
    *provenance = PROVENANCE_NONE;
    keeper->session_is_doomed = true; /* a session ends with its daemon, and never connects to a second relay */
    if (!keeper->settings.starts_daemons)
        return keeper_suffer(keeper, kind, "%s; waiting for one to be started, since start_daemons is off", what);
    if (before == PROVENANCE_FOUND)
        daemon->awaited_until_ns = monotonic_ns() + OWNERS_TURN;
    if (monotonic_ns() < daemon->awaited_until_ns)
        return keeper_suffer(keeper, kind, "%s; starting our own unless it is back within 3 s", what);
    if (before == PROVENANCE_OURS)
        keeper_suffer(keeper, kind, "%s; starting it again", what);
    return true;
}

/* One silent probe may mean only that the daemon is busy. */
static bool is_frozen(struct lttng_daemon *daemon, enum probe_result result)
{
    daemon->silent_probes = result == PROBE_SILENT ? daemon->silent_probes + 1 : 0;
    return daemon->silent_probes >= PROBES_UNTIL_FROZEN;
}

static bool relay_listens(const struct keeper *keeper)
{
    const struct settings *settings = &keeper->settings;
    return probe_port(settings->live_port) == PROBE_FINE && probe_port(settings->control_port) != PROBE_REFUSED &&
           probe_port(settings->data_port) != PROBE_REFUSED;
}

static bool start_relay(struct keeper *keeper)
{
    const struct settings *settings = &keeper->settings;
    const char *folder = *settings->relay_folder ? settings->relay_folder : keeper->private_folder;
    AUTO_FREE char *control = must_format("--control-port=tcp://127.0.0.1:%" PRIu64, settings->control_port);
    AUTO_FREE char *data = must_format("--data-port=tcp://127.0.0.1:%" PRIu64, settings->data_port);
    AUTO_FREE char *live = must_format("--live-port=tcp://127.0.0.1:%" PRIu64, settings->live_port);
    AUTO_FREE char *output = must_format("--output=%s", folder);
    relay_files_remove_all(keeper->private_folder); /* a relay cannot serve what an earlier one wrote */
    return start(keeper, &keeper->relay, (char *const[]){ RELAY, control, data, live, output, NULL }, relay_listens);
}

void daemons_end_frozen_relay(struct keeper *keeper)
{
    if (!may_replace(keeper, &keeper->relay))
        return;
    end(keeper, &keeper->relay, 0);
    keeper->work.relay = PROVENANCE_NONE;
    relay_files_remove_all(keeper->private_folder);
}

bool daemons_ensure_relay(struct keeper *keeper)
{
    struct lttng_daemon *relay = &keeper->relay;
    enum provenance *provenance = &keeper->work.relay;
    uint64_t port = keeper->settings.live_port;
    enum probe_result result = probe_port(port);
    if (is_frozen(relay, result)) {
        keeper_suffer(keeper, OUTAGE_RELAY_FROZEN, RELAY " on port %" PRIu64 " does not answer; %s", port,
                      may_replace(keeper, relay) ? "killing it and starting it again"
                                                 : "restart it. Until then, starting applications may wait for LTTng");
        daemons_end_frozen_relay(keeper);
    }
    if (result == PROBE_SILENT) {
        upkeep_distrust_views(keeper);
        return false;
    }
    char what[64];
    FORMAT(what, "no " RELAY " listens on port %" PRIu64, port);
    if (result == PROBE_REFUSED &&
        !(note_absence(keeper, relay, provenance, OUTAGE_RELAY_DOWN, what) && start_relay(keeper)))
        return false;
    if (!*provenance)
        *provenance = is_ours(keeper, relay) ? PROVENANCE_OURS : PROVENANCE_FOUND;
    return true;
}

static bool session_daemon_listens(const struct keeper *keeper)
{
    (void)keeper;
    return control_daemon_is_alive();
}

bool daemons_ensure_session_daemon(struct keeper *keeper)
{
    struct keeper_status *work = &keeper->work;
    struct lttng_daemon *daemon = &keeper->session_daemon;
    enum probe_result result = control_probe_daemon();
    if (is_frozen(daemon, result) && !keeper->relay.silent_probes)
        keeper_suffer(keeper, OUTAGE_SESSION_DAEMON_FROZEN,
                      SESSION_DAEMON
                      " does not answer, which stalls the streams and makes starting applications wait; restart it");
    if (result == PROBE_SILENT) {
        upkeep_distrust_views(keeper); /* the consumer asks it for metadata, and so stalls with it */
        return false;
    }

    if (!control_daemon_is_alive()) {
        work->session = PROVENANCE_NONE;
        const char *what = "no " SESSION_DAEMON " runs that this user may control (root's takes the group tracing)";
        if (!note_absence(keeper, daemon, &work->session_daemon, OUTAGE_SESSION_DAEMON_DOWN, what) ||
            !start(keeper, daemon, (char *const[]){ SESSION_DAEMON, "--no-kernel", NULL }, session_daemon_listens))
            return false;
    }
    if (!work->session_daemon) {
        work->session_daemon = is_ours(keeper, daemon) ? PROVENANCE_OURS : PROVENANCE_FOUND;
        work->sees_all_users = control_sees_all_users();
        if (!work->sees_all_users)
            log_info("this user's own session daemon sees only this user's processes");
    }
    return true;
}

bool daemons_replace_consumer(struct keeper *keeper)
{
    bool may_restart = may_replace(keeper, &keeper->session_daemon);
    keeper_suffer(keeper, OUTAGE_CONSUMER_DOWN,
                  "lttng-consumerd has ended, and only a new " SESSION_DAEMON " starts another; %s",
                  may_restart ? "restarting ours" : "restart " SESSION_DAEMON);
    if (may_restart && !atomic_load(&keeper->is_stopping)) {
        end(keeper, &keeper->session_daemon, SECOND);
        keeper->work.session_daemon = keeper->work.session = PROVENANCE_NONE;
    }
    return false;
}

const char *daemons_relay_folder(const struct keeper *keeper)
{
    if (*keeper->settings.relay_folder)
        return keeper->settings.relay_folder;
    return keeper->work.relay == PROVENANCE_OURS ? keeper->private_folder : NULL;
}

void daemons_leave(struct keeper *keeper)
{
    struct child *relay = &keeper->relay.child, *session_daemon = &keeper->session_daemon.child;
    pthread_mutex_lock(&keeper->children_lock);
    if (keeper->settings.keeps_session) {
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
            relay_files_remove_all(keeper->private_folder);
    }
    pthread_mutex_unlock(&keeper->children_lock);
}
