/* Parses one top-level TSDL statement: a type declaration, or a block such as `trace`, `stream` or `event`. The trace
 * owns its scope, and the caller owns the scratch arena. Only the reader's thread calls these. */
#pragma once

#include "common/arena.h"
#include "common/base.h"
#include "ctf/lexer.h"
#include "ctf/type.h"

/* The named types of one trace. A zeroed struct is empty. */
struct tsdl_scope {
    struct arena arena;
    struct ctf_member *types;
    size_t type_count;
    size_t comparisons; /* of names, to find lengths, tags and options */
};

/* `name = value;` or `name := type;` */
struct tsdl_attribute {
    struct tsdl_attribute *next;
    struct token name, value;
    const struct ctf_type *type;
};

struct tsdl_block {
    struct token keyword; /* TOKEN_END if the statement only declared a type */
    struct tsdl_attribute *attributes;
};

/* A block points into the text and into `scratch`. */
bool tsdl_parse(struct tsdl_scope *scope, struct arena *scratch, const char *text, size_t length,
                struct tsdl_block *ret, struct error *error);

/* An absent attribute gives NULL, the fallback, or an empty token. */
const struct ctf_type *tsdl_type(const struct tsdl_block *block, const char *name);
uint64_t tsdl_number(const struct tsdl_block *block, const char *name, uint64_t fallback);
struct token tsdl_value(const struct tsdl_block *block, const char *name);

bool tsdl_is_big_endian(const struct tsdl_block *block);
