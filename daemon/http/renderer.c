#include "http/renderer.h"

#include "api/routes.h"
#include "common/thread.h"

#define MEMORY_STEP MIB /* the first is granted without asking */

/* What the main thread changes, as it was when the work began. */
struct api_copy {
    struct api api;
    struct settings settings;
    struct alert_list alerts;
    struct self_watch self_watch;
    struct checkpoint_writer_status checkpoints;
    struct daemon_counters counters;
};

/* The render thread's from its start until it is done, and otherwise the main thread's. */
struct job {
    struct request request; /* first, so that it leads back here; owns its texts and its input */
    struct api_copy copy;
    struct renderer *renderer;
    bool wants_gzip;
    struct prepared_answer *prepared; /* owned; given at the start if it is only to be compressed */
    struct buffer gzipped;
    size_t claimed_bytes, allowed_bytes;
    struct json_meter trees;
};

struct renderer {
    struct ev_loop *loop;
    ev_async *wake;
    pthread_t thread;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t has_changed;
    enum { IDLE, WORKING, DONE, STOPPING } state;
    struct job *job; /* owned */
    size_t wanted_bytes, granted_bytes;
};

static void wait_for_memory(void *context)
{
    struct job *job = context;
    struct renderer *renderer = job->renderer;
    size_t bytes = job->claimed_bytes + job->trees.bytes;
    if (bytes <= job->allowed_bytes)
        return;
    job->allowed_bytes = bytes + MEMORY_STEP;
    pthread_mutex_lock(&renderer->lock);
    renderer->wanted_bytes = job->allowed_bytes;
    ev_async_send(renderer->loop, renderer->wake);
    while (renderer->granted_bytes < renderer->wanted_bytes)
        pthread_cond_wait(&renderer->has_changed, &renderer->lock);
    pthread_mutex_unlock(&renderer->lock);
}

static void claim(struct request *request, size_t bytes)
{
    struct job *job = (struct job *)request;
    job->claimed_bytes = bytes;
    wait_for_memory(job);
}

static void run_handler(struct request *request)
{
    if (!route_has_process(request->route) || request->route->start) {
        request->route->handle(request);
        return;
    }
    CLEANUP(roster_clear) struct roster roster = stats_roster(request->api->stats);
    request_handle_process(request, roster_find(&roster, request->path_word));
}

static void on_gzip_growth(void *context, size_t gzipped_size)
{
    struct job *job = context;
    claim(&job->request, job->request.answer.size + gzipped_size);
}

static void do_job(struct job *job)
{
    if (!job->prepared) {
        job->trees = (struct json_meter){ .on_growth = wait_for_memory, .context = job };
        json_set_meter(&job->trees);
        run_handler(&job->request);
        json_set_meter(NULL);
        claim(&job->request, job->request.answer.size);
        job->prepared = prepared_answer_new(&job->request.answer);
    }
    if (job->wants_gzip && prepared_answer_lacks_gzip(job->prepared))
        job->gzipped = prepared_answer_gzip(job->prepared, on_gzip_growth, job);
}

static void *run(void *argument)
{
    struct renderer *renderer = argument;
    pthread_mutex_lock(&renderer->lock);
    while (renderer->state != STOPPING) {
        if (renderer->state != WORKING) {
            pthread_cond_wait(&renderer->has_changed, &renderer->lock);
            continue;
        }
        struct job *job = renderer->job;
        pthread_mutex_unlock(&renderer->lock);
        do_job(job);
        pthread_mutex_lock(&renderer->lock);
        renderer->state = DONE;
        ev_async_send(renderer->loop, renderer->wake);
    }
    pthread_mutex_unlock(&renderer->lock);
    return NULL;
}

struct renderer *renderer_new(struct ev_loop *loop, ev_async *wake)
{
    struct renderer *renderer = must_zalloc(sizeof *renderer);
    *renderer = (struct renderer){
        .loop = loop, .wake = wake, .lock = PTHREAD_MUTEX_INITIALIZER, .has_changed = PTHREAD_COND_INITIALIZER
    };
    renderer->thread = thread_start("render", run, renderer);
    return renderer;
}

void renderer_free(struct renderer *renderer)
{
    pthread_mutex_lock(&renderer->lock);
    renderer->state = STOPPING;
    pthread_cond_signal(&renderer->has_changed);
    pthread_mutex_unlock(&renderer->lock);
    pthread_join(renderer->thread, NULL);
    free(renderer);
}

/* What cannot be copied is left out, so that a handler that needs it fails at once and not in a rare race. */
static const struct api *copy_api(struct api_copy *copy, const struct api *api)
{
    copy->api = *api;
    copy->settings = *api->settings;
    copy->api.settings = &copy->settings;
    copy->alerts = *api->alerts;
    copy->alerts.current = copy->alerts.resolved = NULL;
    copy->api.alerts = &copy->alerts;
    copy->self_watch = *api->self_watch;
    copy->api.self_watch = &copy->self_watch;
    copy->counters = *api->counters;
    copy->api.counters = &copy->counters;
    if (api->checkpoints) {
        copy->checkpoints = *api->checkpoints;
        copy->api.checkpoints = &copy->checkpoints;
    }
    copy->api.notifiers = NULL;
    copy->api.capturer = NULL;
    return &copy->api;
}

static void begin(struct renderer *renderer, struct job *job)
{
    job->renderer = renderer;
    job->allowed_bytes = MEMORY_STEP;
    pthread_mutex_lock(&renderer->lock);
    renderer->job = job;
    renderer->state = WORKING;
    pthread_cond_signal(&renderer->has_changed);
    pthread_mutex_unlock(&renderer->lock);
}

void renderer_render(struct renderer *renderer, const struct request *request, bool wants_gzip)
{
    struct job *job = must_zalloc(sizeof *job);
    job->wants_gzip = wants_gzip;
    job->request = *request;
    job->request.api = copy_api(&job->copy, request->api);
    job->request.input = request->route->gather ? request->route->gather(request) : json_incref(request->input);
    job->request.resume = NULL;
    job->request.claim = claim;
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        if (request->arguments[i].text)
            job->request.arguments[i].text = must_strdup(request->arguments[i].text);
    begin(renderer, job);
}

void renderer_compress(struct renderer *renderer, struct prepared_answer *prepared)
{
    struct job *job = must_zalloc(sizeof *job);
    job->wants_gzip = true;
    job->prepared = shared_ref(prepared);
    begin(renderer, job);
}

size_t renderer_wanted_bytes(struct renderer *renderer)
{
    pthread_mutex_lock(&renderer->lock);
    size_t bytes = renderer->wanted_bytes;
    pthread_mutex_unlock(&renderer->lock);
    return bytes;
}

void renderer_grant(struct renderer *renderer, size_t bytes)
{
    pthread_mutex_lock(&renderer->lock);
    if (bytes > renderer->granted_bytes) {
        renderer->granted_bytes = bytes;
        pthread_cond_signal(&renderer->has_changed);
    }
    pthread_mutex_unlock(&renderer->lock);
}

struct prepared_answer *renderer_take(struct renderer *renderer)
{
    pthread_mutex_lock(&renderer->lock);
    AUTO_FREE struct job *job = renderer->state == DONE ? renderer->job : NULL;
    if (job) {
        renderer->state = IDLE;
        renderer->job = NULL;
        renderer->wanted_bytes = renderer->granted_bytes = 0;
    }
    pthread_mutex_unlock(&renderer->lock);
    if (!job)
        return NULL;
    if (job->gzipped.size)
        job->prepared->gzipped = job->gzipped;
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        free((char *)job->request.arguments[i].text);
    json_decref(job->request.input);
    return job->prepared;
}
