/* Reads a configuration file into sections and entries. They remember their lines, so that any later error can name
 * one.
 *
 * A line is a [heading], KEY = VALUE, KEY: VALUE, or a comment after # or ;. The reader knows no key: ini_apply() gives
 * the entries their meaning, by a table of settings. The caller owns the struct ini, which owns all of its texts. There
 * is no other state, so any thread may read a file.
 */
#pragma once

#include "config/settings.h"

#define DEFAULT_CONFIG_FILE "/etc/clrwatch/clrwatch.conf"

struct ini_entry {
    char *key;   /* lower case, with underscores */
    char *value; /* without quotes or comment */
    unsigned line;
};

/* [KIND ARGUMENT] */
struct ini_section {
    char *kind; /* lower case */
    char *argument;
    unsigned line;
    struct ini_entry *entries;
    size_t entry_count;
};

/* A zeroed struct is an empty file. */
struct ini {
    char *path;
    struct ini_section *sections;
    size_t section_count;
};

/* The second takes the file's bytes from memory. After either, clear the struct whatever the result. */
bool ini_read(struct ini *ini, const char *path, struct error *error);
bool ini_read_text(struct ini *ini, const char *path, const char *text, size_t size, struct error *error);
void ini_clear(struct ini *ini);

/* "FILE:LINE: message". Returns false. */
bool ini_fail(const struct ini *ini, unsigned line, struct error *error, const char *format, ...) PRINTF_LIKE(4);

/* Where the key first stands in a section of that kind; 0 if nowhere. */
unsigned ini_line_of(const struct ini *ini, const char *kind, const char *key);

/* Sets fields of `owner` from the section, by the rows of the table that are in `table_section`. */
bool ini_apply(const struct ini *ini, const struct ini_section *section, const struct setting *table,
               const char *table_section, void *owner, struct error *error);

/* Applies every section but those of the kind `rule`, which belong to the alerts. */
bool ini_apply_settings(const struct ini *ini, struct settings *settings, struct error *error);

/* Takes the quotes off a value or a name, and a comment off its end, in place. False if a quote is not closed. */
bool ini_unquote(char *text);
