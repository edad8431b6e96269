#include "cli/recording.h"

#include "app/input.h"
#include "common/text.h"

#include <inttypes.h>

#define PROGRESS_INTERVAL (200 * MILLISECOND)
#define ERASE_LINE "\033[K"

struct configuration *configuration_for_recording(const struct invocation *invocation, struct error *error)
{
    const struct flags *flags = &invocation->flags;
    struct configuration *configuration = configuration_load(flags, invocation_option(invocation, "config"), error);
    bool wants_threads = false;
    for (size_t i = 0; i < flags->count; i++)
        wants_threads |= text_equal(flags->items[i].setting->flag, "workers");
    if (configuration && !wants_threads)
        configuration->settings.workers = 0;
    return configuration;
}

/* A short recording is done before any progress shows. The cursor goes back, so a warning overwrites the line. */
static void read_with_progress(struct reader *reader, struct engine *engine)
{
    bool is_terminal = isatty(STDERR_FILENO), has_shown = false;
    for (uint64_t shown_ns = monotonic_ns(); reader_step(reader);) {
        engine_take_notices(engine);
        if (!is_terminal || monotonic_ns() - shown_ns < PROGRESS_INTERVAL)
            continue;
        AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
        fprintf(stderr, ERASE_LINE "Reading: %" PRIu64 " %%, %" PRIu64 " events\r",
                100 * status->sources->bytes_read / status->sources->bytes_total, status->counters.events);
        shown_ns = monotonic_ns();
        has_shown = true;
    }
    engine_take_notices(engine);
    if (has_shown)
        fputs(ERASE_LINE, stderr);
}

bool read_recording(struct engine *engine, const char *path, struct error *error)
{
    engine->ingest.may_map_files = true;
    struct reader *reader = input_open_recording(&engine->ingest, path, error);
    if (!reader)
        return false;
    read_with_progress(reader, engine);
    reader_free(reader);
    return true;
}
