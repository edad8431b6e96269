#include "ingest/ingest.h"

#include "common/text.h"

#include <systemd/sd-id128.h>

static void publish_starting(struct ingest *ingest)
{
    struct ingest_status *status = ingest_status_new(&ingest->counters);
    ingest_status_note_unready(status, "starting");
    shelf_put(&ingest->status, status);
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

void ingest_resume(struct ingest *ingest, const struct ingest_position *position)
{
    ingest->keeps_position = true;
    shelf_put(&ingest->position, position ? shared_ref(position) : ingest_position_new());
    if (!position)
        return;
    ingest->resumed = shared_ref(position);
    ingest->counters = position->counters;
    for (size_t i = 0; i < position->trace_count; i++)
        trace_positions_put(&ingest->closed, position->traces[i].uuid, position->traces[i].time_ns);
    publish_starting(ingest);
}

struct opened_trace ingest_open_trace(struct ingest *ingest, const char *uuid)
{
    struct opened_trace trace = { .id = ++ingest->last_trace_id };
    const struct ingest_position *resumed = ingest->resumed;
    for (size_t i = 0; resumed && i < resumed->trace_count; i++)
        if (text_equal(resumed->traces[i].uuid, uuid))
            trace.counted_until_ns = resumed->traces[i].time_ns;
    uint64_t closed_at_ns = trace_positions_take(&ingest->closed, uuid);
    trace.reached_before_ns = MAX(closed_at_ns, trace.counted_until_ns);
    return trace;
}

void ingest_close_trace(struct ingest *ingest, const char *uuid, uint64_t reached_ns)
{
    trace_positions_put(&ingest->closed, uuid, reached_ns);
}

const struct ingest_status *ingest_status(struct ingest *ingest)
{
    return shelf_get(&ingest->status);
}

void read_boot_id(char boot_id[static BOOT_ID_TEXT])
{
    sd_id128_t id;
    const char *given = getenv("CLRWATCH_BOOT_ID"); /* by the unit */
    *boot_id = '\0';
    if ((given ? sd_id128_from_string(given, &id) : sd_id128_get_boot(&id)) == 0)
        format_into(boot_id, BOOT_ID_TEXT, SD_ID128_UUID_FORMAT_STR, SD_ID128_FORMAT_VAL(id));
}

void ingest_init(struct ingest *ingest, struct pipeline *pipeline)
{
    *ingest = (struct ingest){ .pipeline = pipeline, .status = SHELF_EMPTY, .position = SHELF_EMPTY };
    read_boot_id(ingest->boot_id);
    publish_starting(ingest);
}

void ingest_destroy(struct ingest *ingest)
{
    shelf_put(&ingest->status, NULL);
    shelf_put(&ingest->position, NULL);
    shared_unref(ingest->resumed);
    free(ingest->closed.all);
}
