/* An answer that is ready to send to any number of clients. A shared block. The render thread may make one, and read
 * its answer; all else is for the main thread. */
#pragma once

#include "common/shared.h"
#include "http/request.h"

#include <microhttpd.h>

struct prepared_answer {
    struct answer answer;
    char tag[24];          /* for ETag; from the body, so it outlasts a snapshot that changed nothing in it */
    struct buffer gzipped; /* empty until it is first asked for */
    struct MHD_Response *responses[2]; /* owned; plain and gzipped, each made when it is first needed */
    size_t readers;                    /* clients that it is being sent to */
};

struct prepared_answer *prepared_answer_new(struct answer *answer); /* takes over its body */

static inline size_t prepared_answer_bytes(const struct prepared_answer *prepared)
{
    return prepared->answer.size + prepared->gzipped.size;
}

/* Whether it has no compressed form yet, and is large enough to gain from one. */
bool prepared_answer_lacks_gzip(const struct prepared_answer *prepared);

/* Returns that form. `on_growth` is told each size before it is reached. */
struct buffer prepared_answer_gzip(const struct prepared_answer *prepared,
                                   void (*on_growth)(void *context, size_t size), void *context);
