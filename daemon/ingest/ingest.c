#include "ingest/ingest.h"

#include "common/clock.h"
#include "lttng/feed.h"

#include <systemd/sd-id128.h>
#include <utlist.h>

static void release_status(void *block)
{
    struct ingest_status *status = block;
    for (size_t i = 0; i < status->source_count; i++) {
        struct source_status *source = &status->sources[i];
        for (size_t j = 0; j < source->session_count; j++)
            free(source->sessions[j].problem);
        free(source->sessions);
        free(source->address);
        free(source->problem);
    }
    free(status->sources);
    free(status->not_ready);
}

struct ingest_status *ingest_status_new(const struct ingest *ingest, size_t source_count)
{
    struct ingest_status *status = shared_new(sizeof *status, release_status);
    *status = (struct ingest_status){
        .counters = ingest->counters,
        .taken_ns = monotonic_ns(),
        .lag_ns = LAG_UNKNOWN,
        .sources = must_zalloc(source_count * sizeof *status->sources),
        .source_count = source_count,
    };
    return status;
}

static void publish_starting(struct ingest *ingest)
{
    struct ingest_status *status = ingest_status_new(ingest, 0);
    status->not_ready = must_strdup("starting");
    ingest_publish(ingest, status);
}

static void release_position(void *block)
{
    struct ingest_position *position = block;
    free(position->traces);
    free(position->streams);
}

struct ingest_position *ingest_position_new(void)
{
    return shared_new(sizeof(struct ingest_position), release_position);
}

void ingest_mark_position(struct ingest *ingest)
{
    struct ingest_position *position = ingest_position_new();
    position->counters = ingest->counters;
    position->streams = ctf_progress_positions(&ingest->progress, &position->stream_count);
    for (size_t i = 0; i < ingest->closed.count; i++)
        APPEND(position->traces, position->trace_count, ingest->closed.all[i]);
    const struct feed_trace *trace;
    DL_FOREACH2(ingest->traces, trace, next_of_all) {
        struct trace_position mark = { .time_ns =
                                           MAX(ctf_merge_watermark(trace->feed->merge), trace->reached_before_ns) };
        FORMAT(mark.uuid, "%s", trace->ctf->uuid);
        APPEND(position->traces, position->trace_count, mark);
    }
    shelf_put(&ingest->position, position);
    ingest->marked_ns = monotonic_ns();
}

void ingest_resume(struct ingest *ingest, const struct ingest_position *position)
{
    ingest->marks_position = true;
    ingest->resumed = shared_ref(position);
    if (position)
        ingest->counters = position->counters;
    for (size_t i = 0; position && i < position->stream_count; i++)
        ctf_progress_resume(&ingest->progress, &position->streams[i]);
    for (size_t i = 0; position && i < position->trace_count; i++)
        trace_positions_put(&ingest->closed, position->traces[i].uuid, position->traces[i].time_ns);
    ingest_mark_position(ingest);
    publish_starting(ingest);
}

void ingest_publish(struct ingest *ingest, struct ingest_status *status)
{
    if (!status->not_ready && !ingest->was_ready)
        pipeline_sync(ingest->pipeline);
    if (ingest->marks_position && status->taken_ns - ingest->marked_ns >= SECOND)
        ingest_mark_position(ingest);
    ingest->was_ready = !status->not_ready;
    status->has_been_ready = ingest->has_been_ready |= ingest->was_ready;
    shelf_put(&ingest->status, status);
}

const struct ingest_status *ingest_status(struct ingest *ingest)
{
    return shelf_get(&ingest->status);
}

void read_boot_id(char boot_id[static CTF_UUID_TEXT])
{
    sd_id128_t id;
    const char *given = getenv("CLRWATCH_BOOT_ID"); /* by the unit */
    *boot_id = '\0';
    if ((given ? sd_id128_from_string(given, &id) : sd_id128_get_boot(&id)) == 0)
        format_into(boot_id, CTF_UUID_TEXT, SD_ID128_UUID_FORMAT_STR, SD_ID128_FORMAT_VAL(id));
}

void ingest_init(struct ingest *ingest, struct pipeline *pipeline)
{
    *ingest = (struct ingest){ .pipeline = pipeline, .status = SHELF_EMPTY, .position = SHELF_EMPTY };
    read_boot_id(ingest->boot_id);
    publish_starting(ingest);
}

void ingest_destroy(struct ingest *ingest)
{
    ctf_progress_clear(&ingest->progress);
    shelf_put(&ingest->status, NULL);
    shelf_put(&ingest->position, NULL);
    shared_unref(ingest->resumed);
    free(ingest->closed.all);
}
