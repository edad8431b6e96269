/* All that a comparison has found, and its JSON. The caller owns the result, and any thread may call these. */
#pragma once

#include "analysis/comparison.h"
#include "api/compare/side.h"

struct compare_result {
    const char *operands[SIDES]; /* borrowed */
    struct members members[SIDES];
    struct phases phases[SIDES];
    struct criteria criteria;
    struct comparison comparison;
};

json_t *compare_result_json(const struct compare_result *result);
void compare_result_clear(struct compare_result *result);
