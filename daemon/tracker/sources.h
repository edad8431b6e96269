/* Chooses the source of each event for a process that is, or has been, watched over EventPipe.
 *
 * One source is the process's main one: it gives the process its time, and its JIT, loader and GC events. That is LTTng
 * wherever LTTng records the process, and else the watch. Beside LTTng, a watch gives the types of exceptions and the
 * thread pool. It gives exceptions and lock waits only if the LTTng session lacks them. Otherwise LTTng has them, the
 * waits for a System.Threading.Lock too, since the watch's keywords switch them on for both.
 *
 * It keeps no state of its own, and runs on the worker's thread. */
#pragma once

#include "tracker/table.h"

/* That watch is the process's from this time on. One that it had before has ended. */
void sources_begin_watch(struct table *table, struct tracked *tracked, const struct trace *watch, uint64_t time_ns);
void sources_end_watch(struct table *table, struct tracked *tracked);

/* Each takes a record of the process's watch. An event that could not be decoded has only its time. */
void sources_take_event(struct table *table, struct tracked *tracked, const struct trace *watch,
                        const struct clr_event *event);
void sources_take_unusable_event(struct tracked *tracked, const struct trace *watch, uint64_t time_ns);
void sources_take_loss(struct tracked *tracked, const struct trace *watch, const struct loss_record *loss);
void sources_take_watermark(struct table *table, struct tracked *tracked, const struct trace *watch);

/* That trace of LTTng records the process from this time on, and becomes its main source. */
void sources_join_lttng(struct table *table, struct tracked *tracked, const struct trace *trace, uint64_t time_ns);

/* Whether an event from LTTng counts, for a process that has claims. */
bool sources_admit_from_lttng(struct tracked *tracked, const struct clr_event *event);
