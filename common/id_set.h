/* A set of 64-bit ids with a ceiling. A zeroed struct is an empty set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_set {
    uint64_t *slots; /* owned; open addressing, 0 marks a free slot */
    size_t capacity, count;
};

enum id_set_result { ID_ADDED, ID_KNOWN, ID_NO_ROOM };

/* The id 0 is always known. */
enum id_set_result id_set_add(struct id_set *set, uint64_t id, size_t max_count);
void id_set_clear(struct id_set *set);
