/* All that the supervisor's thread shares with other threads: its status goes out, and the reader's reports and the
 * request to stop come in. The supervisor owns it, and lends it to its parts. No call here waits for LTTng. */
#pragma once

#include "config/settings.h"
#include "lttng/supervisor/supervisor_status.h"

/* Times are on the monotonic clock. */
struct latest_report {
    struct session_report report;
    uint64_t view_since_ns;   /* when the view last changed */
    uint64_t trusted_from_ns; /* a report from before this may not show the session as it is now */
    bool is_current;          /* it is from after that */
};

struct supervision;

struct supervision *supervision_new(const struct settings *settings, const char *session_name);
void supervision_free(struct supervision *supervision);

/* For any thread. */

struct supervisor_status supervision_status(struct supervision *supervision);
void supervision_take_report(struct supervision *supervision, const struct session_report *report);
struct latest_report supervision_latest_report(struct supervision *supervision);
void supervision_request_stop(struct supervision *supervision);
bool supervision_is_stopping(struct supervision *supervision);

/* For the supervisor's thread. Each of these also shows that the thread is not blocked. */

void supervision_note_progress(struct supervision *supervision);

/* May end early, as when the view changes. False once we are to stop. */
bool supervision_pause(struct supervision *supervision, uint64_t duration_ns);

void supervision_set_relay(struct supervision *supervision, enum provenance provenance);
void supervision_set_session_daemon(struct supervision *supervision, enum provenance provenance, bool sees_all_users);
void supervision_set_session(struct supervision *supervision, enum provenance provenance, bool is_ours);

/* Returns false, so that giving up on a round is one statement. */
bool supervision_note_outage(struct supervision *supervision, enum outage_kind kind, const char *format, ...)
    PRINTF_LIKE(3);

/* A round has found nothing wrong. Returns whether all outages are over and the relay shows the session. */
bool supervision_note_recording(struct supervision *supervision);

/* From `since_ns` until now, the session may have missed events without counting them. */
void supervision_note_gap(struct supervision *supervision, uint64_t since_ns);
void supervision_note_destroying(struct supervision *supervision);

/* The session has just changed, so earlier reports say nothing about it. */
void supervision_outdate_reports(struct supervision *supervision);

/* Something has held up the streams, so reports say nothing until they have had time to resume. */
void supervision_note_hold_up(struct supervision *supervision);
