/* Takes the records of watches, which are live EventPipe sessions. A watch has one process, and is ahead of LTTng. So
 * it takes in no other process, charges no other with its loss, and leaves its host's time alone. Every worker hears of
 * every watch, and all but the one that has its process are done after one test.
 *
 * It borrows one worker's table and lifetime, and only that worker's thread calls it. */
#pragma once

#include "tracker/lifetime.h"

struct watches {
    struct table *table;
    struct lifetime *lifetime;
    uint64_t expects_exit_until_ns; /* on our own clock */
};

/* The event is NULL if it could not be decoded. */
void watches_take_event(struct watches *watches, struct trace *watch, const struct event_record *record,
                        const struct clr_event *event);
void watches_take_loss(struct watches *watches, const struct trace *watch, const struct loss_record *loss);
void watches_advance(struct watches *watches, struct trace *watch, uint64_t watermark_ns);
void watches_close(struct watches *watches, struct trace *watch, uint64_t time_ns);

/* A stream ends a moment before its process does. Call this again soon for as long as it returns true. */
bool watches_collect_exits(struct watches *watches, const struct traces *traces);
