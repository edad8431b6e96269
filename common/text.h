/* Text from traces and users. It stays in its raw encoding until something has to show or keep it.
 *
 * The caller frees each `char *` that is returned; short texts come back by value. Any thread may call these.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define UTF8_BOM "\xEF\xBB\xBF"

/* Borrowed, unterminated and not yet validated. */
struct raw_text {
    const uint8_t *data;
    uint32_t size; /* bytes */
    bool is_utf16; /* little-endian, at any address */
};

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);

/* The last part of a path, which may be one of Windows. */
const char *text_file_name(const char *path);

static inline struct raw_text raw_text_of(const char *text)
{
    return (struct raw_text){ .data = (const uint8_t *)text, .size = (uint32_t)strlen(text) };
}

/* Writes valid, terminated UTF-8, cut at a whole character, with U+FFFD for what is broken. Returns its length. */
size_t text_decode(struct raw_text raw, char *out, size_t out_size);
#define TEXT_DECODE(array, raw) text_decode(raw, array, sizeof(array))

/* A copy that is safe for a terminal or a log: valid UTF-8, with control characters spelled as \u001b. */
char *text_printable(const char *text);

/* A copy that a shell reads as one word; quoted only if it has to be. */
char *text_shell_word(const char *text);

struct number_text {
    char text[48];
};

/* For people, so never with an exponent: the whole part in full, and decimals up to six significant digits. */
struct number_text number_format(double value);

/* In the largest unit that it fills, as a configuration file would take it: "94.11 MiB". */
struct number_text size_format(double bytes);

/* Decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t *ret);

/* yes, true, on or 1, and their opposites, in any case. */
bool text_to_bool(const char *text, bool *ret);
