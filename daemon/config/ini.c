#include "config/ini.h"

#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <unistr.h>

#define MAX_FILE MIB
#define MAX_LINE 16000
#define BLANKS " \t\v\f"
#define NO_BREAK_SPACE "\xC2\xA0"

struct parser {
    struct ini *ini;
    unsigned line;
    struct ini_section *section; /* the one being read */
    struct error *error;
};

bool ini_fail(const struct ini *ini, unsigned line, struct error *error, const char *format, ...)
{
    char message[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return fail(error, "%s:%u: %s", ini->path, line, message);
}

static bool reject(struct parser *parser, const char *why)
{
    return ini_fail(parser->ini, parser->line, parser->error, "%s", why);
}

static void trim(char *text)
{
    size_t start = strspn(text, BLANKS), end = strlen(text);
    while (end > start && strchr(BLANKS, text[end - 1]))
        end--;
    memmove(text, text + start, end - start);
    text[end - start] = '\0';
}

static bool is_only_comment(const char *text)
{
    text += strspn(text, BLANKS);
    return !*text || *text == '#' || *text == ';';
}

bool ini_unquote(char *text)
{
    static const char *const quotes[][2] = { { "\"", "\"" }, { "'", "'" }, { "“", "”" }, { "‘", "’" } };
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (!text_starts_with(text, quotes[i][0]))
            continue;
        char *inside = text + strlen(quotes[i][0]), *close = strstr(inside, quotes[i][1]);
        if (!close || !is_only_comment(close + strlen(quotes[i][1])))
            return false;
        *close = '\0';
        memmove(text, inside, (size_t)(close - inside) + 1);
        return true;
    }
    /* A comment needs a blank before it, so that a URL keeps its fragment. */
    for (char *at = text; *at; at++)
        if ((*at == '#' || *at == ';') && (at == text || strchr(BLANKS, at[-1]))) {
            *at = '\0';
            break;
        }
    trim(text);
    return true;
}

static char *as_key(const char *text, size_t length)
{
    char *key = must(strndup(text, length));
    for (char *c = key; *c; c++)
        *c = strchr("- ", *c) ? '_' : (char)tolower((unsigned char)*c);
    return key;
}

/* A heading that is repeated continues the earlier section. */
static bool open_section(struct parser *parser, char *heading)
{
    char *close = strchr(heading, ']');
    while (close && !is_only_comment(close + 1)) /* a shell pattern can hold brackets */
        close = strchr(close + 1, ']');
    if (!close)
        return reject(parser, "expected [SECTION] on a line of its own");
    *close = '\0';
    trim(heading);
    size_t length = strcspn(heading, BLANKS ":.");
    AUTO_FREE char *kind = as_key(heading, length);
    const char *argument = heading + length + strspn(heading + length, BLANKS ":.");

    struct ini *ini = parser->ini;
    for (size_t i = 0; i < ini->section_count; i++) {
        struct ini_section *earlier = &ini->sections[i];
        if (text_equal(earlier->kind, kind) && strcasecmp(earlier->argument, argument) == 0) {
            parser->section = earlier;
            return true;
        }
    }
    APPEND(ini->sections, ini->section_count,
           (struct ini_section){ must_strdup(kind), must_strdup(argument), parser->line, NULL, 0 });
    parser->section = &ini->sections[ini->section_count - 1];
    return true;
}

static bool add_entry(struct parser *parser, char *line)
{
    char *separator = strpbrk(line, "=:");
    if (!separator)
        return reject(parser, "expected KEY = VALUE, a [SECTION], or a comment that starts with #");
    if (!parser->section)
        return reject(parser, "expected a [SECTION] before the first setting");
    *separator = '\0';
    char *key = line, *value = separator + 1;
    trim(key);
    trim(value);
    if (!ini_unquote(value))
        return reject(parser, "a quote is not closed, or something follows it; give each item of a list its own line");
    if (u8_check((const uint8_t *)value, strlen(value)))
        return reject(parser, "the value is not UTF-8; save the file as UTF-8");
    APPEND(parser->section->entries, parser->section->entry_count,
           (struct ini_entry){ as_key(key, strlen(key)), must_strdup(value), parser->line });
    return true;
}

/* Text that is copied from a web page has them in place of spaces. */
static void replace_no_break_spaces(char *text)
{
    char *out = text;
    while (*text) {
        if (text_starts_with(text, NO_BREAK_SPACE)) {
            *out++ = ' ';
            text += strlen(NO_BREAK_SPACE);
        } else {
            *out++ = *text++;
        }
    }
    *out = '\0';
}

static bool read_line(struct parser *parser, const char *start, size_t length)
{
    parser->line++;
    if (length > MAX_LINE)
        return reject(parser, "the line is longer than 16,000 bytes");
    AUTO_FREE char *line = must(strndup(start, length));
    replace_no_break_spaces(line);
    trim(line);
    if (is_only_comment(line))
        return true;
    return *line == '[' ? open_section(parser, line + 1) : add_entry(parser, line);
}

static bool read_lines(struct ini *ini, const char *bytes, size_t size, struct error *error)
{
    if (size > MAX_FILE)
        return fail(error, "%s is larger than 1 MiB", ini->path);
    if (memchr(bytes, '\0', size))
        return fail(error, "%s holds zero bytes, as UTF-16 does; save it as UTF-8", ini->path);

    struct parser parser = { .ini = ini, .error = error };
    AUTO_FREE char *text = must(strndup(bytes, size));
    const char *rest = text;
    while (text_starts_with(rest, UTF8_BOM))
        rest += strlen(UTF8_BOM);
    while (*rest) {
        size_t length = strcspn(rest, "\r\n");
        if (!read_line(&parser, rest, length))
            return false;
        rest += length;
        if (*rest == '\r')
            rest++;
        if (*rest == '\n')
            rest++;
    }
    return true;
}

bool ini_read_text(struct ini *ini, const char *path, const char *text, size_t size, struct error *error)
{
    *ini = (struct ini){ .path = must_strdup(path) };
    return read_lines(ini, text, size, error);
}

bool ini_read(struct ini *ini, const char *path, struct error *error)
{
    *ini = (struct ini){ .path = must_strdup(path) };
    AUTO_FREE char *text = must_zalloc(MAX_FILE + 1);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_FILE + 1, file) : 0;
    if (!file || ferror(file))
        return fail(error, "cannot read %s: %m", path);
    return read_lines(ini, text, size, error);
}

unsigned ini_line_of(const struct ini *ini, const char *kind, const char *key)
{
    for (size_t i = 0; i < ini->section_count; i++)
        for (size_t j = 0; j < ini->sections[i].entry_count; j++)
            if (text_equal(ini->sections[i].kind, kind) && text_equal(ini->sections[i].entries[j].key, key))
                return ini->sections[i].entries[j].line;
    return 0;
}

void ini_clear(struct ini *ini)
{
    for (size_t i = 0; i < ini->section_count; i++) {
        struct ini_section *section = &ini->sections[i];
        for (size_t j = 0; j < section->entry_count; j++) {
            free(section->entries[j].key);
            free(section->entries[j].value);
        }
        free(section->entries);
        free(section->kind);
        free(section->argument);
    }
    free(ini->sections);
    free(ini->path);
    *ini = (struct ini){ 0 };
}
