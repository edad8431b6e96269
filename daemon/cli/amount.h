/* Counts, sizes and times, spelled for people. Texts come back by value, so any thread may call these. */
#pragma once

#include "stats/figures.h"

struct amount {
    char text[48];
};

struct amount count_text(uint64_t count);
struct amount bytes_text(double bytes);
struct amount seconds_text(double seconds);

/* The value is in the unit that a figure is kept in. */
struct amount amount_text(uint64_t value, enum unit unit);
