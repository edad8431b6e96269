/* A capture of call stacks as a job of the capturer's: it names the frames by the process's code map, finds the
 * callers' lines, and tells the process's worker what it has learnt. The main thread submits it. */
#pragma once

#include "capture/capture.h"
#include "capture/capturer.h"

#define MIN_CAPTURE (100 * MILLISECOND)
#define MAX_CAPTURE (30 * SECOND)

/* The result is as stacks_json() makes it. A duration of 0 is the configured one. */
void stacks_submit(struct capturer *capturer, const char *process_id, struct capture_order order, capture_done *done,
                   void *context);
