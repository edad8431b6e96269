/* Adds to a JIT alert the code that causes it, by a capture of call stacks. A capture holds a reference to its alert
 * until it ends. Only the main thread calls this. */
#pragma once

#include "alerts/notify/notifiers.h"
#include "capture/capturer.h"
#include "capture/samples.h"
#include "watchlist/watchlist.h"

/* All borrowed. */
struct caller_search {
    struct alert_list *list;
    struct notifiers *notifiers;
    struct capturer *capturer;
    const struct settings *settings;
    alert_listener *on_amended;
    void *context;
    const struct watchlist *watchlist; /* NULL until there is one */
};

/* For each alert that has just fired or resolved, before anyone is told. It never waits for the capture. */
void callers_seek(const struct caller_search *search, struct alert *alert);

/* The rest are for callers that are found in another way. */

bool callers_explain(const struct alert *alert);                   /* whether it is of a rule about compilations */
enum compilations callers_compilations(const struct alert *alert); /* whose stacks would explain it */
void callers_give(struct alert *alert, const json_t *callers);
char *callers_sentences(const json_t *all); /* "Called from ...", which the caller frees */
