/* The parameters that a route takes, and the parsing of their values. Each is declared once, and both the checks and
 * the OpenAPI description come from that declaration. It keeps no state, so any thread may call it. */
#pragma once

#include "common/base.h"

enum parameter_type {
    PARAMETER_TEXT,
    PARAMETER_COUNT,
    PARAMETER_DURATION,
    PARAMETER_TIME,
    PARAMETER_CHOICE,
    PARAMETER_CHOICES, /* several, with commas between */
    PARAMETER_SWITCH,
    PARAMETER_ADDRESS,
};

struct parameter {
    const char *name;
    enum parameter_type type;
    const char *fallback; /* as one would type it; NULL if there is no default */
    uint64_t min, max;
    const char *const *choices; /* ends with NULL */
    const char *help;
};

struct argument {
    const char *text; /* NULL if absent with no default */
    uint64_t number;  /* a count, nanoseconds, the index of a choice, or a bit for each choice */
};

/* The argument borrows the text. */
bool parameter_parse(const struct parameter *parameter, const char *text, struct argument *ret, struct error *error);
