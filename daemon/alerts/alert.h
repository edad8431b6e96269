/* An alert: what one rule has found about one process, or about clrwatch itself, with the evidence for it.
 *
 * An alert is reference-counted with shared_ref() and shared_unref(). A worker makes it and hands it over in a notice.
 * From then on only the main thread reads and changes it, and another thread gets a copy.
 */
#pragma once

#include "clr/cause.h"
#include "common/json.h"
#include "common/shared.h"

#define MAX_ALERT_CAUSES 5
#define RULE_NAME_SIZE 64
#define PROCESS_ID_SIZE 17

enum alert_state { ALERT_PENDING, ALERT_FIRING, ALERT_RESOLVED };
extern const char *const alert_state_names[]; /* ends with NULL */

enum resolution { RESOLUTION_CALM, RESOLUTION_PROCESS_EXITED, RESOLUTION_RULE_DISABLED };
extern const char *const resolution_names[]; /* ends with NULL */

/* What an alert is about. At most one alert about a subject is pending or firing at a time. */
struct alert_subject {
    char rule[RULE_NAME_SIZE];
    char process_id[PROCESS_ID_SIZE]; /* empty for clrwatch itself */
};

/* A family of compiled methods. */
struct alert_cause {
    enum cause cause;
    char *family, *sample;
    uint64_t methods, jit_ns;
};

/* Every pointer is owned. A text is never NULL, and is empty if it is unknown; alert_set_text() replaces one. */
struct alert {
    char id[17]; /* given by the list, as are `url` and the built-in `runbook` */
    struct alert_subject subject;
    enum alert_state state;
    uint64_t started_unix_ns;
    uint64_t ended_unix_ns;     /* only if it is resolved */
    enum resolution resolution; /* likewise */

    uint32_t pid; /* only if the subject is a process */
    char *name, *service, *version, *host;

    double value; /* when it came to its state */
    double current_value, peak_value, threshold;
    char *unit, *severity, *summary, *advice, *runbook, *url;
    struct alert_cause causes[MAX_ALERT_CAUSES]; /* the largest first */
    size_t cause_count;

    bool has_rules_advice; /* which an operator has written, so that nothing replaces it */
    uint32_t lives;        /* if it is about several lives of one service, how many; else 0 */

    bool is_complete;  /* no events were missing from the latest value */
    bool is_confirmed; /* false for a leak that no full collection has confirmed */
    bool has_incident; /* whose id is the alert's own */
    bool is_notified;  /* the notifiers have been told that it fires */

    json_t *callers; /* rows of a capture's result, which are passed on unread and never changed; NULL if none */
    char *callers_summary, *callers_problem;
};

/* With empty texts and one reference. */
struct alert *alert_new(void);
struct alert *alert_copy(const struct alert *alert);

/* Copies the text, repaired to valid UTF-8. NULL is the empty text. */
void alert_set_text(char **field, const char *text);

/* Copies the texts. There must be room for another cause. */
void alert_add_cause(struct alert *alert, enum cause cause, const char *family, const char *sample, uint64_t methods,
                     uint64_t jit_ns);

/* Takes the summary and the causes of a newer alert about the same subject. */
void alert_renew_evidence(struct alert *alert, const struct alert *newer);

/* A summary tells of the latest value that was above the threshold. This adds or removes a sentence that says so. */
void alert_mark_abated(struct alert *alert, bool has_abated);

/* The name of the largest cause, or the empty text. */
const char *alert_main_cause(const struct alert *alert);

/* The alerts of an older checkpoint have only their application's name. */
const char *alert_service(const struct alert *alert);

bool alert_is_about_process(const struct alert *alert);

/* The process id is empty for clrwatch itself. */
struct alert_subject alert_subject_of(const char *rule, const char *process_id);
bool alert_subjects_equal(const struct alert_subject *a, const struct alert_subject *b);

/* An array that holds a reference to each of its alerts. A zeroed struct is empty. */
struct alerts {
    struct alert **items;
    size_t count;
};

void alerts_append(struct alerts *alerts, struct alert *taken);
void alerts_remove_first(struct alerts *alerts);
struct alerts alerts_copy(const struct alerts *alerts); /* of each alert too, for another thread */
void alerts_clear(struct alerts *alerts);
