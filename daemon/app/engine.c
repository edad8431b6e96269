#include "app/engine.h"

#include "api/routes.h"
#include "web/web.h"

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
    mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * MAPPED_BLOCK_BYTES);
}

static void resume(struct engine *engine, const struct configuration *configuration, struct checkpoint *checkpoint)
{
    json_auto_t *endings = resume_alerts(checkpoint, configuration->policy, &engine->alerts, &engine->self_watch);
    for (size_t i = 0; i < json_array_size(endings); i++)
        inbox_put(&engine->judge.notices, json_incref(json_array_get(endings, i)), SIZE_MAX);
    read_boot_id(checkpoint->stats.boot_id);
}

void engine_start(struct engine *engine, const struct configuration *configuration, struct checkpoint *checkpoint)
{
    static const struct route *const *const route_lists[] = { core_routes, view_routes, web_routes, NULL };
    raise_descriptor_limit();
    keep_freed_packets();
    judge_init(&engine->judge, configuration->policy);
    engine->judge.on_notice = engine->on_notice;
    engine->judge.context = engine->context;
    alert_list_init(&engine->alerts);
    if (checkpoint)
        resume(engine, configuration, checkpoint);
    engine->stats =
        stats_new(&configuration->settings, &engine->judge.observer, checkpoint ? &checkpoint->stats : NULL);
    ingest_init(&engine->ingest, stats_pipeline(engine->stats));
    if (checkpoint)
        ingest_resume(&engine->ingest, checkpoint->position);
    engine->api = (struct api){ .settings = &configuration->settings,
                                .stats = engine->stats,
                                .ingest = &engine->ingest,
                                .judge = &engine->judge,
                                .alerts = &engine->alerts,
                                .self_watch = &engine->self_watch,
                                .counters = &engine->counters,
                                .route_lists = route_lists,
                                .mode = "replay",
                                .started_unix_ns = clock_ns(CLOCK_REALTIME) };
}

void engine_stop(struct engine *engine)
{
    ingest_destroy(&engine->ingest);
    stats_free(engine->stats);
    judge_destroy(&engine->judge);
    alert_list_destroy(&engine->alerts);
}

void engine_take_notices(struct engine *engine)
{
    for (json_t *notice; (notice = inbox_take(&engine->judge.notices));)
        alert_list_take(&engine->alerts, notice);
}

void engine_watch_self(struct engine *engine, const char *problem, uint64_t unix_ns)
{
    AUTO_UNREF const struct policy *policy = shelf_get(&engine->judge.policy);
    AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
    self_watch_check(&engine->self_watch, policy,
                     &(struct self_facts){ monotonic_ns(), unix_ns, &status->counters, problem }, &engine->alerts);
}
