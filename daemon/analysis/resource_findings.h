/* The checks of findings.c that are about memory and CPU. Each returns its evidence, which the caller frees, or NULL.
 * They read only a detail, so any thread may call them. */
#pragma once

#include "tracker/detail.h"

char *find_memory_near_limit(const struct detail *detail);
char *find_heap_growth(const struct detail *detail);
char *find_cpu_throttling(const struct detail *detail);
char *find_leaked_assemblies(const struct detail *detail);
