#include "common/buffer.h"

#include "common/base.h"

#include <string.h>

#define LARGE_BYTES (256 * KIB)

uint8_t *buffer_room(struct buffer *buffer, size_t size)
{
    if (buffer->start && buffer->start + buffer->size + size > buffer->capacity) {
        memmove(buffer->block, buffer->block + buffer->start, buffer->size);
        buffer->start = 0;
    }
    if (!buffer->block || buffer->size + size > buffer->capacity) {
        buffer->capacity = MAX(buffer->size + size, MAX(2 * buffer->capacity, 256));
        buffer->block = must(realloc(buffer->block, buffer->capacity));
    }
    return buffer->block + buffer->start + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), data, size);
    buffer->size += size;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    buffer->start = buffer->size ? buffer->start + size : 0;
}

void buffer_shrink(struct buffer *buffer)
{
    buffer->capacity = MAX(buffer->start + buffer->size, 1);
    buffer->block = must(realloc(buffer->block, buffer->capacity));
}

void buffer_map_if_large(struct buffer *buffer)
{
    if (buffer->size >= LARGE_BYTES && buffer->capacity < 2 * MAPPED_BLOCK_BYTES)
        buffer_room(buffer, 2 * MAPPED_BLOCK_BYTES); /* more than the heap keeps free, or that would be used */
}

void buffer_clear(struct buffer *buffer)
{
    free(buffer->block);
    *buffer = (struct buffer){ 0 };
}
