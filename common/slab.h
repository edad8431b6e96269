/* Blocks of one size, cut from huge pages: a page fault for every 4 KiB would cost more than filling it does.
 *
 * Any thread may take a block, and owns it until it gives it back. The memory is then used again, and returns to
 * the system only on request.
 */
#pragma once

#include "common/base.h"

#define SLAB_BLOCK (32 * KIB)

void *slab_take(void) __attribute__((returns_nonnull)); /* not zeroed */
void slab_give_back(void *block);

/* Returns most of the memory of one unused block to the system, if there is such a block. */
void slab_release_one(void);
