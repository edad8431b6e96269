/* The kinds of value that a setting can have.
 *
 * Each kind parses what a person typed into a field of the caller's struct, or says what a good value looks like. The
 * kinds are constant and keep no text, so any thread may use them.
 */
#pragma once

#include "config/settings.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct setting_type {
    const char *placeholder;
    bool (*parse)(const struct setting *setting, const char *text, void *field, struct error *error);
    bool is_list;   /* its key may repeat */
    bool is_secret; /* no message may quote its value */
};

/* Numbers are uint64_t, but for `real`, a double from `min` to `max`. Lists of texts hold an item on each line. */
extern const struct setting_type type_count, type_size, type_duration, type_real, type_text, type_path, type_switch,
    type_profile, type_endpoint, type_relay_list, type_url, type_base_url, type_urls, type_header, type_labels,
    type_words;

/* A `real` as it was typed: 20, 20%, 500ms, 2GB, or one of these with /s. */
struct quantity {
    double value; /* in ones, seconds or bytes */
    enum { QUANTITY_PLAIN, QUANTITY_SHARE, QUANTITY_TIME, QUANTITY_SIZE } kind;
    bool is_per_second;
};

bool quantity_parse(const char *text, struct quantity *ret);

bool value_is_header(const char *text);
