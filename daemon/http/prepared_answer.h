/* An answer that is ready to send to any number of clients. A shared block. The render thread may make one, and read
 * its answer; all else is for the main thread. */
#pragma once

#include "common/shared.h"
#include "http/request.h"

#include <microhttpd.h>

struct page {
    struct answer answer;
    char tag[24];          /* for ETag; from the body, so it outlasts a snapshot that changed nothing in it */
    struct buffer gzipped; /* empty until it is first asked for */
    struct MHD_Response *responses[2]; /* owned; plain and gzipped, each made when it is first needed */
    size_t readers;                    /* clients that it is being sent to */
};

struct page *page_new(struct answer *answer); /* takes over its body */

static inline size_t page_bytes(const struct page *page)
{
    return page->answer.size + page->gzipped.size;
}

/* Whether it has no compressed form yet, and is large enough to gain from one. */
bool page_lacks_gzip(const struct page *page);

/* Returns that form. `on_growth` is told each size before it is reached. */
struct buffer page_gzip(const struct page *page, void (*on_growth)(void *context, size_t size), void *context);
