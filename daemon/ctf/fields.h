/* Reads the fields of a flat payload: numbers, strings and runs of bytes, which is all that the runtime writes.
 * A layout holds no pointers, so it can be copied to another thread. */
#pragma once

#include "common/text.h"
#include "ctf/type.h"

#define CTF_MAX_FIELDS 16

enum ctf_field_kind { FIELD_UNSIGNED, FIELD_SIGNED, FIELD_FLOAT, FIELD_STRING, FIELD_BYTES };

struct ctf_field {
    uint8_t kind;
    uint8_t size;  /* bytes of a number; a run of bytes takes its length from the field before it */
    uint8_t align; /* bytes */
};

struct ctf_layout {
    uint8_t field_count;
    struct ctf_field fields[CTF_MAX_FIELDS];
    char names[CTF_MAX_FIELDS][40];
};

struct ctf_value {
    union {
        uint64_t number; /* sign-extended if signed */
        double real;
    };
    struct raw_text bytes; /* a string or a run of bytes; empty for a number */
};

/* False if the payload is not flat. */
bool ctf_layout_of(const struct ctf_type *payload, struct ctf_layout *ret);

/* The field's index, or -1. */
int ctf_layout_find(const struct ctf_layout *layout, const char *name);

bool ctf_layout_read(const struct ctf_layout *layout, const uint8_t *payload, size_t size, struct ctf_value *values);
