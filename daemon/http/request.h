/* A request as its handler sees it: parameters already checked against the route's table, and ways to answer. */
#pragma once

#include "api/api.h"
#include "common/buffer_text.h"
#include "common/json.h"

#define MAX_PARAMETERS 10
#define MAX_ANSWER_BYTES (48 * MIB)

enum parameter_type {
    PARAMETER_TEXT,
    PARAMETER_COUNT,
    PARAMETER_DURATION,
    PARAMETER_TIME,
    PARAMETER_CHOICE,
    PARAMETER_CHOICES, /* several, with commas between */
    PARAMETER_SWITCH,
    PARAMETER_ADDRESS,
};

struct parameter {
    const char *name;
    enum parameter_type type;
    const char *fallback; /* as one would type it; NULL if there is no default */
    uint64_t min, max;
    const char *const *choices; /* ends with NULL */
    const char *help;
};

struct argument {
    const char *text; /* NULL if absent with no default */
    uint64_t number;  /* a count, nanoseconds, the index of a choice, or a bit for each choice */
};

struct answer {
    unsigned status; /* 0 until there is one */
    const char *content_type;
    char *body; /* owned */
    size_t size;
    const char *file_name; /* for a download; else NULL */
    const char *caveat;    /* why a body that has no room to say so is incomplete; else NULL */
};

struct request {
    const struct api *api;
    const struct route *route;
    char path_word[64]; /* what stands for the {word} in the route's path */
    struct argument arguments[MAX_PARAMETERS];
    bool has_token;

    const struct process_view *process; /* if the word is {id}; valid until the handler returns */
    const struct detail *detail;        /* likewise, if the route wants it */

    json_t *input; /* owned; from the route's start() or gather(), if it has one */

    void (*resume)(struct request *request);              /* for a route's start() */
    void (*claim)(struct request *request, size_t bytes); /* NULL where memory has no budget, as in a report */
    struct answer answer;
};

/* What an answer is made from, and so for how long it can be used again. */
enum freshness { FRESH_EACH_TIME, FRESH_PER_SNAPSHOT, FRESH_PER_CHANGE, FRESH_FOR_GOOD };

/* A handler runs on the render thread, unless its route is a probe. */
struct route {
    const char *path;
    void (*handle)(struct request *request);

    /* Optional, on the main thread, just before the handler: returns as its input what only that thread may read. */
    json_t *(*gather)(const struct request *request);

    /* Optional, on the main thread: begins something that takes time. Then or later it sets an answer, or the input for
     * the handler, and calls resume(). The request lives until then. */
    void (*start)(struct request *request);

    bool
        is_probe; /* answered at once on the main thread, so its work and its answer must be small whatever the input */

    const char *summary;
    const struct parameter *parameters[MAX_PARAMETERS];
    const char *schema;      /* of its JSON, in schemas.json; NULL if it answers none */
    const char *other_types; /* of content, with spaces between */
    enum freshness freshness;
    bool is_post;   /* it acts, and so is closed to the pages of other origins */
    bool is_public; /* it tells nothing of this host, and needs no token */
    bool wants_detail;
    enum aspect needs; /* without which it would show an empty table */
};

/* False after it has answered with a 400 that names the parameter. The text is borrowed. */
bool request_take_argument(struct request *request, const char *name, const char *text);
void request_take_defaults(struct request *request);

struct argument request_argument(const struct request *request, const struct parameter *parameter);

/* Answers about the process, which is NULL if there is none. It waits for the worker if the route wants detail. */
void request_handle_process(struct request *request, const struct process_view *process);

/* A handler that builds a long body calls this as it goes, with what else it holds apart from JSON values. It may wait
 * until there is room. False once that is more than one answer should take. */
bool request_claim(struct request *request, struct buffer *body, size_t other_bytes);

/* Each takes over the body. */
void reply_json(struct request *request, json_t *body);
void reply_buffer(struct request *request, const char *content_type, struct buffer *body);

/* RFC 9457. */
void reply_problem(struct request *request, unsigned status, const char *format, ...) PRINTF_LIKE(3);
bool reply_bad_parameter(struct request *request, const char *name, const char *problem); /* returns false */
void reply_too_large(struct request *request, const char *remedy);
void reply_no_process(struct request *request);
void reply_needs_profile(struct request *request, enum profile profile);

/* False after it has answered with a 400, if the span ends before it starts. */
bool check_time_span(struct request *request, const struct parameter *from, const struct parameter *to);
