/* A type as the metadata declares it. Types live only until they are compiled into plans. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ctf_kind { CTF_INTEGER, CTF_FLOAT, CTF_STRING, CTF_STRUCT, CTF_VARIANT, CTF_ARRAY, CTF_SEQUENCE };

struct ctf_member {
    struct ctf_member *next;
    const char *name;
    const struct ctf_type *type;
};

struct ctf_label {
    struct ctf_label *next;
    const char *name;
    uint64_t low, high;
};

struct ctf_type {
    enum ctf_kind kind;
    uint32_t align_bits;
    uint32_t bits; /* integer, float */
    bool is_signed, is_text, is_big_endian;
    struct ctf_label *labels;       /* an enumeration is an integer with labels */
    struct ctf_member *members;     /* struct, variant */
    const struct ctf_type *element; /* array, sequence */
    uint64_t length;                /* array */
    const char *reference;          /* the earlier field that holds a sequence's length or a variant's tag */
};

/* Writers put one underscore before a name, so that it cannot be a keyword. */
static inline const char *ctf_plain_name(const char *name)
{
    return name + (*name == '_');
}
