/* The kinds of value that a setting can have. */
#pragma once

#include "config/settings.h"

struct setting_type {
    const char *placeholder;
    bool (*parse)(const struct setting *setting, const char *text, void *field, struct error *error);
};

extern const struct setting_type type_count, type_size, type_duration, type_text, type_path, type_switch, type_profile,
    type_endpoint, type_relay_list;
