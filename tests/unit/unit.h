/* What every unit test includes: cmocka, and random numbers that are the same in each run. */
#pragma once

#include "common/base.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* cmocka's macro would hide fail() of common/base.h. Tests use fail_msg(), which ends in the same way. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int line);

/* Any seed will do, zero too. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
