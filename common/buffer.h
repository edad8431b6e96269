/* A byte queue: append at the back, consume at the front. A zeroed struct is empty.
 *
 * The buffer owns its bytes until buffer_clear(), and appending may move them. It has no lock, so one thread uses it at
 * a time.
 */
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
void buffer_shrink(struct buffer *buffer); /* to its contents; even an empty one then has a block */
void buffer_clear(struct buffer *buffer);  /* frees the memory */

/* The program has malloc() map blocks of this size singly, and keep smaller ones for reuse when they are freed. */
#define MAPPED_BLOCK_BYTES ((size_t)8 << 20)

/* Moves a large buffer into such a block, so that freeing it gives the memory back at once. What is not written takes
 * no memory. */
void buffer_map_if_large(struct buffer *buffer);
