#include "common/slab.h"

#include <pthread.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *free_blocks; /* each starts with the address of the next */
static char *page;
static size_t page_used = HUGE_PAGE;

static void *cut_block(void)
{
    if (page_used == HUGE_PAGE) {
        bool is_first = !page; /* which is all that a small host needs, and then only a part of it */
        page = must(aligned_alloc(HUGE_PAGE, HUGE_PAGE));
        page_used = 0;
        if (!is_first)
            madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
    }
    page_used += SLAB_BLOCK;
    return page + page_used - SLAB_BLOCK;
}

void *slab_take(void)
{
    pthread_mutex_lock(&lock);
    void *block = free_blocks;
    if (block)
        free_blocks = *(void **)block;
    else
        block = cut_block();
    pthread_mutex_unlock(&lock);
    return block;
}

void slab_give_back(void *block)
{
    pthread_mutex_lock(&lock);
    *(void **)block = free_blocks;
    free_blocks = block;
    pthread_mutex_unlock(&lock);
}
