/* The current and the recent alerts, each the JSON object that the API shows. Belongs to the main thread. */
#pragma once

#include "common/json.h"

#define MAX_RESOLVED_ALERTS 1000

struct alert_list {
    json_t *current;  /* pending and firing, by rule and process */
    json_t *resolved; /* oldest first */
    uint64_t generation;
    uint64_t fired, forgotten;
    char base_url[1024]; /* of this daemon, for links; if empty, they name the files of the manual */

    void (*on_change)(void *context, json_t *alert); /* it has fired or resolved; may be NULL */
    void *context;
};

void alert_list_init(struct alert_list *list);
void alert_list_destroy(struct alert_list *list);

void alert_list_set_base_url(struct alert_list *list, const char *url);

/* A link to a heading of the manual. */
json_t *alert_list_manual_link(const struct alert_list *list, const char *page, const char *heading);

/* Takes over a notice, as judge.h describes it. */
void alert_list_take(struct alert_list *list, json_t *taken);

/* A new array: firing, pending, then resolved, and the latest first in each. */
json_t *alert_list_all(const struct alert_list *list);

/* A text field, or "" if it is null. */
const char *alert_text(const json_t *alert, const char *field);
bool alert_is(const json_t *alert, const char *state);
bool alerts_have_same_subject(const json_t *a, const json_t *b);
