#include "stats/spans.h"

#include "common/base.h"

#include <string.h>

#define MAX_OPEN 256

static void remove_at(struct spans *spans, size_t index)
{
    if (index < --spans->count)
        memmove(&spans->open[index], &spans->open[index + 1], (spans->count - index) * sizeof *spans->open);
}

bool spans_close(struct spans *spans, uint32_t tid, uint64_t key, struct span *ret)
{
    for (size_t i = spans->count; i-- > 0;)
        if (spans->open[i].key == key && spans->open[i].tid == tid) {
            *ret = spans->open[i];
            remove_at(spans, i);
            return true;
        }
    return false;
}

void spans_open(struct spans *spans, struct span span)
{
    spans_close(spans, span.tid, span.key, &(struct span){ 0 });
    spans_nest(spans, span);
}

void spans_nest(struct spans *spans, struct span span)
{
    if (spans->count == MAX_OPEN)
        remove_at(spans, 0);
    if (spans->count == spans->capacity) {
        spans->capacity = MAX(4, 2 * spans->capacity);
        spans->open = must(reallocarray(spans->open, spans->capacity, sizeof span));
    }
    spans->open[spans->count++] = span;
}

void spans_clear(struct spans *spans)
{
    free(spans->open);
    *spans = (struct spans){ 0 };
}
