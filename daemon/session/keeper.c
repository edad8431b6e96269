#include "session/upkeep.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "session/control.h"

#include <inttypes.h>
#include <stdarg.h>

#define ROUND_INTERVAL SECOND
#define CALM_ROUND_INTERVAL (2 * SECOND) /* a round is most of what an idle daemon costs */
#define FINISH_TIMEOUT (4 * SECOND)

void keeper_publish(struct keeper *keeper)
{
    keeper->work.progress_ns = monotonic_ns();
    pthread_mutex_lock(&keeper->lock);
    keeper->published = keeper->work;
    pthread_mutex_unlock(&keeper->lock);
}

struct keeper_status keeper_status(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    struct keeper_status status = keeper->published;
    pthread_mutex_unlock(&keeper->lock);
    return status;
}

void keeper_report(struct keeper *keeper, const struct session_report *report)
{
    pthread_mutex_lock(&keeper->lock);
    bool is_news = report->view != keeper->sighting.report.view;
    keeper->sighting = (struct sighting){ *report, is_news ? monotonic_ns() : keeper->sighting.since_ns };
    pthread_mutex_unlock(&keeper->lock);
    if (is_news)
        doorbell_ring(&keeper->wake);
}

struct sighting keeper_sighting(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    struct sighting sighting = keeper->sighting;
    pthread_mutex_unlock(&keeper->lock);
    return sighting;
}

bool keeper_pause(struct keeper *keeper, uint64_t duration_ns)
{
    keeper_publish(keeper);
    doorbell_arm(&keeper->wake);
    if (!atomic_load(&keeper->is_stopping))
        doorbell_wait(&keeper->wake, duration_ns);
    keeper_publish(keeper);
    return !atomic_load(&keeper->is_stopping);
}

bool keeper_suffer(struct keeper *keeper, enum outage_kind kind, const char *format, ...)
{
    struct keeper_status *work = &keeper->work;
    if (atomic_load(&keeper->is_stopping))
        return false; /* what fails now, we are taking down ourselves */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(work->problem.text, sizeof work->problem.text, format, arguments);
    va_end(arguments);
    work->is_recording = false;
    outage_note(&work->outages, kind, "%s", work->problem.text);
    keeper_publish(keeper);
    return false;
}

static void run_round(struct keeper *keeper)
{
    /* The relay comes first, since a frozen one can block the session daemon. */
    bool has_relay = daemons_ensure_relay(keeper);
    keeper_publish(keeper);
    bool has_session_daemon = daemons_ensure_session_daemon(keeper);
    daemons_log_messages(keeper);
    keeper_publish(keeper);
    if (!has_relay || !has_session_daemon || !upkeep_ensure_session(keeper))
        return;
    keeper->work.is_recording = true;
    *keeper->work.problem.text = '\0';
    if (keeper_sighting(keeper).report.view ==
        VIEW_PRESENT) /* a new session is no cure until the relay holds on to it */
        outages_expire(&keeper->work.outages);
}

static bool is_calm(struct keeper *keeper)
{
    return keeper->work.is_recording && !outages_latest(&keeper->work.outages) &&
           keeper_sighting(keeper).report.view == VIEW_PRESENT;
}

static void *keep(void *argument)
{
    struct keeper *keeper = argument;
    if (keeper->settings.keeps_session)
        daemons_inherit(keeper);
    do
        run_round(keeper);
    while (keeper_pause(keeper, is_calm(keeper) ? CALM_ROUND_INTERVAL : ROUND_INTERVAL));

    if (!keeper->settings.keeps_session && !upkeep_remove_session(keeper))
        log_warning("LTTng does not answer, so the session %s may be left behind", keeper->work.session_name);
    atomic_store(&keeper->is_finished, true);
    doorbell_ring(&keeper->has_finished);

    /* Our children end with this thread, and should end in order. */
    for (doorbell_arm(&keeper->wake); !atomic_load(&keeper->may_end); doorbell_arm(&keeper->wake))
        doorbell_wait(&keeper->wake, WAIT_FOREVER);
    return NULL;
}

struct keeper *keeper_start(const struct settings *settings, const char *session_name)
{
    struct keeper *keeper = must_zalloc(sizeof *keeper);
    keeper->settings = *settings;
    keeper->claim_fd = -1;
    keeper->private_folder = must_format("%s/.clrwatch-relay-%" PRIu64, control_home(), settings->live_port);
    keeper->work.profile = settings->profile;
    FORMAT(keeper->work.session_name, "%s", session_name);
    pthread_mutex_init(&keeper->lock, NULL);
    pthread_mutex_init(&keeper->children_lock, NULL);
    doorbell_init(&keeper->wake);
    doorbell_init(&keeper->has_finished);
    keeper_publish(keeper);
    keeper->thread = thread_start("keeper", keep, keeper);
    return keeper;
}

static bool await_finish(struct keeper *keeper)
{
    uint64_t deadline_ns = monotonic_ns() + FINISH_TIMEOUT;
    for (;;) {
        doorbell_arm(&keeper->has_finished);
        uint64_t left_ns = minus_or_zero(deadline_ns, monotonic_ns());
        if (atomic_load(&keeper->is_finished) || !left_ns)
            return atomic_load(&keeper->is_finished);
        doorbell_wait(&keeper->has_finished, left_ns);
    }
}

void keeper_stop(struct keeper *keeper)
{
    atomic_store(&keeper->is_stopping, true);
    doorbell_ring(&keeper->wake);
    bool has_finished = await_finish(keeper);
    if (!has_finished)
        log_warning("LTTng does not answer; stopping without waiting for it");
    daemons_leave(keeper);

    if (!has_finished) {
        pthread_detach(keeper->thread); /* it is stuck in the library, and keeps its memory until we exit */
        return;
    }
    atomic_store(&keeper->may_end, true);
    doorbell_ring(&keeper->wake);
    pthread_join(keeper->thread, NULL);
    doorbell_destroy(&keeper->wake);
    doorbell_destroy(&keeper->has_finished);
    close_at(&keeper->claim_fd);
    free(keeper->private_folder);
    free(keeper);
}
