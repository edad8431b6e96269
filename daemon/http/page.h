/* An answer that is ready to send to any number of clients. A shared block, for the main thread only. */
#pragma once

#include "common/shared.h"
#include "http/request.h"

#include <microhttpd.h>

struct page {
    struct answer answer;
    char tag[24];     /* for ETag; from the body, so it outlasts a snapshot that changed nothing in it */
    uint8_t *gzipped; /* owned; NULL until it is first asked for */
    size_t gzipped_size;
    struct MHD_Response *responses[2]; /* owned; plain and gzipped, each made when it is first needed */
    size_t readers;                    /* clients that it is being sent to */
};

struct page *page_new(struct answer *answer); /* takes over its body */

/* False if it is too small to gain from that. */
bool page_compress(struct page *page);
