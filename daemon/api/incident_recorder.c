#include "api/incident_recorder.h"

#include "api/api_copy.h"
#include "api/incident_evidence.h"
#include "common/doorbell.h"
#include "common/inbox.h"
#include "common/log.h"
#include "common/thread.h"

#define ROUND_S 60.0      /* between updates of the incidents that fire */
#define SECOND_LOOK_S 5.0 /* an exit's status can come a few seconds after the exit */
#define REST_PER_WORK 200 /* so that rounds never take more than half a percent of a core */
#define MAX_WAITING 16384
#define LONGEST_STOP (3 * SECOND)

struct incident_recorder {
    /* The main thread's. */
    struct ev_loop *loop;
    const struct api *api;
    ev_timer round, second_look;
    struct alerts just_exited, exited; /* each alert is looked at again as it leaves either */

    /* Shared. */
    struct incident_store *store;
    struct shelf api_copy;
    struct inbox changes, updates; /* of alerts; changes go first */
    atomic_size_t updates_left;
    _Atomic uint64_t stop_by_ns; /* 0 until it is to stop */
    struct doorbell bell;

    /* The thread's. */
    pthread_t thread;
    struct alerts inherited; /* from the checkpoint */
};

static void record(struct incident_recorder *recorder, const struct alert *alert)
{
    AUTO_UNREF const struct api_copy *copy = shelf_get(&recorder->api_copy);
    CLEANUP(incident_clear) struct incident incident = { 0 };
    struct error error;
    enum incident_outcome outcome = incident_store_get(recorder->store, alert->id, &incident, &error);
    if (outcome == INCIDENT_DAMAGED)
        log_warning("%s; it is begun again", error.text);
    if (outcome == INCIDENT_UNAVAILABLE)
        log_warning("%s; it stays as it is", error.text);
    else if (incident_gather(&incident, &copy->api, alert))
        incident_store_put(recorder->store, &incident, clock_ns(CLOCK_REALTIME));
}

static const struct alert *find_alert(const struct alerts *alerts, const char *id)
{
    for (size_t i = 0; i < alerts->count; i++)
        if (text_equal(alerts->items[i]->id, id))
            return alerts->items[i];
    return NULL;
}

static void interrupt(struct incident_store *store, const char *id)
{
    CLEANUP(incident_clear) struct incident incident = { 0 };
    if (incident_store_get(store, id, &incident, &(struct error){ "" }) != INCIDENT_FOUND)
        return;
    incident_interrupt(&incident);
    incident_store_put(store, &incident, clock_ns(CLOCK_REALTIME));
}

/* A crash can leave an incident firing whose alert the checkpoint has as resolved, or does not have. */
static void settle_inherited(struct incident_recorder *recorder)
{
    CLEANUP(incident_entries_clear) struct incident_entries entries = { 0 };
    incident_store_list(recorder->store, &entries, &(struct error){ "" });
    for (size_t i = 0; i < entries.count; i++) {
        if (!entries.items[i]->is_firing)
            continue;
        const struct alert *alert = find_alert(&recorder->inherited, entries.items[i]->id);
        if (!alert || alert->state == ALERT_PENDING)
            interrupt(recorder->store, entries.items[i]->id);
        else if (alert->state == ALERT_RESOLVED)
            record(recorder, alert);
    }
    alerts_clear(&recorder->inherited);
}

static bool record_next(struct incident_recorder *recorder, struct inbox *inbox)
{
    AUTO_UNREF const struct alert *alert = inbox_take(inbox);
    if (alert)
        record(recorder, alert);
    return alert;
}

/* Returns when the next update may be made, or 0 if none was waiting. */
static uint64_t update_next(struct incident_recorder *recorder)
{
    uint64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!record_next(recorder, &recorder->updates))
        return 0;
    recorder->updates_left--;
    return monotonic_ns() + REST_PER_WORK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
}

static void *run(void *argument)
{
    struct incident_recorder *recorder = argument;
    incident_store_load(recorder->store, clock_ns(CLOCK_REALTIME));
    settle_inherited(recorder);
    for (uint64_t update_ns = 0, tidy_ns = 0; doorbell_arm(&recorder->bell), !recorder->stop_by_ns;) {
        if (record_next(recorder, &recorder->changes))
            continue;
        if (monotonic_ns() >= update_ns)
            update_ns = update_next(recorder);
        if (monotonic_ns() >= tidy_ns) {
            incident_store_tidy(recorder->store, clock_ns(CLOCK_REALTIME));
            tidy_ns = monotonic_ns() + MINUTE;
        }
        doorbell_wait(&recorder->bell, minus_or_zero(MIN(update_ns ?: tidy_ns, tidy_ns), monotonic_ns()));
    }
    while (monotonic_ns() < recorder->stop_by_ns && record_next(recorder, &recorder->changes))
        continue;
    incident_store_tidy(recorder->store, clock_ns(CLOCK_REALTIME));
    return NULL;
}

static void share_api(struct incident_recorder *recorder)
{
    struct api_copy *copy = shared_new(sizeof *copy, NULL);
    api_copy_from(copy, recorder->api);
    shelf_put(&recorder->api_copy, copy);
}

static bool hand_over(struct incident_recorder *recorder, struct inbox *inbox, const struct alert *alert)
{
    struct alert *copy = alert_copy(alert);
    if (!inbox_put(inbox, copy, MAX_WAITING)) {
        shared_unref(copy);
        recorder->api->counters->incident_updates_dropped++;
        return false;
    }
    doorbell_ring(&recorder->bell);
    return true;
}

void incident_recorder_note(struct incident_recorder *recorder, const struct alert *alert)
{
    share_api(recorder);
    if (!hand_over(recorder, &recorder->changes, alert) || alert->state != ALERT_RESOLVED ||
        alert->resolution != RESOLUTION_PROCESS_EXITED)
        return;
    alerts_append(&recorder->just_exited, shared_ref(alert));
    ev_timer_start(recorder->loop, &recorder->second_look);
}

static void on_second_look(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    struct incident_recorder *recorder = watcher->data;
    for (size_t i = 0; i < recorder->exited.count; i++)
        hand_over(recorder, &recorder->changes, recorder->exited.items[i]);
    for (size_t i = 0; i < recorder->just_exited.count; i++)
        hand_over(recorder, &recorder->changes, recorder->just_exited.items[i]);
    alerts_clear(&recorder->exited);
    recorder->exited = recorder->just_exited;
    recorder->just_exited = (struct alerts){ 0 };
    if (!recorder->exited.count)
        ev_timer_stop(loop, watcher);
}

static void on_round(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)events;
    struct incident_recorder *recorder = watcher->data;
    if (recorder->updates_left)
        return;
    CLEANUP(alerts_clear) struct alerts current = alert_list_current(recorder->api->alerts);
    share_api(recorder);
    for (size_t i = 0; i < current.count; i++)
        if (current.items[i]->state == ALERT_FIRING)
            recorder->updates_left += hand_over(recorder, &recorder->updates, current.items[i]);
}

static void take_up_alerts(struct incident_recorder *recorder)
{
    CLEANUP(alerts_clear) struct alerts all = alert_list_all(recorder->api->alerts);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->state == ALERT_FIRING) {
            alert_list_link_incident(recorder->api->alerts, all.items[i]);
            hand_over(recorder, &recorder->changes, all.items[i]);
        }
    recorder->inherited = alerts_copy(&all);
}

struct incident_recorder *incident_recorder_start(struct ev_loop *loop, const struct api *api)
{
    struct incident_recorder *recorder = must_zalloc(sizeof *recorder);
    *recorder = (struct incident_recorder){ .loop = loop,
                                            .api = api,
                                            .store = api->incidents,
                                            .api_copy = SHELF_EMPTY,
                                            .changes = INBOX_EMPTY,
                                            .updates = INBOX_EMPTY };
    doorbell_init(&recorder->bell);
    share_api(recorder);
    take_up_alerts(recorder);
    ev_timer_init(&recorder->round, on_round, ROUND_S, ROUND_S);
    ev_timer_init(&recorder->second_look, on_second_look, SECOND_LOOK_S, SECOND_LOOK_S);
    recorder->round.data = recorder->second_look.data = recorder;
    ev_timer_start(loop, &recorder->round);
    recorder->thread = thread_start("incidents", run, recorder);
    return recorder;
}

static void empty_inbox(struct inbox *inbox)
{
    for (const struct alert *alert; (alert = inbox_take(inbox));)
        shared_unref(alert);
}

void incident_recorder_stop(struct incident_recorder *recorder)
{
    ev_timer_stop(recorder->loop, &recorder->round);
    ev_timer_stop(recorder->loop, &recorder->second_look);
    recorder->stop_by_ns = monotonic_ns() + LONGEST_STOP;
    doorbell_ring(&recorder->bell);
    pthread_join(recorder->thread, NULL);

    empty_inbox(&recorder->changes);
    empty_inbox(&recorder->updates);
    alerts_clear(&recorder->just_exited);
    alerts_clear(&recorder->exited);
    shelf_put(&recorder->api_copy, NULL);
    doorbell_destroy(&recorder->bell);
    free(recorder);
}
