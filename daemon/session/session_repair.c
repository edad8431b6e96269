/* Creates, adopts and mends the session. One that no clrwatch has made is read and reported on, and never changed. */
#include "session/supervision.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "session/claim.h"
#include "session/control.h"
#include "session/event_rules.h"
#include "session/paused.h"
#include "session/relay_files.h"

#include <inttypes.h>

#define CREATE_INTERVAL (2 * SECOND)
#define VIEWER_LEAVE_TIMEOUT (1500 * MILLISECOND)
#define VIEWER_POLL (50 * MILLISECOND)
#define ABSENCE_TO_BELIEVE (500 * MILLISECOND)
#define RULES_INTERVAL (3 * SECOND)
#define OTHER_VIEWERS_TURN (10 * SECOND)
#define FIRST_RETRY_PAUSE (30 * SECOND)
#define LEAST_SHARED_MEMORY (256 * KIB) /* with less, a user who gets no buffers leaves no sign on the relay */

static bool note_failure(struct supervisor *supervisor, const struct control_error *failure)
{
    if (failure->lacks_consumer)
        return daemons_replace_consumer(supervisor);
    if (!control_daemon_is_alive())
        return false; /* the next round reports the cause */
    return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED, "%s; trying again", failure->error.text);
}

/* Whether a call that involves the consumer will come back. */
static bool consumer_answers(struct supervisor *supervisor)
{
    enum probe_result result = control_probe_consumer();
    supervisor_publish(supervisor);
    if (result == PROBE_SILENT)
        session_repair_distrust_views(supervisor);
    return result != PROBE_SILENT;
}

static bool note_frozen_consumer(struct supervisor *supervisor)
{
    return supervisor_note_outage(supervisor, OUTAGE_CONSUMER_FROZEN,
                                  "lttng-consumerd does not answer; let it go on, or restart lttng-sessiond");
}

static bool disk_has_room(struct supervisor *supervisor)
{
    const char *folder = daemons_relay_folder(supervisor);
    return !folder || !relay_files_lack_room(folder) ||
           supervisor_note_outage(supervisor, OUTAGE_RELAY_DISK_FULL,
                                  "the disk that holds %s is full, and the relay drops a session that it cannot write; "
                                  "make room there, or lower trace_file_size and trace_file_count",
                                  folder);
}

static void prune(const struct supervisor *supervisor)
{
    const char *folder = daemons_relay_folder(supervisor);
    if (folder)
        relay_files_prune(folder, supervisor->work.session_name, CONTROL_CHANNEL);
}

static bool is_being_read(enum session_view view)
{
    return view == VIEW_PRESENT || view == VIEW_STALLED || view == VIEW_LACKS_BUFFERS;
}

/* The last packets of the old session should be read before its files go, and before the first of the new one. */
static bool await_viewer_leaving(struct supervisor *supervisor)
{
    uint64_t deadline_ns = monotonic_ns() + VIEWER_LEAVE_TIMEOUT;
    while (is_being_read(supervisor_sighting(supervisor).report.view) && monotonic_ns() < deadline_ns)
        if (!supervisor_pause(supervisor, VIEWER_POLL))
            return false;
    return true;
}

static void note_recording(struct supervisor *supervisor)
{
    supervisor->active_ns = supervisor->views_count_ns = monotonic_ns();
}

static bool has_claim(struct supervisor *supervisor)
{
    if (supervisor->claim_fd < 0)
        supervisor->claim_fd = claim_session(supervisor->settings.live_port, supervisor->work.session_name);
    return supervisor->claim_fd >= 0;
}

static bool create(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    const struct settings *settings = &supervisor->settings;
    const char *name = work->session_name;
    work->session = PROVENANCE_NONE;
    work->session_is_ours = false;
    if (monotonic_ns() < supervisor->next_create_ns || !await_viewer_leaving(supervisor))
        return false;
    prune(supervisor);
    if (!disk_has_room(supervisor))
        return false;
    if (!consumer_answers(supervisor))
        return note_frozen_consumer(supervisor);
    if (probe_port(settings->control_port) != PROBE_FINE)
        return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED,
                                      "no relay answers on the control port %" PRIu64 "; check the relay's ports",
                                      settings->control_port);

    struct control_error failure = { 0 };
    struct session_facts facts = { 0 };
    supervisor->next_create_ns = monotonic_ns() + CREATE_INTERVAL;
    if (!control_create(name, settings, &failure))
        return note_failure(supervisor, &failure);
    supervisor->sizes = session_sizes_choose(settings, host_room_now(), supervisor->user_count);
    if (!control_add_channel(name, settings, &supervisor->sizes, &failure) ||
        !event_rules_apply(name, work->profile, &failure) || !control_start(name, &failure) ||
        !control_find(name, settings, &facts, &failure)) {
        control_destroy(name); /* half made, it would pass for somebody else's */
        return note_failure(supervisor, &failure);
    }
    work->session = PROVENANCE_OURS;
    work->session_is_ours = true;
    work->sees_all_users = control_sees_all_users();
    supervisor->session_created = facts.created;
    supervisor->session_is_doomed = false;
    *supervisor->outdated = '\0';
    supervisor->has_rules_off = false;
    supervisor->rules_whole_ns = monotonic_ns();
    has_claim(supervisor);
    note_recording(supervisor);
    log_info("created the live session %s, with the profile %s and buffers of %" PRIu64 "K", name,
             profile_name(work->profile), supervisor->sizes.buffer_bytes / KIB);
    return true;
}

static bool create_again(struct supervisor *supervisor)
{
    supervisor->session_is_doomed = true;
    if (!consumer_answers(supervisor))
        return note_frozen_consumer(supervisor);
    supervisor->work.destroyed_ns = monotonic_ns();
    supervisor_publish(supervisor);
    control_destroy(supervisor->work.session_name);
    supervisor_publish(supervisor);
    return create(supervisor);
}

/* A default buffer size follows the room that there was when the session was made, so only a set one is compared. */
static void compare_settings(struct supervisor *supervisor, const struct session_facts *facts,
                             const struct channel_facts *channel)
{
    const struct settings *settings = &supervisor->settings;
    struct host_room room = host_room_now();
    supervisor->sizes = session_sizes_with(settings, room, channel->buffer_bytes);
    const char *setting = NULL;
    if (facts->live_timer_ns / MICROSECOND != settings->live_timer_ns / MICROSECOND)
        setting = "live_timer";
    else if (settings->buffer_bytes && channel->buffer_bytes != session_sizes_choose(settings, room, 0).buffer_bytes)
        setting = "buffer_size";
    else if (settings->trace_file_bytes && channel->file_bytes != supervisor->sizes.file_bytes)
        setting = "trace_file_size";
    else if (channel->file_count != settings->trace_file_count)
        setting = "trace_file_count";
    if (setting)
        FORMAT(supervisor->outdated, "it was made with another %s", setting);
}

static bool adopt(struct supervisor *supervisor, const struct session_facts *facts)
{
    struct supervisor_status *work = &supervisor->work;
    struct control_error failure = { 0 };
    work->session = PROVENANCE_NONE;
    if (!consumer_answers(supervisor))
        return note_frozen_consumer(supervisor);
    struct channel_facts channel;
    if (!control_find_channel(work->session_name, &channel, &failure))
        return note_failure(supervisor, &failure);
    work->session_is_ours = channel.is_ours;
    if (channel.is_ours && !has_claim(supervisor)) {
        work->session_is_ours = false;
        return supervisor_note_outage(
            supervisor, OUTAGE_SESSION_TAKEN,
            "another clrwatch runs the session %s; stop it, or choose another name with --session", work->session_name);
    }
    *supervisor->outdated = '\0';
    supervisor->has_rules_off = false;
    supervisor->rules_whole_ns = 0;
    if (channel.is_ours)
        compare_settings(supervisor, facts, &channel);
    work->session = PROVENANCE_FOUND;
    supervisor->session_created = facts->created;
    note_recording(supervisor);
    if (!facts->is_active)
        supervisor->active_ns = 0;
    log_info("adopted the live session %s, which %s", work->session_name,
             work->session_is_ours ? "an earlier clrwatch has left" : "is not ours, and stays as it is");
    return true;
}

static bool mend_stop(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    AUTO_FREE char *word = text_shell_word(work->session_name);
    work->gap_since_ns = supervisor->active_ns;
    work->gap_until_ns = supervisor->views_count_ns = monotonic_ns();
    if (!work->session_is_ours)
        return supervisor_note_outage(supervisor, OUTAGE_SESSION_STOPPED,
                                      "the session %s is stopped, and is not ours to start; run: lttng start %s",
                                      work->session_name, word);

    struct control_error failure = { 0 };
    supervisor_note_outage(supervisor, OUTAGE_SESSION_STOPPED, "somebody has stopped the session %s; starting it again",
                           work->session_name);
    if (!consumer_answers(supervisor))
        return note_frozen_consumer(supervisor);
    if (!control_start(work->session_name, &failure))
        return note_failure(supervisor, &failure);
    note_recording(supervisor);
    work->gap_until_ns = supervisor->active_ns;
    return true;
}

/* For a session that LTTng calls active, and that will never deliver again. */
static bool replace_broken(struct supervisor *supervisor, enum outage_kind kind, const char *what)
{
    const char *name = supervisor->work.session_name;
    if (supervisor->work.session_is_ours) {
        supervisor_note_outage(supervisor, kind, "session %s: %s; making the session again", name, what);
        return create_again(supervisor);
    }
    AUTO_FREE char *word = text_shell_word(name);
    return supervisor_note_outage(supervisor, kind,
                                  "session %s: %s. It is not ours to mend; run: lttng clear %s; lttng destroy %s", name,
                                  what, word, word);
}

static bool mend_absence(struct supervisor *supervisor)
{
    if (control_probe_consumer() == PROBE_REFUSED) {
        supervisor->session_is_doomed = true;
        return daemons_replace_consumer(supervisor);
    }
    if (!disk_has_room(supervisor))
        return supervisor->work.session_is_ours && create_again(supervisor); /* our own files may be what fills it */
    return replace_broken(supervisor, OUTAGE_SESSION_LOST, SESSION_LOST_TEXT);
}

static bool mend_stall(struct supervisor *supervisor, const struct session_report *report)
{
    pid_t paused = report->uid >= 0 ? paused_process_of((uid_t)report->uid) : 0;
    if (!paused)
        return report->as_of_ns > supervisor->views_count_ns &&
               replace_broken(supervisor, OUTAGE_BUFFER_STALLED, BUFFER_STALLED_TEXT);
    session_repair_distrust_views(supervisor); /* once it goes on, the stream needs time to show that */
    return supervisor_note_outage(supervisor, OUTAGE_APPLICATION_PAUSED,
                                  "a buffer of user %" PRId64
                                  " has stalled while process %d is paused, which holds back that "
                                  "user's events on one CPU; let the process go on, or end it",
                                  report->uid, paused);
}

/* A new session costs every process a gap, and may have the same fault, so each further try waits twice as long. */
static bool take_retry(struct supervisor *supervisor)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < supervisor->next_retry_ns)
        return false;
    bool was_long_ago = now_ns - supervisor->next_retry_ns > HOUR;
    supervisor->retry_pause_ns =
        was_long_ago ? FIRST_RETRY_PAUSE : MIN(MAX(2 * supervisor->retry_pause_ns, FIRST_RETRY_PAUSE), HOUR);
    supervisor->next_retry_ns = now_ns + supervisor->retry_pause_ns;
    return true;
}

/* The relay's files keep everything for a viewer that leaves soon. Only a new session gets rid of one that stays. */
static bool mend_other_viewer(struct supervisor *supervisor, const struct sighting *sighting)
{
    bool is_ours = supervisor->work.session_is_ours;
    supervisor_note_outage(supervisor, OUTAGE_SESSION_TAKEN,
                           "another viewer reads the session %s, and a session takes only one; end that viewer%s",
                           supervisor->work.session_name, is_ours ? ", or the session is made again" : "");
    bool has_stayed = monotonic_ns() > MAX(sighting->since_ns, supervisor->views_count_ns) + OTHER_VIEWERS_TURN;
    return is_ours && has_stayed && take_retry(supervisor) && create_again(supervisor);
}

/* LTTng never tries again for a user whose buffers it could not make, so it takes a new session in which all fit. */
static bool mend_lack_of_buffers(struct supervisor *supervisor, const struct session_report *report, const char *what)
{
    const char *name = supervisor->work.session_name;
    if (!supervisor->work.session_is_ours) {
        AUTO_FREE char *word = text_shell_word(name);
        return supervisor_note_outage(
            supervisor, OUTAGE_NO_BUFFERS,
            "session %s: %s. Make room in " SHARED_MEMORY_FOLDER ", then run: lttng destroy %s", name, what, word);
    }
    struct host_room room = host_room_now();
    size_t users_with_buffers = minus_or_zero(report->user_count, 1);
    room.shared_memory_bytes +=
        MIN(users_with_buffers * supervisor->sizes.user_bytes, UINT64_MAX - room.shared_memory_bytes);
    uint64_t user_bytes = session_sizes_choose(&supervisor->settings, room, report->user_count).user_bytes;
    if (user_bytes * MAX(report->user_count, 1) + LEAST_SHARED_MEMORY > room.shared_memory_bytes)
        return supervisor_note_outage(
            supervisor, OUTAGE_NO_BUFFERS,
            "session %s: %s. Make room in " SHARED_MEMORY_FOLDER ", where each user needs %" PRIu64 "K%s", name, what,
            user_bytes / KIB, supervisor->settings.buffer_bytes ? ", or lower buffer_size" : "");
    supervisor_note_outage(supervisor, OUTAGE_NO_BUFFERS, "session %s: %s; making the session again", name, what);
    return take_retry(supervisor) && create_again(supervisor);
}

/* Without this, the daemon would be ready until the first process had been missed. */
static bool check_shared_memory(struct supervisor *supervisor, const struct session_report *report)
{
    uint64_t free_bytes = host_room_now().shared_memory_bytes;
    if (free_bytes < LEAST_SHARED_MEMORY)
        return supervisor_note_outage(
            supervisor, OUTAGE_NO_BUFFERS,
            SHARED_MEMORY_FOLDER
            " is full, so a process that starts now may run untraced. Make room in " SHARED_MEMORY_FOLDER);
    bool has_no_user =
        report->view == VIEW_PRESENT && !report->user_count && report->as_of_ns > supervisor->views_count_ns;
    if (!supervisor->work.session_is_ours || !has_no_user || free_bytes >= supervisor->sizes.user_bytes) {
        supervisor->lacks_room_since_ns = 0;
        return true;
    }
    /* A first user's buffers take their room a moment before the relay shows them. */
    supervisor->lacks_room_since_ns = supervisor->lacks_room_since_ns ?: monotonic_ns();
    return report->as_of_ns < supervisor->lacks_room_since_ns + 2 * SECOND ||
           mend_lack_of_buffers(supervisor, report, "there is no room for any user's buffers");
}

static bool heed_viewer(struct supervisor *supervisor)
{
    struct sighting sighting = supervisor_sighting(supervisor);
    const struct session_report *report = &sighting.report;
    bool is_current = report->as_of_ns > supervisor->views_count_ns;
    if (is_being_read(report->view))
        supervisor->user_count = MAX(supervisor->user_count, report->user_count);

    switch (report->view) {
    case VIEW_ABSENT:
        return report->as_of_ns <= MAX(sighting.since_ns, supervisor->views_count_ns) + ABSENCE_TO_BELIEVE ||
               mend_absence(supervisor);
    case VIEW_TAKEN:
        return is_current && mend_other_viewer(supervisor, &sighting);
    case VIEW_STALLED:
    case VIEW_LACKS_BUFFERS:
        if (!consumer_answers(supervisor))
            return note_frozen_consumer(supervisor);
        if (report->view == VIEW_STALLED)
            return mend_stall(supervisor, report);
        if (!is_current)
            return false;
        char what[128];
        FORMAT(what, NO_BUFFERS_TEXT, report->uid);
        return mend_lack_of_buffers(supervisor, report, what);
    default:
        return check_shared_memory(supervisor, report);
    }
}

static void note_gap(struct supervisor *supervisor, uint64_t since_ns)
{
    supervisor->work.gap_since_ns = since_ns;
    supervisor->work.gap_until_ns = monotonic_ns();
}

static bool check_our_rules(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    struct control_error failure = { 0 };
    struct rule_findings findings;
    uint64_t asked_ns = monotonic_ns();
    if (!event_rules_compare(work->session_name, work->profile, &findings, &failure))
        return note_failure(supervisor, &failure);
    if (*findings.mismatch)
        FORMAT(supervisor->outdated, "%s", findings.mismatch);
    if (*findings.switched_off)
        supervisor_note_outage(supervisor, OUTAGE_EVENTS_DISABLED,
                               "somebody has switched off %s in the session %s; switching it on again",
                               findings.switched_off, work->session_name);
    if ((*findings.mismatch || *findings.switched_off) &&
        !event_rules_apply(work->session_name, work->profile, &failure))
        return note_failure(supervisor, &failure);
    if (*findings.mismatch || *findings.switched_off)
        note_gap(supervisor, *findings.switched_off ? supervisor->rules_whole_ns : asked_ns);
    supervisor->rules_whole_ns = asked_ns;
    return true;
}

static bool check_rules_of_another(struct supervisor *supervisor)
{
    const char *name = supervisor->work.session_name;
    struct control_error failure = { 0 };
    struct rule_findings findings;
    uint64_t asked_ns = monotonic_ns();
    if (!event_rules_inspect(name, &findings, &failure))
        return note_failure(supervisor, &failure);
    if (*findings.switched_off || supervisor->has_rules_off)
        note_gap(supervisor, supervisor->rules_whole_ns);
    supervisor->has_rules_off = *findings.switched_off;
    if (supervisor->has_rules_off)
        return supervisor_note_outage(
            supervisor, OUTAGE_EVENTS_DISABLED,
            "somebody has switched off %s in the session %s, which is not ours to mend; run: %s", findings.switched_off,
            name, findings.remedy);
    supervisor->rules_whole_ns = asked_ns;
    return true;
}

static bool check_rules(struct supervisor *supervisor)
{
    bool is_due = !supervisor->rules_whole_ns || monotonic_ns() - supervisor->rules_whole_ns >= RULES_INTERVAL;
    if (!is_due || !consumer_answers(supervisor))
        return true;
    return supervisor->work.session_is_ours ? check_our_rules(supervisor) : check_rules_of_another(supervisor);
}

/* A trace goes on declaring an event that has been switched off, which would pass for a count of zero, and a channel's
 * sizes are fixed. So it takes a new session, once what the old one holds has been read. */
static bool replace_outdated(struct supervisor *supervisor)
{
    struct session_report report = supervisor_sighting(supervisor).report;
    supervisor_note_outage(supervisor, OUTAGE_SESSION_OUTDATED,
                           "session %s: %s; making it again once its events are read", supervisor->work.session_name,
                           supervisor->outdated);
    return report.has_caught_up && report.as_of_ns > supervisor->views_count_ns && create_again(supervisor);
}

void session_repair_distrust_views(struct supervisor *supervisor)
{
    supervisor->views_count_ns = monotonic_ns() + supervisor->settings.live_timer_ns + 3 * SECOND;
}

bool session_repair_ensure_session(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    struct control_error failure = { 0 };
    struct session_facts facts;
    uint64_t asked_ns = monotonic_ns();
    if (!control_find(work->session_name, &supervisor->settings, &facts, &failure))
        return note_failure(supervisor, &failure);

    if (!facts.exists) {
        if (work->session && !supervisor->session_is_doomed)
            supervisor_note_outage(supervisor, OUTAGE_SESSION_DESTROYED,
                                   "somebody has destroyed the session %s; making it again", work->session_name);
        return create(supervisor);
    }
    if (!facts.streams_to_our_relay) {
        AUTO_FREE char *word = text_shell_word(work->session_name);
        work->session = PROVENANCE_NONE;
        work->session_is_ours = false;
        return supervisor_note_outage(supervisor, OUTAGE_SETUP_FAILED,
                                      "a session named %s exists, but does not stream live to our relay; "
                                      "choose another name with --session, or run: lttng destroy %s",
                                      work->session_name, word);
    }
    if ((!work->session || facts.created != supervisor->session_created) && !adopt(supervisor, &facts))
        return false;

    supervisor->session_is_doomed &= work->session_is_ours;
    if (supervisor->session_is_doomed)
        return control_probe_consumer() == PROBE_REFUSED ? daemons_replace_consumer(supervisor)
                                                         : create_again(supervisor);
    if (!facts.is_active)
        return mend_stop(supervisor);
    supervisor->active_ns = asked_ns;
    bool has_whole_rules = check_rules(supervisor);
    return heed_viewer(supervisor) && has_whole_rules && (!*supervisor->outdated || replace_outdated(supervisor));
}

bool session_repair_remove_session(struct supervisor *supervisor)
{
    struct supervisor_status *work = &supervisor->work;
    if (work->session != PROVENANCE_OURS)
        return true;
    if (probe_port(supervisor->settings.live_port) == PROBE_SILENT) {
        daemons_end_frozen_relay(supervisor);
        if (work->relay)
            return false;
    }
    if (control_probe_daemon() == PROBE_SILENT || !consumer_answers(supervisor))
        return false;

    struct session_facts facts;
    if (control_find(work->session_name, &supervisor->settings, &facts, &(struct control_error){ 0 }) && facts.exists &&
        (facts.created != supervisor->session_created || !facts.streams_to_our_relay))
        return true; /* somebody has just put another in its place */
    if (!control_destroy(work->session_name))
        return false;
    prune(supervisor);
    return true;
}
