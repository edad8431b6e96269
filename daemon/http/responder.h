/* All that the server knows of what it serves. The server sees to connections, access, order, caching and memory; a
 * responder gives paths their meaning and makes the answers.
 *
 * The main thread calls everything but run_job(), which the render thread calls. */
#pragma once

#include "http/request.h"

/* Tells whether an earlier answer will do for a request. */
struct cache_key {
    bool is_kept;     /* whether the answer may be used again at all */
    uint64_t url;     /* a hash of all that the client has asked for */
    uint64_t version; /* what the answer is made from, as one number that grows with each change */
    unsigned series;  /* versions can be compared only within one series */
};

/* A job says through this how much memory it holds, and is made to wait until there is room. */
typedef void claim_function(void *context, size_t bytes);

struct responder {
    const void *context; /* for open() */
    const char *hint;    /* for a client whose path leads nowhere */

    /* Sets the request's resource and state. close() follows as soon as the request has its answer. */
    void (*open)(const void *context, struct request *request, const char *method, const char *path);
    void (*close)(struct request *request);

    /* For a request that was admitted, with each argument of its URL. The texts last as long as the request. False
     * after it has set an answer. */
    bool (*take_argument)(struct request *request, const char *name, const char *text);

    /* After the last argument. It may set an answer, and then or later it calls the request's resume(). */
    void (*begin)(struct request *request);

    struct cache_key (*cache_key)(const struct request *request); /* as of now */

    /* A job holds copies of all that the answer needs: the client may go, and the settings may change, while it runs.
     */
    void *(*new_job)(const struct request *request);
    struct answer (*run_job)(void *job, claim_function *claim, void *claim_context);
    void (*free_job)(void *job);
};
