/* The supervisor's insides. supervisor.c runs its thread, which in each round has daemons.c see to the LTTng daemons
 * and then session_repair.c to the session. */
#pragma once

#include "common/doorbell.h"
#include "session/child.h"
#include "session/sizes.h"
#include "session/supervisor.h"

#include <pthread.h>

struct lttng_daemon {
    struct child child;        /* none unless it is ours; under `children_lock` */
    const char *program;       /* once we have started one */
    char first_messages[400];  /* the cause of a failed start comes before its effects */
    unsigned silent_probes;    /* in a row */
    uint64_t awaited_until_ns; /* one that was not ours has ended, and its owner has this long to start it again */
    uint64_t next_start_ns;
};

struct sighting {
    struct session_report report;
    uint64_t since_ns; /* when the view last changed */
};

struct supervisor {
    struct settings settings;
    char *private_folder; /* owned; for a relay that we start, if the settings name no folder */
    pthread_t thread;
    struct doorbell wake, has_finished;
    atomic_bool is_stopping, is_finished, may_end;

    pthread_mutex_t children_lock;
    struct lttng_daemon session_daemon, relay;

    /* The thread's own. */
    struct supervisor_status work;
    uint64_t session_created;
    bool session_is_doomed;  /* by a fault that has been reported; ours is made again as soon as that is safe */
    uint64_t active_ns;      /* when the session was last known to record; 0 if never */
    uint64_t views_count_ns; /* a view from before this may not show the session as it is now */
    uint64_t next_create_ns;
    struct session_sizes sizes; /* if the session is ours */
    size_t user_count;          /* as the last session had them */
    int claim_fd;               /* see claim.h; -1 while another clrwatch has the claim */
    char outdated[512];         /* how our session differs from the settings; empty if it does not */
    uint64_t rules_whole_ns;    /* when the session was last known to have nothing switched off; 0 if never */
    bool has_rules_off;
    uint64_t lacks_room_since_ns;
    uint64_t retry_pause_ns, next_retry_ns; /* for making a session again that still serves some */

    pthread_mutex_t lock; /* for the rest; held only to copy */
    struct supervisor_status published;
    struct sighting sighting;
};

/* supervisor.c */
void supervisor_publish(struct supervisor *supervisor);
struct sighting supervisor_sighting(struct supervisor *supervisor);
bool supervisor_pause(struct supervisor *supervisor,
                      uint64_t duration_ns); /* may end early; false once we are to stop */

/* Notes an outage, and returns false. */
bool supervisor_note_outage(struct supervisor *supervisor, enum outage_kind kind, const char *format, ...)
    PRINTF_LIKE(3);

/* daemons.c. Each `ensure` returns whether the daemon is at work now. */
void daemons_inherit(struct supervisor *supervisor);
bool daemons_ensure_relay(struct supervisor *supervisor);
bool daemons_ensure_session_daemon(struct supervisor *supervisor);
bool daemons_replace_consumer(struct supervisor *supervisor);          /* or reports that we cannot; returns false */
void daemons_end_frozen_relay(struct supervisor *supervisor);          /* if it is ours */
const char *daemons_relay_folder(const struct supervisor *supervisor); /* NULL if we do not know it */
void daemons_log_messages(struct supervisor *supervisor);
void daemons_leave(struct supervisor *supervisor); /* from the thread that stops the supervisor */

/* session_repair.c */
bool session_repair_ensure_session(struct supervisor *supervisor);
void session_repair_distrust_views(
    struct supervisor *supervisor); /* something has held up the streams, and they need time to resume */
bool session_repair_remove_session(struct supervisor *supervisor); /* false if LTTng does not answer */
