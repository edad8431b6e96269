#include "session/supervision.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "session/control.h"

#include <inttypes.h>
#include <stdarg.h>

#define ROUND_INTERVAL SECOND
#define CALM_ROUND_INTERVAL (2 * SECOND) /* a round is most of what an idle daemon costs */
#define FINISH_TIMEOUT (4 * SECOND)

void supervisor_publish(struct supervisor *supervisor)
{
    supervisor->work.progress_ns = monotonic_ns();
    pthread_mutex_lock(&supervisor->lock);
    supervisor->published = supervisor->work;
    pthread_mutex_unlock(&supervisor->lock);
}

struct supervisor_status supervisor_status(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    struct supervisor_status status = supervisor->published;
    pthread_mutex_unlock(&supervisor->lock);
    return status;
}

void supervisor_report(struct supervisor *supervisor, const struct session_report *report)
{
    pthread_mutex_lock(&supervisor->lock);
    bool is_news = report->view != supervisor->sighting.report.view;
    supervisor->sighting = (struct sighting){ *report, is_news ? monotonic_ns() : supervisor->sighting.since_ns };
    pthread_mutex_unlock(&supervisor->lock);
    if (is_news)
        doorbell_ring(&supervisor->wake);
}

struct sighting supervisor_sighting(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    struct sighting sighting = supervisor->sighting;
    pthread_mutex_unlock(&supervisor->lock);
    return sighting;
}

bool supervisor_pause(struct supervisor *supervisor, uint64_t duration_ns)
{
    supervisor_publish(supervisor);
    doorbell_arm(&supervisor->wake);
    if (!atomic_load(&supervisor->is_stopping))
        doorbell_wait(&supervisor->wake, duration_ns);
    supervisor_publish(supervisor);
    return !atomic_load(&supervisor->is_stopping);
}

bool supervisor_note_outage(struct supervisor *supervisor, enum outage_kind kind, const char *format, ...)
{
    struct supervisor_status *work = &supervisor->work;
    if (atomic_load(&supervisor->is_stopping))
        return false; /* what fails now, we are taking down ourselves */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(work->problem.text, sizeof work->problem.text, format, arguments);
    va_end(arguments);
    work->is_recording = false;
    outage_note(&work->outages, kind, "%s", work->problem.text);
    supervisor_publish(supervisor);
    return false;
}

static void run_round(struct supervisor *supervisor)
{
    /* The relay comes first, since a frozen one can block the session daemon. */
    bool has_relay = daemons_ensure_relay(supervisor);
    supervisor_publish(supervisor);
    bool has_session_daemon = daemons_ensure_session_daemon(supervisor);
    daemons_log_messages(supervisor);
    supervisor_publish(supervisor);
    if (!has_relay || !has_session_daemon || !session_repair_ensure_session(supervisor))
        return;
    supervisor->work.is_recording = true;
    *supervisor->work.problem.text = '\0';
    if (supervisor_sighting(supervisor).report.view ==
        VIEW_PRESENT) /* a new session is no cure until the relay holds on to it */
        outages_expire(&supervisor->work.outages);
}

static bool is_calm(struct supervisor *supervisor)
{
    return supervisor->work.is_recording && !outages_latest(&supervisor->work.outages) &&
           supervisor_sighting(supervisor).report.view == VIEW_PRESENT;
}

static void *keep(void *argument)
{
    struct supervisor *supervisor = argument;
    if (supervisor->settings.keeps_session)
        daemons_inherit(supervisor);
    do
        run_round(supervisor);
    while (supervisor_pause(supervisor, is_calm(supervisor) ? CALM_ROUND_INTERVAL : ROUND_INTERVAL));

    if (!supervisor->settings.keeps_session && !session_repair_remove_session(supervisor))
        log_warning("LTTng does not answer, so the session %s may be left behind", supervisor->work.session_name);
    atomic_store(&supervisor->is_finished, true);
    doorbell_ring(&supervisor->has_finished);

    /* Our children end with this thread, and should end in order. */
    for (doorbell_arm(&supervisor->wake); !atomic_load(&supervisor->may_end); doorbell_arm(&supervisor->wake))
        doorbell_wait(&supervisor->wake, WAIT_FOREVER);
    return NULL;
}

struct supervisor *supervisor_start(const struct settings *settings, const char *session_name)
{
    struct supervisor *supervisor = must_zalloc(sizeof *supervisor);
    supervisor->settings = *settings;
    supervisor->claim_fd = -1;
    supervisor->private_folder = must_format("%s/.clrwatch-relay-%" PRIu64, control_home(), settings->live_port);
    supervisor->work.profile = settings->profile;
    FORMAT(supervisor->work.session_name, "%s", session_name);
    pthread_mutex_init(&supervisor->lock, NULL);
    pthread_mutex_init(&supervisor->children_lock, NULL);
    doorbell_init(&supervisor->wake);
    doorbell_init(&supervisor->has_finished);
    supervisor_publish(supervisor);
    supervisor->thread = thread_start("supervisor", keep, supervisor);
    return supervisor;
}

static bool await_finish(struct supervisor *supervisor)
{
    uint64_t deadline_ns = monotonic_ns() + FINISH_TIMEOUT;
    for (;;) {
        doorbell_arm(&supervisor->has_finished);
        uint64_t left_ns = minus_or_zero(deadline_ns, monotonic_ns());
        if (atomic_load(&supervisor->is_finished) || !left_ns)
            return atomic_load(&supervisor->is_finished);
        doorbell_wait(&supervisor->has_finished, left_ns);
    }
}

void supervisor_stop(struct supervisor *supervisor)
{
    atomic_store(&supervisor->is_stopping, true);
    doorbell_ring(&supervisor->wake);
    bool has_finished = await_finish(supervisor);
    if (!has_finished)
        log_warning("LTTng does not answer; stopping without waiting for it");
    daemons_leave(supervisor);

    if (!has_finished) {
        pthread_detach(supervisor->thread); /* it is stuck in the library, and keeps its memory until we exit */
        return;
    }
    atomic_store(&supervisor->may_end, true);
    doorbell_ring(&supervisor->wake);
    pthread_join(supervisor->thread, NULL);
    doorbell_destroy(&supervisor->wake);
    doorbell_destroy(&supervisor->has_finished);
    close_at(&supervisor->claim_fd);
    free(supervisor->private_folder);
    free(supervisor);
}
