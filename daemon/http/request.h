/* A request as its handler sees it: parameters already checked against the route's table, and ways to answer. */
#pragma once

#include "common/json.h"
#include "pipeline/ingest.h"
#include "session/keeper.h"
#include "stats/stats.h"

#define MAX_PARAMETERS 10

/* All that the API shows. Borrowed. */
struct api {
    struct stats *stats;
    struct ingest *ingest;
    struct keeper *keeper; /* NULL when attaching or replaying */
    const char *mode;
    uint64_t started_unix_ns;
};

enum parameter_type { PARAMETER_TEXT, PARAMETER_COUNT, PARAMETER_DURATION, PARAMETER_TIME, PARAMETER_CHOICE };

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
    uint64_t number;  /* a count, nanoseconds, or the index of a choice */
};

struct request {
    const struct api *api;
    const struct route *route;
    struct argument arguments[MAX_PARAMETERS];
    const struct process_view *process; /* if the path has an {id} */

    unsigned status;
    const char *content_type;
    char *body; /* owned */
};

struct route {
    const char *path;
    void (*handle)(struct request *request);
    const char *summary;
    const struct parameter *parameters[MAX_PARAMETERS];
};

/* False after it has answered with a 400 that names the parameter. */
bool request_take_argument(struct request *request, const char *name, const char *text);
void request_take_defaults(struct request *request);

struct argument request_argument(const struct request *request, const struct parameter *parameter);

void reply_json(struct request *request, json_t *body);                         /* takes it over */
void reply_text(struct request *request, const char *content_type, char *body); /* takes it over */

/* RFC 9457. */
void reply_problem(struct request *request, unsigned status, const char *format, ...) PRINTF_LIKE(3);
bool reply_bad_parameter(struct request *request, const char *name, const char *problem); /* returns false */
