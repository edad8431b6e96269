/* The thread that runs the responder's jobs and compresses their answers, one at a time, so that the main loop never
 * waits for either. It asks the main thread before it takes more memory. The main thread calls all of these. */
#pragma once

#include "http/prepared_answer.h"
#include "http/responder.h"

#include <ev.h>

struct renderer;

/* `wake` is sent when an answer is ready, and when memory is wanted. */
struct renderer *renderer_new(struct ev_loop *loop, ev_async *wake, const struct responder *responder);
void renderer_free(struct renderer *renderer); /* it must be idle */

/* Either needs an idle renderer, which is busy until renderer_take() has given the answer. */
void renderer_render(struct renderer *renderer, const struct request *request, bool wants_gzip);
void renderer_compress(struct renderer *renderer, struct prepared_answer *prepared);

/* All the memory that the work in hand has asked for. The thread waits until that much is granted. */
size_t renderer_wanted_bytes(struct renderer *renderer);
void renderer_grant(struct renderer *renderer, size_t bytes);

/* A new reference, or NULL if no answer is ready. */
struct prepared_answer *renderer_take(struct renderer *renderer);
