#include "cli/command.h"
#include "cli/engine.h"

#include "common/log.h"
#include "common/thread.h"
#include "http/server.h"
#include "pipeline/live.h"
#include "pipeline/replay.h"

#include <stdatomic.h>

#define OWN_SESSION "clrwatch"

/* Where the events come from: a recording, or relays, with a keeper if the session is ours. */
struct input {
    struct replay *replay;
    pthread_t replay_thread;
    atomic_bool is_stopping;
    struct live *live;
    struct keeper *keeper;
};

static void *read_recording(void *argument)
{
    struct input *input = argument;
    while (!atomic_load(&input->is_stopping))
        if (!replay_step(input->replay)) {
            log_info("the recording is fully read");
            break;
        }
    return NULL;
}

static char *pattern_for_exactly(const char *name)
{
    char *pattern = must_zalloc(2 * strlen(name) + 1), *end = pattern;
    for (; *name; *end++ = *name++)
        if (strchr("*?[\\", *name))
            *end++ = '\\';
    return pattern;
}

static bool start_input(struct input *input, const struct invocation *invocation, struct api *api, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    const char *recording = invocation_option(invocation, "replay");
    if (recording) {
        api->mode = "replay";
        if (!(input->replay = replay_open(api->ingest, recording, error)))
            return false;
        input->replay_thread = thread_start("reader", read_recording, input);
    } else if (settings->attach.count) {
        api->mode = "attach";
        input->live = live_start(api->ingest, settings->attach.items, settings->attach.count,
                                 *settings->session ? settings->session : "*", NULL);
    } else {
        const char *name = *settings->session ? settings->session : OWN_SESSION;
        AUTO_FREE char *pattern = pattern_for_exactly(name);
        api->mode = "session";
        api->keeper = input->keeper = keeper_start(settings, name);
        input->live = live_start(api->ingest, &(struct endpoint){ "127.0.0.1", (uint16_t)settings->live_port }, 1,
                                 pattern, input->keeper);
    }
    return true;
}

static void stop_input(struct input *input)
{
    atomic_store(&input->is_stopping, true);
    if (input->replay) {
        pthread_join(input->replay_thread, NULL);
        replay_free(input->replay);
    }
    if (input->live)
        live_stop(input->live);
    if (input->keeper)
        keeper_stop(input->keeper);
}

static void on_stop_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)events;
    log_info("stopping on SIG%s", sigabbrev_np(watcher->signum));
    ev_break(loop, EVBREAK_ALL);
}

static int serve(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    if (invocation_option(invocation, "replay") && settings->attach.count)
        return usage_error(invocation->command, "--replay and --attach exclude each other");

    /* Not the default loop, which would reap the children that the keeper waits for. */
    struct ev_loop *loop = must(ev_loop_new(EVFLAG_NOENV));
    ev_signal terminate, interrupt;
    ev_signal_init(&terminate, on_stop_signal, SIGTERM);
    ev_signal_init(&interrupt, on_stop_signal, SIGINT);
    ev_signal_start(loop, &terminate);
    ev_signal_start(loop, &interrupt);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    log_as_daemon();

    struct engine engine;
    struct input input = { 0 };
    struct error error;
    engine_start(&engine, settings);
    struct api api = { .stats = engine.stats, .ingest = &engine.ingest, .started_unix_ns = clock_ns(CLOCK_REALTIME) };
    struct server *server = server_start(loop, settings, &api, &error);
    bool has_started = server && start_input(&input, invocation, &api, &error);
    if (has_started) {
        log_info("serving http://%s/api/v1/processes", endpoint_format(&settings->listen).text);
        ev_run(loop, 0);
    } else {
        log_error("%s", error.text);
    }

    if (server)
        server_stop(server);
    stop_input(&input);
    engine_stop(&engine);
    /* A second signal must not cut the last steps short, nor reach a loop that is gone. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    ev_loop_destroy(loop);
    return has_started ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_serve = {
    .name = "serve",
    .operands = "",
    .summary = "Watch .NET processes and serve their statistics over HTTP.",
    .setting_flags = "*",
    .options = { { "replay", "TRACE",
                   "Serve a recording: a folder with traces at any depth, or a zip or tar of one." } },
    .run = serve,
};
