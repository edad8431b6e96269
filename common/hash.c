#include "common/hash.h"

#include <sys/auxv.h>

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void)
{
    /* Hashed, because the C library makes its stack canary from the same bytes. */
    hash_seed = XXH3_64bits((const void *)getauxval(AT_RANDOM), 16);
}
