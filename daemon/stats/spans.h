/* Starts that wait for their end. Some never get one (a failed compilation), so the oldest makes room. A set belongs
 * to one process, and only its worker uses it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint32_t tid;
    uint32_t detail; /* whatever the end needs to know of the start */
    uint64_t key;
    uint64_t start_ns;
};

/* A zeroed struct is empty. */
struct spans {
    struct span *open; /* owned; oldest first */
    size_t count, capacity;
};

/* Replaces an open span of the same thread and key. */
void spans_open(struct spans *spans, struct span span);

/* Leaves such a span open around the new one. */
void spans_nest(struct spans *spans, struct span span);
bool spans_close(struct spans *spans, uint32_t tid, uint64_t key, struct span *ret);
void spans_clear(struct spans *spans);
