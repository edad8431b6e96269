/* Prints a comparison to standard output. Both formats borrow all, on the main thread. */
#pragma once

#include "analysis/comparison.h"
#include "cli/compare_side.h"

/* All that `compare` has found. */
struct compare_result {
    const char *operands[SIDES];
    struct members members[SIDES];
    struct phases phases[SIDES];
    struct criteria criteria;
    struct comparison comparison;
};

void compare_print_text(const struct compare_result *result);
void compare_print_json(const struct compare_result *result);
