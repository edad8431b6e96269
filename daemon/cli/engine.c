#include "cli/engine.h"

#include <sys/resource.h>

/* Each local process takes a descriptor, as does each file that is being merged. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void engine_start(struct engine *engine, const struct settings *settings)
{
    raise_descriptor_limit();
    engine->stats = stats_new(settings);
    ingest_init(&engine->ingest, stats_pipeline(engine->stats));
}

void engine_stop(struct engine *engine)
{
    ingest_destroy(&engine->ingest);
    stats_free(engine->stats);
}
