#include "lttng/supervisor/session_repair.h"

#include "common/clock.h"
#include "common/text.h"
#include "lttng/supervisor/event_rules.h"
#include "lttng/supervisor/paused.h"

#include <inttypes.h>

#define ABSENCE_TO_BELIEVE (500 * MILLISECOND)
#define RULES_INTERVAL (3 * SECOND)
#define OTHER_VIEWERS_TURN (10 * SECOND)
#define FIRST_RETRY_PAUSE (30 * SECOND)
#define FIRST_BUFFERS_TO_SHOW (2 * SECOND)
#define LEAST_SHARED_MEMORY (256 * KIB) /* with less, a user who gets no buffers leaves no sign on the relay */

/* What is known of one session's rules. Times are on the monotonic clock. */
struct rules_check {
    uint64_t session_since_ns; /* tells which session this is about */
    uint64_t whole_ns;         /* when it was last known to have nothing switched off; 0 if never */
    bool has_rules_off;
    char outdated[512]; /* how it differs from the settings; empty if it does not */
};

struct session_repair {
    const struct settings *settings;
    struct supervision *supervision;
    struct managed_session *session;
    const struct managed_session_state *state; /* the session's */

    struct rules_check rules;
    uint64_t lacks_room_since_ns;
    uint64_t retry_pause_ns, next_retry_ns; /* for replacing a session that still serves some */
};

struct session_repair *session_repair_new(const struct settings *settings, struct supervision *supervision,
                                          struct managed_session *session)
{
    struct session_repair *repair = must_zalloc(sizeof *repair);
    *repair = (struct session_repair){
        .settings = settings, .supervision = supervision, .session = session, .state = managed_session_state(session)
    };
    return repair;
}

void session_repair_free(struct session_repair *repair)
{
    free(repair);
}

/* A new session costs every process a gap, and may have the same fault, so each further try waits twice as long. */
static bool replace_with_backoff(struct session_repair *repair)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < repair->next_retry_ns)
        return false;
    if (!repair->next_retry_ns || now_ns - repair->next_retry_ns > HOUR)
        repair->retry_pause_ns = FIRST_RETRY_PAUSE;
    else
        repair->retry_pause_ns = MIN(2 * repair->retry_pause_ns, HOUR);
    repair->next_retry_ns = now_ns + repair->retry_pause_ns;
    return managed_session_replace(repair->session);
}

static bool mend_stall(struct session_repair *repair, const struct latest_report *latest)
{
    int64_t uid = latest->report.uid;
    pid_t paused = uid >= 0 ? paused_process_of((uid_t)uid) : 0;
    if (!paused)
        return latest->is_current &&
               managed_session_replace_broken(repair->session, OUTAGE_BUFFER_STALLED, BUFFER_STALLED_TEXT);
    supervision_note_hold_up(repair->supervision);
    return supervision_note_outage(repair->supervision, OUTAGE_APPLICATION_PAUSED,
                                   "a buffer of user %" PRId64 " has stalled while process %d is paused, which holds "
                                   "back that user's events on one CPU; let the process go on, or end it",
                                   uid, paused);
}

static uint64_t believed_since_ns(const struct latest_report *latest)
{
    return MAX(latest->view_since_ns, latest->trusted_from_ns);
}

/* The relay's files keep everything for a viewer that leaves soon. Only a new session gets rid of one that stays. */
static bool mend_other_viewer(struct session_repair *repair, const struct latest_report *latest)
{
    bool is_ours = repair->state->is_ours;
    supervision_note_outage(repair->supervision, OUTAGE_SESSION_TAKEN,
                            "another viewer reads the session %s, and a session takes only one; end that viewer%s",
                            repair->state->name, is_ours ? ", or the session is made again" : "");
    bool has_stayed = monotonic_ns() > believed_since_ns(latest) + OTHER_VIEWERS_TURN;
    return is_ours && has_stayed && replace_with_backoff(repair);
}

/* LTTng never tries again for a user whose buffers it could not make, so it takes a new session in which all fit. */
static bool mend_lack_of_buffers(struct session_repair *repair, size_t user_count, const char *what)
{
    const char *name = repair->state->name;
    if (!repair->state->is_ours) {
        AUTO_FREE char *word = text_shell_word(name);
        return supervision_note_outage(
            repair->supervision, OUTAGE_NO_BUFFERS,
            "session %s: %s. Make room in " SHARED_MEMORY_FOLDER ", then run: lttng destroy %s", name, what, word);
    }
    struct host_room room = host_room_now();
    uint64_t bytes_freed_with_session = minus_or_zero(user_count, 1) * repair->state->sizes.user_bytes;
    room.shared_memory_bytes += MIN(bytes_freed_with_session, UINT64_MAX - room.shared_memory_bytes);
    uint64_t user_bytes = session_sizes_choose(repair->settings, room, user_count).user_bytes;
    if (user_bytes * MAX(user_count, 1) + LEAST_SHARED_MEMORY > room.shared_memory_bytes)
        return managed_session_note_lack_of_room(repair->session, what, user_bytes);
    supervision_note_outage(repair->supervision, OUTAGE_NO_BUFFERS, "session %s: %s; making the session again", name,
                            what);
    return replace_with_backoff(repair);
}

static bool mend_user_without_buffers(struct session_repair *repair, const struct session_report *report)
{
    char what[128];
    FORMAT(what, NO_BUFFERS_TEXT, report->uid);
    return mend_lack_of_buffers(repair, report->user_count, what);
}

/* Without this, the daemon would be ready until the first process had been missed. */
static bool check_shared_memory(struct session_repair *repair, const struct latest_report *latest)
{
    const struct session_report *report = &latest->report;
    uint64_t free_bytes = host_room_now().shared_memory_bytes;
    if (free_bytes < LEAST_SHARED_MEMORY)
        return supervision_note_outage(repair->supervision, OUTAGE_NO_BUFFERS,
                                       "%s is full, so a process that starts now may run untraced. Make room in %s",
                                       SHARED_MEMORY_FOLDER, SHARED_MEMORY_FOLDER);
    bool has_no_user = report->view == VIEW_PRESENT && !report->user_count && latest->is_current;
    if (!repair->state->is_ours || !has_no_user || free_bytes >= repair->state->sizes.user_bytes) {
        repair->lacks_room_since_ns = 0;
        return true;
    }
    /* A first user's buffers take their room a moment before the relay shows them. */
    if (!repair->lacks_room_since_ns)
        repair->lacks_room_since_ns = monotonic_ns();
    return report->as_of_ns < repair->lacks_room_since_ns + FIRST_BUFFERS_TO_SHOW ||
           mend_lack_of_buffers(repair, 0, NO_ROOM_FOR_ANY_USER_TEXT);
}

static bool check_relays_view(struct session_repair *repair)
{
    struct latest_report latest = supervision_latest_report(repair->supervision);
    const struct session_report *report = &latest.report;
    if (session_is_being_read(report))
        managed_session_expect_users(repair->session, report->user_count);

    switch (report->view) {
    case VIEW_ABSENT:
        return report->as_of_ns <= believed_since_ns(&latest) + ABSENCE_TO_BELIEVE ||
               managed_session_mend_loss(repair->session);
    case VIEW_TAKEN:
        return latest.is_current && mend_other_viewer(repair, &latest);
    case VIEW_STALLED:
        return managed_session_require_consumer(repair->session) && mend_stall(repair, &latest);
    case VIEW_LACKS_BUFFERS:
        return managed_session_require_consumer(repair->session) && latest.is_current &&
               mend_user_without_buffers(repair, report);
    default:
        return check_shared_memory(repair, &latest);
    }
}

static bool check_our_rules(struct session_repair *repair)
{
    const char *name = repair->state->name;
    enum profile profile = repair->settings->profile;
    struct control_error failure = { 0 };
    struct rule_findings findings;
    uint64_t asked_ns = monotonic_ns();
    if (!event_rules_compare(name, profile, &findings, &failure))
        return managed_session_note_failure(repair->session, &failure);
    if (*findings.mismatch)
        FORMAT(repair->rules.outdated, "%s", findings.mismatch);
    if (*findings.switched_off)
        supervision_note_outage(repair->supervision, OUTAGE_EVENTS_DISABLED,
                                "somebody has switched off %s in the session %s; switching it on again",
                                findings.switched_off, name);
    if (*findings.mismatch || *findings.switched_off) {
        if (!event_rules_apply(name, profile, &failure))
            return managed_session_note_failure(repair->session, &failure);
        supervision_note_gap(repair->supervision, *findings.switched_off ? repair->rules.whole_ns : asked_ns);
    }
    repair->rules.whole_ns = asked_ns;
    return true;
}

static bool check_rules_of_another(struct session_repair *repair)
{
    struct rules_check *rules = &repair->rules;
    struct control_error failure = { 0 };
    struct rule_findings findings;
    uint64_t asked_ns = monotonic_ns();
    if (!event_rules_inspect(repair->state->name, &findings, &failure))
        return managed_session_note_failure(repair->session, &failure);
    if (*findings.switched_off || rules->has_rules_off)
        supervision_note_gap(repair->supervision, rules->whole_ns);
    rules->has_rules_off = *findings.switched_off;
    if (rules->has_rules_off)
        return supervision_note_outage(
            repair->supervision, OUTAGE_EVENTS_DISABLED,
            "somebody has switched off %s in the session %s, which is not ours to mend; run: %s", findings.switched_off,
            repair->state->name, findings.remedy);
    rules->whole_ns = asked_ns;
    return true;
}

static void follow_new_session(struct session_repair *repair)
{
    const struct managed_session_state *state = repair->state;
    repair->rules = (struct rules_check){ .session_since_ns = state->managed_since_ns };
    if (state->provenance == PROVENANCE_OURS)
        repair->rules.whole_ns = state->managed_since_ns;
    if (state->stale_setting)
        FORMAT(repair->rules.outdated, "it was made with another %s", state->stale_setting);
}

static bool check_rules(struct session_repair *repair)
{
    bool is_due = !repair->rules.whole_ns || monotonic_ns() - repair->rules.whole_ns >= RULES_INTERVAL;
    if (!is_due || !managed_session_consumer_answers(repair->session))
        return true;
    return repair->state->is_ours ? check_our_rules(repair) : check_rules_of_another(repair);
}

/* A trace goes on declaring an event that has been switched off, which would pass for a count of zero, and a channel's
 * sizes are fixed. So it takes a new session, once what the old one holds has been read. */
static bool replace_outdated(struct session_repair *repair)
{
    struct latest_report latest = supervision_latest_report(repair->supervision);
    supervision_note_outage(repair->supervision, OUTAGE_SESSION_OUTDATED,
                            "session %s: %s; making it again once its events are read", repair->state->name,
                            repair->rules.outdated);
    return latest.report.has_caught_up && latest.is_current && managed_session_replace_working(repair->session);
}

static bool has_new_session(const struct session_repair *repair)
{
    return repair->rules.session_since_ns != repair->state->managed_since_ns;
}

bool session_repair_run(struct session_repair *repair)
{
    enum session_condition condition = managed_session_ensure(repair->session);
    if (condition != SESSION_ACTIVE)
        return condition == SESSION_JUST_STARTED;
    if (has_new_session(repair))
        follow_new_session(repair);

    bool has_whole_rules = check_rules(repair);
    if (!check_relays_view(repair) || !has_whole_rules)
        return false;
    return has_new_session(repair) || !*repair->rules.outdated || replace_outdated(repair);
}
