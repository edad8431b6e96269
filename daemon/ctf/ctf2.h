/* Reads the properties and the field classes of one fragment of CTF 2 metadata, as far as LTTng writes them. The caller
 * owns the JSON. Only the reader's thread calls these.
 *
 * The first fault is kept and later calls give harmless values, so that a caller checks once, at the end.
 */
#pragma once

#include "common/arena.h"
#include "common/base.h"
#include "common/json.h"
#include "ctf/type.h"

/* Every number is read as a real, because Jansson rejects a whole text for one integer above INT64_MAX, and the
 * mappings of an enumeration may hold those. The numbers that matter here are exact as reals. */
#define CTF2_JSON_FLAGS JSON_DECODE_INT_AS_REAL

struct ctf2_reader {
    struct arena arena; /* owns the types, whose names are borrowed from the JSON */
    struct error *error;
    bool has_failed;
    bool is_unsupported; /* the fault is no damage, but something that LTTng never writes */
    uint32_t roles;      /* a bit for each role met in the latest scope */
};

void ctf2_reader_clear(struct ctf2_reader *reader);

void ctf2_damaged(struct ctf2_reader *reader, const char *property);

/* The text completes "this has ...". */
void ctf2_unsupported(struct ctf2_reader *reader, const char *format, ...) PRINTF_LIKE(2);

/* An absent property gives the fallback. */
const char *ctf2_text(struct ctf2_reader *reader, const json_t *object, const char *property, const char *fallback);
int64_t ctf2_signed(struct ctf2_reader *reader, const json_t *object, const char *property, int64_t fallback);
uint64_t ctf2_unsigned(struct ctf2_reader *reader, const json_t *object, const char *property, uint64_t fallback);

/* The type of a scope, or NULL if the fragment has none. `origin` is the scope's name in a field location. */
const struct ctf_type *ctf2_scope(struct ctf2_reader *reader, const json_t *fragment, const char *property,
                                  const char *origin);
