/* Creates, adopts and mends the session. One that no clrwatch has made is read and reported on, and never changed. */
#include "session/upkeep.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "session/control.h"
#include "session/relay_files.h"

#include <inttypes.h>

#define CREATE_INTERVAL (2 * SECOND)
#define VIEWER_LEAVE_TIMEOUT (1500 * MILLISECOND)
#define VIEWER_POLL (50 * MILLISECOND)
#define ABSENCE_TO_BELIEVE (500 * MILLISECOND)

static bool note_failure(struct keeper *keeper, const struct control_error *failure)
{
    if (failure->lacks_consumer)
        return daemons_replace_consumer(keeper);
    if (!control_daemon_is_alive())
        return false; /* the next round reports the cause */
    return keeper_suffer(keeper, OUTAGE_SETUP_FAILED, "%s; trying again", failure->error.text);
}

/* Whether a call that involves the consumer will come back. */
static bool consumer_answers(struct keeper *keeper)
{
    enum probe_result result = control_probe_consumer();
    keeper_publish(keeper);
    if (result == PROBE_SILENT)
        upkeep_distrust_views(keeper);
    return result != PROBE_SILENT;
}

static bool note_frozen_consumer(struct keeper *keeper)
{
    return keeper_suffer(keeper, OUTAGE_CONSUMER_FROZEN,
                         "lttng-consumerd does not answer; let it go on, or restart lttng-sessiond");
}

static bool disk_has_room(struct keeper *keeper)
{
    const char *folder = daemons_relay_folder(keeper);
    return !folder || !relay_files_lack_room(folder) ||
           keeper_suffer(keeper, OUTAGE_RELAY_DISK_FULL,
                         "the disk that holds %s is full, and the relay drops a session that it cannot write; "
                         "make room there, or lower trace_file_size and trace_file_count",
                         folder);
}

static void prune(const struct keeper *keeper)
{
    const char *folder = daemons_relay_folder(keeper);
    if (folder)
        relay_files_prune(folder, keeper->work.session_name, CONTROL_CHANNEL);
}

/* The last packets of the old session should be read before its files go, and before the first of the new one. */
static bool await_viewer_leaving(struct keeper *keeper)
{
    uint64_t deadline_ns = monotonic_ns() + VIEWER_LEAVE_TIMEOUT;
    while (keeper_sighting(keeper).view >= VIEW_PRESENT && monotonic_ns() < deadline_ns)
        if (!keeper_pause(keeper, VIEWER_POLL))
            return false;
    return true;
}

static void note_recording(struct keeper *keeper)
{
    keeper->active_ns = keeper->views_count_ns = monotonic_ns();
}

static bool create(struct keeper *keeper)
{
    struct keeper_status *work = &keeper->work;
    const struct settings *settings = &keeper->settings;
    const char *name = work->session_name;
    work->session = PROVENANCE_NONE;
    work->session_is_ours = false;
    if (monotonic_ns() < keeper->next_create_ns || !await_viewer_leaving(keeper))
        return false;
    prune(keeper);
    if (!disk_has_room(keeper))
        return false;
    if (!consumer_answers(keeper))
        return note_frozen_consumer(keeper);
    if (probe_port(settings->control_port) != PROBE_FINE)
        return keeper_suffer(keeper, OUTAGE_SETUP_FAILED,
                             "no relay answers on the control port %" PRIu64 "; check the relay's ports",
                             settings->control_port);

    struct control_error failure = { 0 };
    struct session_facts facts = { 0 };
    keeper->next_create_ns = monotonic_ns() + CREATE_INTERVAL;
    if (!control_create(name, settings, &failure))
        return note_failure(keeper, &failure);
    if (!control_add_channel(name, settings, &failure) || !control_configure(name, work->profile, &failure) ||
        !control_start(name, &failure) || !control_find(name, settings, &facts, &failure)) {
        control_destroy(name); /* half made, it would pass for somebody else's */
        return note_failure(keeper, &failure);
    }
    work->session = PROVENANCE_OURS;
    work->session_is_ours = true;
    work->sees_all_users = control_sees_all_users();
    keeper->session_created = facts.created;
    keeper->session_is_doomed = false;
    note_recording(keeper);
    log_info("created the live session %s, with the profile %s", name, profile_name(work->profile));
    return true;
}

static bool create_again(struct keeper *keeper)
{
    keeper->session_is_doomed = true;
    if (!consumer_answers(keeper))
        return note_frozen_consumer(keeper);
    control_destroy(keeper->work.session_name);
    keeper_publish(keeper);
    return create(keeper);
}

static bool adopt(struct keeper *keeper, const struct session_facts *facts)
{
    struct keeper_status *work = &keeper->work;
    struct control_error failure = { 0 };
    work->session = PROVENANCE_NONE;
    if (!consumer_answers(keeper))
        return note_frozen_consumer(keeper);
    if (!control_is_ours(work->session_name, &work->session_is_ours, &failure) ||
        (work->session_is_ours && !control_configure(work->session_name, work->profile, &failure)))
        return note_failure(keeper, &failure);
    work->session = PROVENANCE_FOUND;
    keeper->session_created = facts->created;
    note_recording(keeper);
    if (!facts->is_active)
        keeper->active_ns = 0;
    log_info("adopted the live session %s, which %s", work->session_name,
             work->session_is_ours ? "an earlier clrwatch has left" : "is not ours, and stays as it is");
    return true;
}

static bool mend_stop(struct keeper *keeper)
{
    struct keeper_status *work = &keeper->work;
    AUTO_FREE char *word = text_shell_word(work->session_name);
    work->stopped_since_ns = keeper->active_ns;
    work->stopped_until_ns = keeper->views_count_ns = monotonic_ns();
    if (!work->session_is_ours)
        return keeper_suffer(keeper, OUTAGE_SESSION_STOPPED,
                             "the session %s is stopped, and is not ours to start; run: lttng start %s",
                             work->session_name, word);

    struct control_error failure = { 0 };
    keeper_suffer(keeper, OUTAGE_SESSION_STOPPED, "somebody has stopped the session %s; starting it again",
                  work->session_name);
    if (!consumer_answers(keeper))
        return note_frozen_consumer(keeper);
    if (!control_start(work->session_name, &failure))
        return note_failure(keeper, &failure);
    note_recording(keeper);
    work->stopped_until_ns = keeper->active_ns;
    return true;
}

/* For a session that LTTng calls active, and that will never deliver again. */
static bool replace_broken(struct keeper *keeper, enum outage_kind kind, const char *what)
{
    const char *name = keeper->work.session_name;
    if (keeper->work.session_is_ours) {
        keeper_suffer(keeper, kind, "session %s: %s; making the session again", name, what);
        return create_again(keeper);
    }
    AUTO_FREE char *word = text_shell_word(name);
    return keeper_suffer(keeper, kind, "session %s: %s. It is not ours to mend; run: lttng clear %s; lttng destroy %s",
                         name, what, word, word);
}

static bool mend_absence(struct keeper *keeper)
{
    if (control_probe_consumer() == PROBE_REFUSED) {
        keeper->session_is_doomed = true;
        return daemons_replace_consumer(keeper);
    }
    if (!disk_has_room(keeper))
        return keeper->work.session_is_ours && create_again(keeper); /* our own files may be what fills it */
    return replace_broken(keeper, OUTAGE_SESSION_LOST, SESSION_LOST_TEXT);
}

static bool heed_viewer(struct keeper *keeper)
{
    struct sighting sighting = keeper_sighting(keeper);
    if (sighting.view == VIEW_ABSENT &&
        sighting.as_of_ns > MAX(sighting.since_ns, keeper->views_count_ns) + ABSENCE_TO_BELIEVE)
        return mend_absence(keeper);
    if (sighting.view != VIEW_STALLED)
        return true;
    if (!consumer_answers(keeper))
        return note_frozen_consumer(keeper);
    return sighting.as_of_ns > keeper->views_count_ns &&
           replace_broken(keeper, OUTAGE_BUFFER_STALLED, BUFFER_STALLED_TEXT);
}

void upkeep_distrust_views(struct keeper *keeper)
{
    keeper->views_count_ns = monotonic_ns() + keeper->settings.live_timer_ns + 3 * SECOND;
}

bool upkeep_ensure_session(struct keeper *keeper)
{
    struct keeper_status *work = &keeper->work;
    struct control_error failure = { 0 };
    struct session_facts facts;
    uint64_t asked_ns = monotonic_ns();
    if (!control_find(work->session_name, &keeper->settings, &facts, &failure))
        return note_failure(keeper, &failure);

    if (!facts.exists) {
        if (work->session && !keeper->session_is_doomed)
            keeper_suffer(keeper, OUTAGE_SESSION_DESTROYED, "somebody has destroyed the session %s; making it again",
                          work->session_name);
        return create(keeper);
    }
    if (!facts.streams_to_our_relay) {
        AUTO_FREE char *word = text_shell_word(work->session_name);
        work->session = PROVENANCE_NONE;
        work->session_is_ours = false;
        return keeper_suffer(keeper, OUTAGE_SETUP_FAILED,
                             "a session named %s exists, but does not stream live to our relay; "
                             "choose another name with --session, or run: lttng destroy %s",
                             work->session_name, word);
    }
    if ((!work->session || facts.created != keeper->session_created) && !adopt(keeper, &facts))
        return false;

    keeper->session_is_doomed &= work->session_is_ours;
    if (keeper->session_is_doomed)
        return control_probe_consumer() == PROBE_REFUSED ? daemons_replace_consumer(keeper) : create_again(keeper);
    if (!facts.is_active)
        return mend_stop(keeper);
    keeper->active_ns = asked_ns;
    return heed_viewer(keeper);
}

bool upkeep_remove_session(struct keeper *keeper)
{
    struct keeper_status *work = &keeper->work;
    if (work->session != PROVENANCE_OURS)
        return true;
    if (probe_port(keeper->settings.live_port) == PROBE_SILENT) {
        daemons_end_frozen_relay(keeper);
        if (work->relay)
            return false;
    }
    if (control_probe_daemon() == PROBE_SILENT || !consumer_answers(keeper))
        return false;

    struct session_facts facts;
    if (control_find(work->session_name, &keeper->settings, &facts, &(struct control_error){ 0 }) && facts.exists &&
        (facts.created != keeper->session_created || !facts.streams_to_our_relay))
        return true; /* somebody has just put another in its place */
    if (!control_destroy(work->session_name))
        return false;
    prune(keeper);
    return true;
}
