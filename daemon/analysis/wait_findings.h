/* The checks of findings.c that are about threads which wait. Each returns its evidence, which the caller frees, or
 * NULL. They read only a detail, so any thread may call them. */
#pragma once

#include "tracker/detail.h"

char *find_pool_starvation(const struct detail *detail);
char *find_lock_contention(const struct detail *detail);
