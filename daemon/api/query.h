/* A question to the API and its reply, whoever asks: the HTTP server, or `report --view`.
 *
 * Whoever asks owns the query. It sets the api and the route, gives the arguments, calls query_run(), and reads the
 * reply. The route's handler finds its arguments already checked, and replies exactly once. One thread uses a query at
 * a time; struct route says which that is in the daemon. */
#pragma once

#include "api/api.h"
#include "api/table.h"
#include "common/buffer_text.h"
#include "common/json.h"

#define MAX_PARAMETERS 16
#define MAX_TABLES 10
#define MAX_ANSWER_BYTES (48 * MIB)

enum refusal {
    REFUSAL_NONE,
    REFUSAL_BAD_QUERY,
    REFUSAL_FORBIDDEN,
    REFUSAL_NOT_FOUND,
    REFUSAL_NOT_POSSIBLE, /* for this process, as it is being recorded */
    REFUSAL_BUSY,
    REFUSAL_UNAVAILABLE, /* for now */
};

/* Either a body or a refusal. */
struct reply {
    const char *content_type;
    struct buffer body;
    size_t text_size;      /* as in struct answer */
    const char *file_name; /* for a download; else NULL */
    const char *caveat;    /* why a body that has no room to say so is incomplete; else NULL */

    enum refusal refusal;
    char *problem;             /* owned; the reason, for people */
    char *bad_parameter;       /* owned; its name, or NULL */
    const char *needs_profile; /* the profile that would help, or NULL */
};

struct query {
    const struct api *api;
    const struct route *route;
    char path_word[64]; /* what stands for the {word} in the route's path */
    struct argument arguments[MAX_PARAMETERS];
    bool has_token;

    const struct process_view *process; /* if the word is its id; valid until the handler returns */
    const struct detail *detail;        /* likewise, if the route wants it */

    json_t *input; /* owned; from the route's start() or gather(), if it has one */

    void (*resume)(struct query *query);        /* for a route's start() */
    void (*claim)(void *context, size_t bytes); /* NULL where memory has no budget, as in a report */
    void *context;                              /* of whoever set those two */
    struct gzip_writer *compressed;             /* owned; the beginning of a long body, or NULL */
    struct reply reply;
};

/* What an answer is made from, and so for how long it can be used again. */
enum freshness { FRESH_EACH_TIME, FRESH_PER_SNAPSHOT, FRESH_PER_CHANGE, FRESH_FOR_GOOD };

/* A handler runs on the render thread, unless its route is a probe. */
struct route {
    const char *path;
    void (*handle)(struct query *query);

    /* Optional, on the main thread, just before the handler: returns as its input what only that thread may read. */
    json_t *(*gather)(const struct query *query);

    /* Optional, on the main thread: begins something that takes time. Then or later it sets an answer, or the input for
     * the handler, and calls resume(). The query lives until then. */
    void (*start)(struct query *query);

    /* A probe is answered at once on the main thread, so its work and its answer must be small whatever the input. */
    bool is_probe;

    const char *summary;
    const struct parameter *parameters[MAX_PARAMETERS];
    const struct table *tables[MAX_TABLES]; /* its lists; a request is for the first unless it names another */
    const char *schema;                     /* of its JSON, in schemas.json; NULL if it answers none */
    const char *other_types;                /* of content, with spaces between */
    const struct route *on_delete;          /* optional; undoes a POST to the same path */
    enum freshness freshness;
    bool is_post;   /* it acts, and so is closed to the pages of other origins */
    bool is_public; /* it tells nothing of this host, and needs no token */
    bool wants_detail;
    enum aspect needs; /* without which it would show an empty table */
};

/* False after it has refused, naming the parameter. The text is borrowed. */
bool query_take_argument(struct query *query, const char *name, const char *text);
void query_take_defaults(struct query *query);

struct argument query_argument(const struct query *query, const struct parameter *parameter);

/* The route's table that the arguments are for. NULL if they name one that it lacks. */
const struct table *query_table(const struct query *query);

/* What the arguments ask of the table, or its preview if they are for another. */
struct table_request query_table_request(const struct query *query, const struct table *table);

/* Answers with the members of `head`, which it takes over, and a page of the route's only table. The rows are rendered
 * one by one, since a tree of them all would take ten times the memory of its text. */
void reply_table(struct query *query, json_t *head, const struct rows *rows);

/* Frees the input and the reply. */
void query_clear(struct query *query);

/* Calls the handler, with the process that the path word names if the route is about one. */
void query_run(struct query *query);

/* Runs the route's start(), unless the process does not exist. Either way resume() is called, then or later. */
void query_start(struct query *query);

/* Answers about the process, which is NULL if there is none. It waits for the worker if the route wants detail. */
void query_run_on_process(struct query *query, const struct process_view *process);

/* A handler that builds a long body calls this as it goes, with what else it holds apart from JSON values. It may wait
 * until there is room. False once that is more than one answer should take. */
bool query_claim(struct query *query, struct buffer *body, size_t other_bytes);

/* The same for a handler that only appends to its body. Of a long answer for HTTP, it moves the text so far into gzip,
 * which takes less than a tenth of the memory. reply_buffer() joins the rest to that. */
bool query_claim_and_compress(struct query *query, struct buffer *body);

/* Each takes over the body. */
void reply_json(struct query *query, json_t *body);
void reply_buffer(struct query *query, const char *content_type, struct buffer *body);

/* Each of these refuses. */
void reply_problem(struct query *query, enum refusal refusal, const char *format, ...) PRINTF_LIKE(3);
bool reply_bad_parameter(struct query *query, const char *name, const char *problem); /* returns false */
void reply_too_large(struct query *query, const char *remedy);
void reply_no_process(struct query *query);
void reply_needs_profile(struct query *query, enum profile profile);

/* False after it has refused, if the span ends before it starts. */
bool check_time_span(struct query *query, const struct parameter *from, const struct parameter *to);
