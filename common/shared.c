#include "common/shared.h"

#include <stdalign.h>
#include <stdatomic.h>

struct header {
    alignas(max_align_t) atomic_size_t references;
    void (*release)(void *block);
};

static struct header *header_of(const void *block)
{
    return (struct header *)block - 1;
}

void *shared_new(size_t size, void (*release)(void *block))
{
    struct header *header = must_zalloc(sizeof *header + size);
    atomic_init(&header->references, 1);
    header->release = release;
    return header + 1;
}

void *shared_ref(const void *block)
{
    if (block)
        atomic_fetch_add_explicit(&header_of(block)->references, 1, memory_order_relaxed);
    return (void *)block;
}

void shared_unref(const void *block)
{
    if (!block)
        return;
    /* Every holder's reads come before the release by the last one, and before a write by a sole one. */
    struct header *header = header_of(block);
    if (atomic_fetch_sub_explicit(&header->references, 1, memory_order_acq_rel) > 1)
        return;
    if (header->release)
        header->release(header + 1);
    free(header);
}

bool shared_is_private(const void *block)
{
    return atomic_load_explicit(&header_of(block)->references, memory_order_acquire) == 1;
}

void shelf_put(struct shelf *shelf, const void *block)
{
    pthread_mutex_lock(&shelf->lock);
    const void *old = shelf->block;
    shelf->block = block;
    pthread_mutex_unlock(&shelf->lock);
    shared_unref(old);
}

const void *shelf_get(struct shelf *shelf)
{
    pthread_mutex_lock(&shelf->lock);
    const void *block = shared_ref(shelf->block);
    pthread_mutex_unlock(&shelf->lock);
    return block;
}
