#include "app/input.h"

#include "common/log.h"
#include "common/thread.h"
#include "lttng/live/live.h"
#include "lttng/recording/replay.h"

#define OWN_SESSION "clrwatch"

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

bool input_start(struct input *input, const char *recording, struct api *api, struct error *error)
{
    const struct settings *settings = api->settings;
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
        api->supervisor = input->supervisor = supervisor_start(settings, name);
        input->live = live_start(api->ingest, &(struct endpoint){ "127.0.0.1", (uint16_t)settings->live_port }, 1,
                                 pattern, input->supervisor);
    }
    return true;
}

void input_halt(struct input *input)
{
    atomic_store(&input->is_stopping, true);
    if (input->replay)
        pthread_join(input->replay_thread, NULL);
    if (input->live)
        live_halt(input->live);
}

void input_close(struct input *input)
{
    if (input->replay)
        replay_free(input->replay);
    if (input->live)
        live_free(input->live);
    if (input->supervisor)
        supervisor_stop(input->supervisor);
}
