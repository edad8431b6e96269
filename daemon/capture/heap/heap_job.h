/* Takes the heap graph of any local .NET process, traced or not, as a job of the capturer's. Its latest two results are
 * kept. Submit on the main thread; the rest is for a thread that may block. */
#pragma once

#include "capture/capturer.h"

/* What the capturer knows the process by. */
struct heap_key {
    char text[24];
};
struct heap_key heap_key_of(uint32_t host_pid);

/* The result is of the schema HeapGraph. The context needs only its settings and `cancel_fd`. */
json_t *heap_take(struct job_context *context, uint32_t host_pid, struct error *error);
void heap_submit(struct capturer *capturer, uint32_t host_pid, capture_done *done, void *context);

/* A new value, or NULL. An `age` of 0 is the latest. A graph outlives its process, but not the reuse of its pid. */
json_t *heap_kept(struct kept_results *kept, uint32_t host_pid, unsigned age);
