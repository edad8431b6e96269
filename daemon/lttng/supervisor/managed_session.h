/* The life of the session that has our name: creates, adopts, starts, replaces and removes it. One that no clrwatch has
 * made is adopted for reading, and never changed. The supervisor owns this, and only its thread calls it.
 *
 * A function that returns false has noted an outage, or has left the step for the next round. */
#pragma once

#include "lttng/supervisor/control_call.h"
#include "lttng/supervisor/daemons.h"
#include "lttng/supervisor/sizes.h"

#define NO_ROOM_FOR_ANY_USER_TEXT "there is no room for any user's buffers"

struct managed_session_state {
    char name[256];
    enum provenance provenance;
    bool is_ours;               /* this or an earlier clrwatch has made it */
    uint64_t managed_since_ns;  /* when we created or adopted it, on the monotonic clock */
    struct session_sizes sizes; /* if it is ours */
    const char *stale_setting;  /* the key of a setting that has changed since it was made, or NULL */
};

enum session_condition {
    SESSION_NOT_USABLE,
    SESSION_JUST_STARTED, /* by us, whether it is new or was stopped */
    SESSION_ACTIVE,       /* as it was found */
};

struct managed_session;

/* Borrows all but the name. */
struct managed_session *managed_session_new(const struct settings *settings, const char *name,
                                            struct supervision *supervision, struct daemons *daemons);
void managed_session_free(struct managed_session *session);

const struct managed_session_state *managed_session_state(const struct managed_session *session);

/* Sees to it that the session exists and that LTTng calls it active. */
enum session_condition managed_session_ensure(struct managed_session *session);

/* A fault that has been reported has broken it. Ours is made again as soon as that is safe. */
void managed_session_doom(struct managed_session *session);

/* Its session daemon has gone. */
void managed_session_forget(struct managed_session *session);

/* The next session's buffers leave room for this many users. */
void managed_session_expect_users(struct managed_session *session, size_t user_count);

/* Destroys ours, and creates it again. */
bool managed_session_replace(struct managed_session *session);

/* The same for one that works, whose last events are worth a moment. */
bool managed_session_replace_working(struct managed_session *session);

/* For a session that LTTng calls active and that will never deliver again: replaces ours, or reports the remedy. */
bool managed_session_replace_broken(struct managed_session *session, enum outage_kind kind, const char *what);

/* For a session that the relay no longer has: finds out why, and mends that. */
bool managed_session_mend_loss(struct managed_session *session);

/* Whether a call that involves the consumer will come back. The second notes an outage if not. */
bool managed_session_consumer_answers(struct managed_session *session);
bool managed_session_require_consumer(struct managed_session *session);

/* Reports a call to LTTng that has failed, and returns false. */
bool managed_session_note_failure(struct managed_session *session, const struct control_error *failure);

/* Reports that shared memory cannot hold buffers of this size for each user, and returns false. */
bool managed_session_note_lack_of_room(struct managed_session *session, const char *what, uint64_t user_bytes);

/* At exit, if we have created it. False if LTTng does not answer. */
bool managed_session_remove(struct managed_session *session);
