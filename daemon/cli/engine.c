#include "cli/engine.h"

#include <malloc.h>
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

/* Packets of up to a few megabytes come and go all the time. By default each would be fresh pages from the kernel. */
static void keep_freed_packets(void)
{
    mallopt(M_MMAP_THRESHOLD, 8 * MIB);
    mallopt(M_TRIM_THRESHOLD, 16 * MIB);
}

void engine_start(struct engine *engine, const struct settings *settings)
{
    raise_descriptor_limit();
    keep_freed_packets();
    engine->stats = stats_new(settings);
    ingest_init(&engine->ingest, stats_pipeline(engine->stats));
}

void engine_stop(struct engine *engine)
{
    ingest_destroy(&engine->ingest);
    stats_free(engine->stats);
}
