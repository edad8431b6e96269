/* The settings that were given on the command line. They are kept as they were typed, since they go on top of the file
 * each time that it is read. It keeps no state of its own, so any thread may call it. */
#pragma once

#include "config/settings.h"

struct given_flag {
    const struct setting *setting;
    const char *text;
};

/* The items and their texts are borrowed. */
struct flags {
    struct given_flag *items;
    size_t count;
};

/* Applies one of them. A flag replaces a list from the file, and a further one adds to it. */
bool flags_apply_one(const struct flags *flags, size_t index, struct settings *settings, struct error *error);

/* Applies them all. They must be known to be valid. */
void flags_apply(const struct flags *flags, struct settings *settings);
