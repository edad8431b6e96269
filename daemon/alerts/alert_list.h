/* The pending, the firing and the recently resolved alerts. The list follows the rules' notices, and tells one listener
 * whenever an alert fires or resolves. It holds a reference to each alert. Only the main thread calls it. */
#pragma once

#include "alerts/links.h"
#include "alerts/notice.h"

#define MAX_RESOLVED_ALERTS 1000

struct alert_list;

struct alert_list_counters {
    uint64_t generation; /* grows with every change, so that a cache can tell when it is stale */
    uint64_t fired;
    uint64_t forgotten; /* resolved alerts that made room for newer ones */
};

/* The alert is borrowed. */
typedef void alert_listener(void *context, struct alert *alert);

struct alert_list *alert_list_new(void);
void alert_list_free(struct alert_list *list);

void alert_list_set_listener(struct alert_list *list, alert_listener *listener, void *context);

/* The daemon's address, for the links of later alerts. */
void alert_list_set_base_url(struct alert_list *list, const char *url);
const struct links *alert_list_links(const struct alert_list *list);

/* Applies the notice, and frees it. */
void alert_list_take(struct alert_list *list, struct notice *taken);

/* Puts back an alert of an earlier run, without telling the listener. */
void alert_list_restore(struct alert_list *list, struct alert *taken);

/* Says that an incident is kept of the alert, and makes its link lead there. */
void alert_list_link_incident(struct alert_list *list, struct alert *alert);

/* Starts a new generation, for a change that no notice has brought. */
void alert_list_mark_changed(struct alert_list *list);

struct alert_list_counters alert_list_counters(const struct alert_list *list);

/* These return references to the list's own alerts. The caller clears the array. */
struct alerts alert_list_current(const struct alert_list *list);    /* pending and firing, the oldest first */
struct alerts alert_list_all(const struct alert_list *list);        /* the resolved, oldest first; then the current */
struct alerts alert_list_by_urgency(const struct alert_list *list); /* firing, pending, resolved; the latest first */
