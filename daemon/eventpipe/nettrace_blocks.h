/* Reads the blocks of a nettrace stream, for nettrace.c alone. The reader holds all the state. */
#pragma once

#include "eventpipe/nettrace.h"

#define FIRST_VERSION_OF_BARE_BLOCKS 6

/* With the numbers of version 6. */
enum block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_CLASSES,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN
};

/* False if it is malformed or past a limit. A kind that we do not know is skipped. */
bool nettrace_read_block(struct nettrace *reader, unsigned kind, struct cursor block);

static inline struct cursor cursor_part(struct cursor *c, size_t size)
{
    const uint8_t *data = cursor_take(c, size);
    return data ? cursor_over(data, size) : cursor_over("", 0);
}
