#include "ingest/status.h"

#include "common/clock.h"

#include <stdarg.h>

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
    free(status->control);
    free(status->not_ready);
}

struct ingest_status *ingest_status_new(const struct ingest_counters *counters)
{
    struct ingest_status *status = shared_new(sizeof *status, release_status);
    status->counters = *counters;
    status->taken_ns = monotonic_ns();
    status->lag_ns = LAG_UNKNOWN;
    return status;
}

void ingest_status_note_unready(struct ingest_status *status, const char *format, ...)
{
    if (status->not_ready)
        return;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&status->not_ready, format, arguments);
    va_end(arguments);
    status->not_ready = must(length < 0 ? NULL : status->not_ready);
}

void ingest_status_note_lag(struct ingest_status *status, uint64_t lag_ns)
{
    if (lag_ns != LAG_UNKNOWN && (status->lag_ns == LAG_UNKNOWN || lag_ns > status->lag_ns))
        status->lag_ns = lag_ns;
}
