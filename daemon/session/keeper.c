#include "session/keeper.h"

#include "common/clock.h"
#include "common/doorbell.h"
#include "common/log.h"
#include "common/text.h"
#include "common/thread.h"
#include "session/child.h"
#include "session/control.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <pwd.h>
#include <semaphore.h>

#define CHECK_INTERVAL (2 * SECOND)
#define START_TIMEOUT (15 * SECOND)
#define START_POLL (20 * MILLISECOND)
#define DESTROY_TIMEOUT (4 * SECOND)
#define CHILD_GRACE (2 * SECOND)

struct keeper {
    struct settings settings;
    char *relay_folder;
    pthread_t thread;
    struct doorbell stop;
    atomic_bool is_stopping;
    sem_t session_is_gone, children_are_gone;

    struct keeper_status work; /* the thread's own copy */
    bool is_configured;

    pthread_mutex_t lock; /* for the rest; never held across a call to LTTng */
    struct keeper_status published;
    pid_t session_daemon, relay; /* 0 unless we started it */
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_relay_files(const struct keeper *keeper)
{
    nftw(keeper->relay_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* False once we are to stop. */
static bool pause_for(struct keeper *keeper, uint64_t duration_ns)
{
    doorbell_arm(&keeper->stop);
    if (!atomic_load(&keeper->is_stopping))
        doorbell_wait(&keeper->stop, duration_ns);
    return !atomic_load(&keeper->is_stopping);
}

/* True if a daemon that we started has ended since the last call. */
static bool has_ended(struct keeper *keeper, pid_t *pid)
{
    pthread_mutex_lock(&keeper->lock);
    bool ended = *pid && child_has_ended(*pid);
    if (ended)
        *pid = 0;
    pthread_mutex_unlock(&keeper->lock);
    return ended;
}

static bool start_daemon(struct keeper *keeper, pid_t *pid, char *const *arguments,
                         bool (*answers)(const struct keeper *keeper), struct error *error)
{
    pthread_mutex_lock(&keeper->lock);
    if (!*pid && !atomic_load(&keeper->is_stopping))
        *pid = child_start(arguments, error);
    pid_t started = *pid;
    pthread_mutex_unlock(&keeper->lock);
    if (!started)
        return false;

    for (uint64_t deadline_ns = monotonic_ns() + START_TIMEOUT; !answers(keeper);) {
        if (has_ended(keeper, pid))
            return fail(error, "%s ended as soon as it started; its own message is in the log", arguments[0]);
        if (monotonic_ns() > deadline_ns || !pause_for(keeper, START_POLL))
            return fail(error, "%s does not answer", arguments[0]);
    }
    log_info("started %s (pid %d)", arguments[0], started);
    return true;
}

static bool session_daemon_answers(const struct keeper *keeper)
{
    (void)keeper;
    return control_daemon_is_alive();
}

static bool relay_answers(const struct keeper *keeper)
{
    struct endpoint live = { "127.0.0.1", (uint16_t)keeper->settings.live_port };
    AUTO_CLOSE int fd = endpoint_connect(&live, SECOND, &(struct error){ 0 });
    return fd >= 0;
}

static bool ensure_session_daemon(struct keeper *keeper, struct error *error)
{
    struct keeper_status *work = &keeper->work;
    if (has_ended(keeper, &keeper->session_daemon) || !control_daemon_is_alive())
        work->session_daemon = work->session = PROVENANCE_NONE;
    if (work->session_daemon)
        return true;

    bool is_running = control_daemon_is_alive();
    char *const arguments[] = { "lttng-sessiond", "--no-kernel", NULL };
    if (!is_running && !start_daemon(keeper, &keeper->session_daemon, arguments, session_daemon_answers, error))
        return false;
    work->session_daemon = is_running ? PROVENANCE_FOUND : PROVENANCE_OURS;
    work->sees_all_users = control_sees_all_users();
    if (!work->sees_all_users)
        log_info("this user's own session daemon sees only this user's processes");
    return true;
}

static bool start_relay(struct keeper *keeper, struct error *error)
{
    const struct settings *settings = &keeper->settings;
    AUTO_FREE char *control = must_format("--control-port=tcp://127.0.0.1:%" PRIu64, settings->control_port);
    AUTO_FREE char *data = must_format("--data-port=tcp://127.0.0.1:%" PRIu64, settings->data_port);
    AUTO_FREE char *live = must_format("--live-port=tcp://127.0.0.1:%" PRIu64, settings->live_port);
    AUTO_FREE char *output = must_format("--output=%s", keeper->relay_folder);
    remove_relay_files(keeper); /* of a run that was killed */
    return start_daemon(keeper, &keeper->relay, (char *const[]){ "lttng-relayd", control, data, live, output, NULL },
                        relay_answers, error);
}

static bool ensure_relay(struct keeper *keeper, struct error *error)
{
    struct keeper_status *work = &keeper->work;
    if (has_ended(keeper, &keeper->relay)) {
        /* A session never connects to a relay a second time. */
        log_warning("lttng-relayd has ended; starting it and the session again");
        if (work->session == PROVENANCE_OURS)
            control_destroy(work->session_name);
        work->relay = work->session = PROVENANCE_NONE;
    }
    if (work->relay == PROVENANCE_OURS || (work->relay && keeper->is_configured && work->session))
        return true;
    bool is_running = relay_answers(keeper);
    work->relay = is_running ? PROVENANCE_FOUND : start_relay(keeper, error) ? PROVENANCE_OURS : PROVENANCE_NONE;
    return work->relay;
}

static bool ensure_session(struct keeper *keeper, struct error *error)
{
    struct keeper_status *work = &keeper->work;
    enum session_finding finding = control_find(work->session_name, &keeper->settings, error);
    if (finding == SESSION_UNUSABLE)
        return false;
    if (finding == SESSION_ABSENT || !work->session) {
        keeper->is_configured = false;
        work->session = PROVENANCE_NONE;
        if (finding == SESSION_ABSENT && !control_create(work->session_name, &keeper->settings, error))
            return false;
        work->session = finding == SESSION_ABSENT ? PROVENANCE_OURS : PROVENANCE_FOUND;
    }
    if (keeper->is_configured)
        return true;

    keeper->is_configured = control_configure(work->session_name, &keeper->settings, error);
    if (keeper->is_configured)
        log_info("%s the live session %s, with the profile %s",
                 work->session == PROVENANCE_OURS ? "created" : "adopted", work->session_name,
                 profile_name(work->profile));
    return keeper->is_configured;
}

static void *keep(void *argument)
{
    struct keeper *keeper = argument;
    struct keeper_status *work = &keeper->work;
    do {
        struct error problem = { "" };
        if (ensure_session_daemon(keeper, &problem) && ensure_relay(keeper, &problem) &&
            ensure_session(keeper, &problem))
            *problem.text = '\0';
        else if (!text_equal(problem.text, work->problem.text) && !atomic_load(&keeper->is_stopping))
            log_error("%s", problem.text);
        work->problem = problem;
        pthread_mutex_lock(&keeper->lock);
        keeper->published = *work;
        pthread_mutex_unlock(&keeper->lock);
    } while (pause_for(keeper, CHECK_INTERVAL));

    if (work->session == PROVENANCE_OURS)
        control_destroy(work->session_name);
    sem_post(&keeper->session_is_gone);
    sem_wait(&keeper->children_are_gone); /* they end with this thread, and should end in order */
    return NULL;
}

static char *relay_folder(const struct settings *settings)
{
    const struct passwd *user = getpwuid(geteuid());
    const char *home = getenv("LTTNG_HOME") ?: getenv("HOME") ?: user ? user->pw_dir : "";
    return must_format("%s/.clrwatch-relay-%" PRIu64, home, settings->live_port);
}

struct keeper *keeper_start(const struct settings *settings, const char *session_name)
{
    struct keeper *keeper = must_zalloc(sizeof *keeper);
    keeper->settings = *settings;
    keeper->relay_folder = relay_folder(settings);
    keeper->work.profile = settings->profile;
    FORMAT(keeper->work.session_name, "%s", session_name);
    keeper->published = keeper->work;
    pthread_mutex_init(&keeper->lock, NULL);
    sem_init(&keeper->session_is_gone, 0, 0);
    sem_init(&keeper->children_are_gone, 0, 0);
    doorbell_init(&keeper->stop);
    keeper->thread = thread_start("keeper", keep, keeper);
    return keeper;
}

struct keeper_status keeper_status(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    struct keeper_status status = keeper->published;
    pthread_mutex_unlock(&keeper->lock);
    return status;
}

static bool await_session_gone(struct keeper *keeper)
{
    struct timespec deadline = to_timespec(clock_ns(CLOCK_REALTIME) + DESTROY_TIMEOUT);
    int result;
    while ((result = sem_timedwait(&keeper->session_is_gone, &deadline)) < 0 && errno == EINTR)
        continue;
    return result == 0;
}

void keeper_stop(struct keeper *keeper)
{
    atomic_store(&keeper->is_stopping, true);
    doorbell_ring(&keeper->stop);
    bool has_finished = await_session_gone(keeper);
    if (!has_finished)
        log_warning("LTTng does not answer; stopping without waiting for it");

    pthread_mutex_lock(&keeper->lock);
    child_stop(keeper->session_daemon, CHILD_GRACE);
    child_stop(keeper->relay, CHILD_GRACE);
    if (keeper->relay)
        remove_relay_files(keeper);
    keeper->session_daemon = keeper->relay = 0;
    pthread_mutex_unlock(&keeper->lock);

    if (!has_finished) {
        pthread_detach(keeper->thread); /* it is stuck in the library, and keeps its memory until we exit */
        return;
    }
    sem_post(&keeper->children_are_gone);
    pthread_join(keeper->thread, NULL);
    doorbell_destroy(&keeper->stop);
    free(keeper->relay_folder);
    free(keeper);
}
