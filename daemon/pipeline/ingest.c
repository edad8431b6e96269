#include "pipeline/ingest.h"

#include "common/clock.h"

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

void ingest_publish(struct ingest *ingest, struct ingest_status *status)
{
    if (!status->not_ready && !ingest->was_ready)
        pipeline_sync(ingest->pipeline);
    ingest->was_ready = !status->not_ready;
    shelf_put(&ingest->status, status);
}

const struct ingest_status *ingest_status(struct ingest *ingest)
{
    return shelf_get(&ingest->status);
}

void ingest_init(struct ingest *ingest, struct pipeline *pipeline)
{
    *ingest = (struct ingest){ .pipeline = pipeline, .status = SHELF_EMPTY };
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file || !fgets(ingest->boot_id, sizeof ingest->boot_id, file))
        *ingest->boot_id = '\0';

    struct ingest_status *status = ingest_status_new(ingest, 0);
    status->not_ready = must_strdup("starting");
    ingest_publish(ingest, status);
}

void ingest_destroy(struct ingest *ingest)
{
    ctf_ledger_clear(&ingest->ledger);
    shelf_put(&ingest->status, NULL);
}
