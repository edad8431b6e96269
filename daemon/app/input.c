#include "app/input.h"

#include "eventpipe/file.h"
#include "eventpipe/file_source.h"
#include "lttng/live/live.h"
#include "lttng/recording/replay.h"

struct reader *input_open_recording(struct ingest *ingest, const char *path, struct error *error)
{
    struct reader *reader = reader_new(ingest);
    if ((is_nettrace_file(path) ? nettrace_source_open : replay_open)(reader, path, error))
        return reader;
    reader_free(reader);
    return NULL;
}

static struct watchlist *open_watchlist(struct reader *reader, struct ev_loop *main_loop, const struct api *api)
{
    return watchlist_new((struct watchlist_parts){ .loop = main_loop,
                                                   .source = watch_source_open(reader),
                                                   .discovery = api->discovery,
                                                   .stats = api->stats,
                                                   .settings = api->settings,
                                                   .boot_id = api->ingest->boot_id });
}

bool input_start(struct input *input, struct ev_loop *main_loop, const char *recording, struct api *api,
                 struct error *error)
{
    const struct settings *settings = api->settings;
    if (recording) {
        api->mode = "replay";
        input->reader = input_open_recording(api->ingest, recording, error);
        if (!input->reader)
            return false;
    } else if (settings->attach.count) {
        api->mode = "attach";
        input->reader = reader_new(api->ingest);
        live_open_attached(input->reader, settings->attach.items, settings->attach.count,
                           *settings->session ? settings->session : "*");
    } else {
        api->mode = "session";
        input->reader = reader_new(api->ingest);
        live_open_own(input->reader, settings, *settings->session ? settings->session : OWN_SESSION);
    }
    if (!recording)
        api->watchlist = input->watchlist = open_watchlist(input->reader, main_loop, api);
    reader_start(input->reader);
    return true;
}

void input_halt(struct input *input)
{
    if (input->reader)
        reader_halt(input->reader);
}

void input_close(struct input *input)
{
    if (input->reader)
        reader_free(input->reader);
    watchlist_free(input->watchlist);
}
