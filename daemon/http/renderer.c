#include "http/renderer.h"

#include "common/json.h"
#include "common/thread.h"

#define MEMORY_STEP MIB /* the first is granted without asking */

/* The render thread's from its start until it is done, and otherwise the main thread's. */
struct job {
    void *work; /* owned; the responder's job, or NULL if an answer is only to be compressed */
    size_t answer_bytes;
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
    const struct responder *responder;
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

static void claim(void *context, size_t bytes)
{
    struct job *job = context;
    job->claimed_bytes = bytes;
    wait_for_memory(job);
}

static void on_gzip_growth(void *context, size_t gzipped_size)
{
    struct job *job = context;
    claim(job, job->answer_bytes + gzipped_size);
}

static void do_job(struct job *job)
{
    if (!job->prepared) {
        job->trees = (struct json_meter){ .on_growth = wait_for_memory, .context = job };
        json_set_meter(&job->trees);
        struct answer answer = job->renderer->responder->run_job(job->work, claim, job);
        json_set_meter(NULL);
        job->answer_bytes = answer.size;
        claim(job, job->answer_bytes);
        job->prepared = prepared_answer_new(&answer);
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

struct renderer *renderer_new(struct ev_loop *loop, ev_async *wake, const struct responder *responder)
{
    struct renderer *renderer = must_zalloc(sizeof *renderer);
    *renderer = (struct renderer){ .loop = loop,
                                   .wake = wake,
                                   .responder = responder,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_changed = PTHREAD_COND_INITIALIZER };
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
    job->work = renderer->responder->new_job(request);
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
    if (job->work)
        renderer->responder->free_job(job->work);
    return job->prepared;
}
