#include "app/daemon.h"

#include "alerts/callers.h"
#include "api/incident_recorder.h"
#include "api/responder.h"
#include "api/status.h"
#include "app/engine.h"
#include "app/input.h"
#include "app/systemd.h"
#include "common/log.h"
#include "eventpipe/closer_link.h"
#include "http/server.h"
#include "sampler/sampler.h"
#include "store/checkpoint_writer.h"

#define TICK_S 1.0
#define LONGEST_HOLD (30 * SECOND) /* of notifications, for a daemon that does not get ready */

struct daemon {
    const struct daemon_options *options;
    struct configuration *configuration;
    struct ev_loop *loop;
    struct engine engine;
    struct input input;
    struct server *server;
    struct notifiers *notifiers;
    struct caller_search callers; /* zeroed for a recording */
    struct sampler *sampler;      /* NULL for a recording */
    struct service service;
    struct checkpoint_writer *writer;   /* NULL if no checkpoints are kept */
    struct incident_recorder *recorder; /* NULL until the input has started */
    uint64_t started_ns;
    bool is_stopping;

    ev_signal terminate, interrupt, hang_up;
    ev_timer tick;
    ev_async has_notices;
};

static bool is_replaying(const struct daemon *daemon)
{
    return daemon->options->recording;
}

static void save_soon(struct daemon *daemon)
{
    if (daemon->writer)
        checkpoint_writer_write_soon(daemon->writer);
}

static void keep_alert(void *context, struct alert *alert)
{
    struct daemon *daemon = context;
    if (daemon->recorder)
        incident_recorder_note(daemon->recorder, alert);
    save_soon(daemon);
}

static void on_alert_change(void *context, struct alert *alert)
{
    struct daemon *daemon = context;
    alert_list_link_incident(daemon->engine.alerts, alert);
    if (daemon->callers.capturer)
        callers_seek(&daemon->callers, alert);
    notifiers_tell(daemon->notifiers, alert);
    keep_alert(daemon, alert);
}

static void wake_for_notices(void *context)
{
    struct daemon *daemon = context;
    ev_async_send(daemon->loop, &daemon->has_notices);
}

static void on_notices(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)watcher, (void)events;
    engine_take_notices(&((struct daemon *)ev_userdata(loop))->engine);
}

/* The alerts of a recording are history, so nobody is told of them. */
static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)watcher, (void)events;
    struct daemon *daemon = ev_userdata(loop);
    struct engine *engine = &daemon->engine;
    AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
    struct error problem = readiness_of(status).problem;
    engine_take_notices(engine);
    engine_watch_self(engine, is_replaying(daemon) ? "" : problem.text, clock_ns(CLOCK_REALTIME));
    service_tick(&daemon->service, &engine->api, problem.text);
    engine_trim_memory(engine);

    bool has_waited = monotonic_ns() - daemon->started_ns > LONGEST_HOLD;
    bool is_blind = engine->self_watch.of[FEED_DOWN].state == RULE_FIRING;
    if (notifiers_are_held(daemon->notifiers) && !is_replaying(daemon) && (!*problem.text || has_waited || is_blind)) {
        notifiers_release(daemon->notifiers);
        save_soon(daemon);
    }
}

static void apply_configuration(struct daemon *daemon)
{
    struct configuration *configuration = daemon->configuration;
    const char *external_url = configuration->settings.external_url;
    judge_set_policy(daemon->engine.judge, configuration->policy);
    alert_list_set_base_url(daemon->engine.alerts, *external_url ? external_url : server_url(daemon->server));
    notifiers_configure(daemon->notifiers, &configuration->settings, &configuration->targets);
    watchlist_review(daemon->input.watchlist);
}

static bool reload(struct daemon *daemon, struct error *error)
{
    AUTO_CONFIGURATION struct configuration *fresh =
        configuration_load_for_daemon(daemon->options->flags, daemon->options->config_path, error);
    if (!fresh)
        return false;
    settings_keep_fixed(&fresh->settings, &daemon->configuration->settings);
    if (!server_reload(daemon->server, &fresh->settings, error))
        return false;

    /* The contents change places, since the api points into the running one. */
    AUTO_FREE struct configuration *old = memcpy(must_zalloc(sizeof *old), daemon->configuration, sizeof *old);
    *daemon->configuration = *fresh;
    *fresh = *old;
    apply_configuration(daemon);
    return true;
}

static void on_hang_up(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)watcher, (void)events;
    struct daemon *daemon = ev_userdata(loop);
    if (daemon->is_stopping)
        return;
    struct error error;
    service_reloading();
    daemon->engine.counters.reloads++;
    alert_list_mark_changed(daemon->engine.alerts); /* so that no cached answer shows the old rules or counts */
    if (reload(daemon, &error)) {
        log_info("reloaded the configuration");
    } else {
        daemon->engine.counters.reloads_rejected++;
        log_error("%s; the old settings stay", error.text);
    }
    service_ready(&daemon->service);
}

static void on_stop_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)events;
    log_info("stopping on SIG%s", sigabbrev_np(watcher->signum));
    ev_break(loop, EVBREAK_ALL);
}

static void start_loop(struct daemon *daemon)
{
    /* Not the default loop, which would reap the children that the supervisor waits for. */
    struct ev_loop *loop = daemon->loop = must(ev_loop_new(EVFLAG_NOENV));
    ev_set_userdata(loop, daemon);
    ev_signal_init(&daemon->terminate, on_stop_signal, SIGTERM);
    ev_signal_init(&daemon->interrupt, on_stop_signal, SIGINT);
    ev_signal_init(&daemon->hang_up, on_hang_up, SIGHUP);
    ev_timer_init(&daemon->tick, on_tick, 0, TICK_S);
    ev_async_init(&daemon->has_notices, on_notices);
    ev_signal_start(loop, &daemon->terminate);
    ev_signal_start(loop, &daemon->interrupt);
    ev_signal_start(loop, &daemon->hang_up);
    ev_timer_start(loop, &daemon->tick);
    ev_async_start(loop, &daemon->has_notices);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

static void introduce(void *stats, const struct local_process *process)
{
    stats_introduce(stats, process);
}

static bool start(struct daemon *daemon, struct checkpoint *checkpoint, struct error *error)
{
    struct engine *engine = &daemon->engine;
    start_loop(daemon);
    *engine = (struct engine){ .on_notice = wake_for_notices, .context = daemon };
    engine_start(engine, daemon->configuration, checkpoint);
    daemon->notifiers = notifiers_new(daemon->loop, engine->alerts);
    engine->api.notifiers = daemon->notifiers;
    const struct settings *settings = engine->api.settings;
    engine->api.incidents = incident_store_new(checkpoint ? settings->state_folder : "", settings->keep_incidents_ns,
                                               settings->incident_bytes);
    alert_list_set_listener(engine->alerts, on_alert_change, daemon);
    if (!is_replaying(daemon)) {
        daemon->sampler = sampler_start(engine->stats, settings);
        engine->api.discovery = discovery_start(introduce, engine->stats);
        engine->api.kept_results = kept_results_new(KEPT_RESULTS_BYTES);
        engine->api.capturer = capturer_new(daemon->loop, engine->stats, settings, engine->api.kept_results);
        daemon->callers = (struct caller_search){ .list = engine->alerts,
                                                  .notifiers = daemon->notifiers,
                                                  .capturer = engine->api.capturer,
                                                  .settings = settings,
                                                  .on_amended = keep_alert,
                                                  .context = daemon };
    }
    if (!(daemon->server = server_start(daemon->loop, engine->api.settings, api_responder(&engine->api),
                                        &engine->counters.http, error)))
        return false;
    apply_configuration(daemon);
    if (checkpoint) {
        notifiers_resume(daemon->notifiers, engine->api.settings->state_folder, &checkpoint->unsent);
        daemon->writer = checkpoint_writer_start(daemon->loop, engine->api.settings, engine->stats, &engine->ingest,
                                                 engine->alerts, daemon->notifiers);
        engine->api.checkpoints = checkpoint_writer_status(daemon->writer);
        engine->api.is_resumed = checkpoint->position;
        checkpoint_clear(checkpoint);
    }
    if (!input_start(&daemon->input, daemon->loop, daemon->options->recording, &engine->api, error))
        return false;
    daemon->callers.watchlist = daemon->input.watchlist;
    daemon->recorder = incident_recorder_start(daemon->loop, &engine->api);
    return true;
}

static void stop(struct daemon *daemon)
{
    if (daemon->callers.capturer)
        capturer_free(daemon->callers.capturer);
    daemon->callers.capturer = daemon->engine.api.capturer = NULL;
    watchlist_halt(daemon->input.watchlist);
    daemon->engine.api.watchlist = NULL;
    if (daemon->server)
        server_stop(daemon->server);
    sampler_stop(daemon->sampler);
    input_halt(&daemon->input);
    if (daemon->writer) {
        pipeline_sync(stats_pipeline(daemon->engine.stats));
        notifiers_hold(daemon->notifiers); /* nothing can be sent any more, so it is left for the next start */
        engine_take_notices(&daemon->engine);
        checkpoint_writer_stop(daemon->writer);
    }
    if (daemon->recorder)
        incident_recorder_stop(daemon->recorder);
    input_close(&daemon->input);
    closer_dismiss();
    discovery_stop(daemon->engine.api.discovery);
    notifiers_log_unsent(daemon->notifiers);
    notifiers_free(daemon->notifiers);
    engine_stop(&daemon->engine);
    if (daemon->server)
        server_free(daemon->server);
    incident_store_free(daemon->engine.api.incidents);
    kept_results_free(daemon->engine.api.kept_results);

    /* A second signal must not cut the last steps short, nor reach a loop that is gone. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    ev_loop_destroy(daemon->loop);
}

bool daemon_run(const struct daemon_options *options)
{
    log_as_daemon();
    struct error error;
    AUTO_CONFIGURATION struct configuration *configuration =
        configuration_load_for_daemon(options->flags, options->config_path, &error);
    CLEANUP(checkpoint_clear) struct checkpoint checkpoint = { 0 };
    AUTO_CLOSE int lock = -1;
    bool keeps_state = configuration && *configuration->settings.state_folder && !options->recording;
    if (!configuration || (keeps_state && !resume_load(configuration->settings.state_folder, configuration->policy,
                                                       &checkpoint, &lock, &error))) {
        log_error("%s", error.text);
        return false;
    }

    struct daemon daemon = { .options = options, .configuration = configuration, .started_ns = monotonic_ns() };
    bool has_started = start(&daemon, keeps_state ? &checkpoint : NULL, &error);
    if (has_started) {
        log_info("serving %s/api/v1/processes", server_url(daemon.server));
        service_ready(&daemon.service);
        ev_run(daemon.loop, 0);
        daemon.is_stopping = true;
        service_stopping();
        notifiers_flush(daemon.notifiers);
    } else {
        log_error("%s", error.text);
    }
    stop(&daemon);
    return has_started;
}
