/* A request as the transport knows it, and its answer. What a path or a parameter means is the responder's business.
 * A request belongs to its connection, and to the main thread. Any thread may make an answer. */
#pragma once

#include "common/base.h"
#include "common/buffer_text.h"
#include "common/text.h"

/* What a path leads to. */
struct resource {
    const void *id;    /* the same for all paths of one route; NULL if the path leads nowhere */
    bool is_post;      /* it acts, and so is closed to the pages of other origins */
    bool is_public;    /* it needs no token */
    bool takes_delete; /* beside POST, to undo that */
};

struct answer {
    unsigned status; /* 0 until there is one */
    const char *content_type;
    char *body; /* owned */
    size_t size;
    size_t text_size;      /* if the body is kept only as gzip, its size without that; else 0 */
    const char *file_name; /* for a download; else NULL */
    const char *caveat;    /* why a body that has no room to say so is incomplete; else NULL */
};

struct request {
    struct resource resource;
    bool has_token;
    void *state; /* the responder's, from its open() to its close() */
    struct answer answer;

    /* Sends the answer if there is one, and else has one rendered. The responder may be closed before it returns. */
    void (*resume)(struct request *request);
};

/* RFC 9457, with one further member unless `name` is NULL. */
struct answer problem_answer(unsigned status, const char *detail, const char *name, const char *value);

/* Gives the request such an answer. */
void request_refuse(struct request *request, unsigned status, const char *format, ...) PRINTF_LIKE(3);
