/* Writes Prometheus's text format: a metric's help and type, and then its samples. The caller owns the struct and its
 * buffer, and uses them on one thread. */
#pragma once

#include "api/query.h"
#include "common/buffer_text.h"
#include "common/histogram.h"

struct exposition {
    struct query *query; /* that its memory is claimed for; may be NULL */
    struct buffer out;
    char metric[128]; /* the one that samples now belong to */
};

/* `name` is without the prefix clrwatch_. */
void exposition_begin(struct exposition *e, const char *name, const char *type, const char *help);

/* `labels` and `more` are lists that label_list() has made, or NULL. */
void exposition_sample(struct exposition *e, const char *labels, const char *more, double value);
void exposition_histogram(struct exposition *e, const char *labels, const char *more,
                          const struct histogram *histogram);

/* From names and values in turn, ending with NULL. The caller frees it. */
char *label_list(const char *name, ...) __attribute__((sentinel));
