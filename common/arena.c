#include "common/arena.h"

#include "common/base.h"

#include <stdalign.h>
#include <string.h>

struct arena_block {
    struct arena_block *next;
    size_t left;
    alignas(max_align_t) char data[];
};

void *arena_zalloc(struct arena *arena, size_t size)
{
    size = roundup(size, alignof(max_align_t));
    struct arena_block *block = arena->blocks;
    if (!block || block->left < size) {
        size_t capacity = MAX(size, 4 * KIB);
        block = must_zalloc(sizeof *block + capacity);
        block->next = arena->blocks;
        block->left = capacity;
        arena->blocks = block;
    }
    block->left -= size;
    return block->data + block->left;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_zalloc(arena, length + 1), text, length);
}

void arena_clear(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
