/* Runs captures one at a time, each on a thread of its own, which also names the frames and finds the callers' lines.
 * The capturer owns the waiting jobs and their results. Only the main thread calls it, and is called back. */
#pragma once

#include "capture/capture.h"
#include "common/json.h"
#include "tracker/workers.h"

#include <ev.h>

#define MAX_CAPTURE (30 * SECOND)

struct capturer;

/* The result is as stacks_json() makes it, and the callee owns it. It is NULL if there is a problem. */
typedef void capture_done(void *context, json_t *result, const char *problem);

/* The settings are borrowed, and may change between captures. */
struct capturer *capturer_new(struct ev_loop *loop, struct stats *stats, const struct settings *settings);

/* Cuts the running capture short, and answers every one that is waiting. */
void capturer_free(struct capturer *capturer);

/* Whether a person may have a capture of that process now. */
bool capturer_is_free_for(const struct capturer *capturer, const char *process_id, struct error *error);

/* `done` is called later, or at once if too many are waiting. A duration of 0 is the configured one. */
void capturer_submit(struct capturer *capturer, const char *process_id, struct capture_order order, capture_done *done,
                     void *context);
