/* Prints a comparison to standard output, for people. It borrows all, on the main thread. */
#pragma once

#include "api/compare/result.h"

void compare_print_text(const struct compare_result *result);
