/* Reads the fields of a flat payload: numbers, strings and sequences of bytes, which is all that the runtime writes.
 *
 * A payload is a few runs, each of numbers at fixed offsets and then at most one field of variable length:
 *
 *     | id | size | name\0 | signature\0 | flags |
 *      run 0               run 1         run 2
 *
 * One walk marks where the runs end. After that any field is a single load, on any thread: neither a layout nor the
 * marks hold pointers.
 */
#pragma once

#include "common/text.h"
#include "ctf/type.h"

#define CTF_MAX_FIELDS 16
#define CTF_MAX_RUNS 7

enum ctf_field_kind { FIELD_UNSIGNED, FIELD_SIGNED, FIELD_FLOAT, FIELD_STRING, FIELD_BYTES };

struct ctf_field {
    uint8_t kind;
    uint8_t size; /* bytes of a number; 0 for the others */
    uint8_t run, run_align_mask;
    uint8_t offset; /* within the run */
};

struct ctf_run {
    uint8_t align_mask;
    uint8_t fixed_size;
    uint8_t tail;        /* FIELD_STRING, FIELD_BYTES, or 0 for none */
    uint8_t length_size; /* of the number just before a tail of bytes, which counts them */
};

struct ctf_layout {
    uint8_t field_count, run_count;
    struct ctf_run runs[CTF_MAX_RUNS];
    struct ctf_field fields[CTF_MAX_FIELDS];
    char names[CTF_MAX_FIELDS][40];
};

struct ctf_marks {
    uint32_t run_ends[CTF_MAX_RUNS];
};

/* False if the payload is not flat, or has too many fields or runs. */
bool ctf_layout_of(const struct ctf_type *payload, struct ctf_layout *ret);

/* The field's index, or -1. */
int ctf_layout_find(const struct ctf_layout *layout, const char *name);

/* Each size by itself, so that the copy is one load. */
static inline uint64_t ctf_load(const uint8_t *at, uint8_t size)
{
    uint64_t u64;
    uint32_t u32;
    uint16_t u16;
    if (size == 8) {
        memcpy(&u64, at, 8);
        return u64;
    }
    if (size == 4) {
        memcpy(&u32, at, 4);
        return u32;
    }
    if (size == 2) {
        memcpy(&u16, at, 2);
        return u16;
    }
    return size == 1 ? *at : 0;
}

#define CTF_OVERRUN SIZE_MAX

/* Returns the payload's size, or CTF_OVERRUN if it does not end within `room`, which is under 4 GiB. */
static inline size_t ctf_layout_walk(const struct ctf_layout *layout, const uint8_t *payload, size_t room,
                                     struct ctf_marks *ret)
{
    size_t at = 0;
    for (size_t i = 0; i < layout->run_count; i++) {
        const struct ctf_run *run = &layout->runs[i];
        at = ((at + run->align_mask) & ~(size_t)run->align_mask) + run->fixed_size;
        if (at > room)
            return CTF_OVERRUN;
        if (run->tail) {
            size_t size = run->tail == FIELD_STRING ? strnlen((const char *)payload + at, room - at) + 1
                                                    : ctf_load(payload + at - run->length_size, run->length_size);
            if (size > room - at)
                return CTF_OVERRUN;
            at += size;
        }
        ret->run_ends[i] = (uint32_t)at;
    }
    return at;
}

/* The rest take a payload that has been walked. A field of another kind than asked for reads as zero, or as empty. */

static inline uint32_t ctf_field_offset(const struct ctf_field *field, const struct ctf_marks *marks)
{
    uint32_t mask = field->run_align_mask;
    return (field->run ? (marks->run_ends[field->run - 1] + mask) & ~mask : 0) + field->offset;
}

/* Not sign-extended. */
static inline uint64_t ctf_field_bits(const struct ctf_field *field, const uint8_t *payload,
                                      const struct ctf_marks *marks)
{
    return ctf_load(payload + ctf_field_offset(field, marks), field->size);
}

/* A string without its terminator, or a sequence of bytes. */
static inline struct raw_text ctf_field_bytes(const struct ctf_field *field, const uint8_t *payload,
                                              const struct ctf_marks *marks)
{
    uint32_t start = ctf_field_offset(field, marks), end = marks->run_ends[field->run] - (field->kind == FIELD_STRING);
    return (struct raw_text){ .data = payload + start, .size = field->size ? 0 : end - start };
}

double ctf_field_real(const struct ctf_field *field, const uint8_t *payload, const struct ctf_marks *marks);
