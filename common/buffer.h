/* A byte queue: append at the back, consume at the front. A zeroed struct is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *block; /* owned */
    size_t capacity, start, size;
};

static inline uint8_t *buffer_data(const struct buffer *buffer)
{
    return buffer->block ? buffer->block + buffer->start : NULL;
}

/* At least `size` writable bytes at the back. Add what was written to `buffer->size`. */
uint8_t *buffer_room(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_consume(struct buffer *buffer, size_t size);
void buffer_clear(struct buffer *buffer); /* frees the memory */
