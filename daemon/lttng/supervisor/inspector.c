#include "lttng/supervisor/inspector.h"

#include "common/clock.h"
#include "common/doorbell.h"
#include "common/shared.h"
#include "common/text.h"
#include "common/thread.h"
#include "lttng/supervisor/control.h"

#include <fnmatch.h>
#include <lttng/lttng.h>

#define ROUND_INTERVAL (3 * SECOND)

struct inspected_session {
    char name[256];
    uint64_t created;
    uint64_t whole_ns; /* when it last had nothing switched off; 0 if never */
    struct inspection inspection;
};

/* A shared block. */
struct round {
    struct inspected_session *sessions; /* owned */
    size_t count;
};

struct inspector {
    char *session_pattern;
    pthread_t thread;
    struct doorbell wake;
    atomic_bool is_stopping;
    struct shelf latest;
};

static void release_round(void *block)
{
    free(((struct round *)block)->sessions);
}

static const struct inspected_session *find(const struct round *round, const char *name)
{
    for (size_t i = 0; round && i < round->count; i++)
        if (text_equal(round->sessions[i].name, name))
            return &round->sessions[i];
    return NULL;
}

static void inspect(struct inspected_session *session)
{
    struct inspection *inspection = &session->inspection;
    struct rule_findings findings;
    uint64_t asked_ns = monotonic_ns();
    if (!event_rules_inspect(session->name, &findings, &(struct control_error){ 0 }))
        return;
    if (*findings.switched_off || *inspection->findings.switched_off) {
        inspection->off_since_ns = session->whole_ns;
        inspection->off_until_ns = monotonic_ns();
    }
    if (!*findings.switched_off)
        session->whole_ns = asked_ns;
    inspection->findings = findings;
}

static void run_round(struct inspector *inspector)
{
    /* A frozen consumer would block the session daemon in our call, and with it every application that starts. */
    if (control_probe_daemon() == PROBE_SILENT || control_probe_consumer() == PROBE_SILENT)
        return;
    AUTO_UNREF const struct round *before = shelf_get(&inspector->latest);
    struct round *round = shared_new(sizeof *round, release_round);
    AUTO_FREE struct lttng_session *listed = NULL;
    int count = lttng_list_sessions(&listed);
    for (int i = 0; i < count; i++) {
        if (!listed[i].live_timer_interval || fnmatch(inspector->session_pattern, listed[i].name, 0) != 0)
            continue;
        struct inspected_session session = { 0 };
        FORMAT(session.name, "%s", listed[i].name);
        lttng_session_get_creation_time(&listed[i], &session.created);
        const struct inspected_session *known = find(before, session.name);
        if (known && known->created == session.created)
            session = *known;
        inspect(&session);
        APPEND(round->sessions, round->count, session);
    }
    shelf_put(&inspector->latest, round);
}

static void *run(void *argument)
{
    struct inspector *inspector = argument;
    for (;;) {
        run_round(inspector);
        doorbell_arm(&inspector->wake);
        if (!atomic_load(&inspector->is_stopping))
            doorbell_wait(&inspector->wake, ROUND_INTERVAL);
        if (atomic_load(&inspector->is_stopping))
            return NULL;
    }
}

struct inspector *inspector_start(const char *session_pattern)
{
    struct inspector *inspector = must_zalloc(sizeof *inspector);
    inspector->session_pattern = must_strdup(session_pattern);
    inspector->latest = SHELF_EMPTY;
    doorbell_init(&inspector->wake);
    inspector->thread = thread_start("inspector", run, inspector);
    return inspector;
}

struct inspection inspector_find(struct inspector *inspector, const char *session)
{
    AUTO_UNREF const struct round *round = shelf_get(&inspector->latest);
    const struct inspected_session *found = find(round, session);
    return found ? found->inspection : (struct inspection){ 0 };
}

void inspector_stop(struct inspector *inspector)
{
    atomic_store(&inspector->is_stopping, true);
    doorbell_ring(&inspector->wake);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    if (pthread_timedjoin_np(inspector->thread, NULL, &deadline) != 0) {
        pthread_detach(inspector->thread); /* it is stuck in the library, and keeps its memory until we exit */
        return;
    }
    shelf_put(&inspector->latest, NULL);
    doorbell_destroy(&inspector->wake);
    free(inspector->session_pattern);
    free(inspector);
}
