#include "config/value.h"

#include "common/clock.h"
#include "common/text.h"
#include "config/url.h"

#include <inttypes.h>

#define RELAY_LIVE_PORT 5344
#define SEPARATORS ", \t"

static bool store_in_range(const struct setting *setting, uint64_t value, void *field)
{
    if (value < setting->min || value > setting->max)
        return false;
    *(uint64_t *)field = value;
    return true;
}

/* "10,000" and "10_000" are ten thousand. "1,5" stays as it is, and is refused. */
static char *without_digit_groups(const char *text)
{
    char *plain = must_zalloc(strlen(text) + 1), *end = plain;
    for (const char *at = text; *at; at++)
        if (at == text || *text == '0' || !strchr(",_", *at) || strspn(at + 1, "0123456789") != 3)
            *end++ = *at;
    return plain;
}

/* 0 if it is not a unit of size. */
static uint64_t bytes_in(const char *unit)
{
    static const char *const units[][3] = {
        { "", "b", "bytes" }, { "k", "kb", "kib" }, { "m", "mb", "mib" }, { "g", "gb", "gib" }
    };
    for (size_t power = 0; power < COUNT_OF(units); power++)
        for (size_t i = 0; i < COUNT_OF(units[power]); i++)
            if (strcasecmp(unit, units[power][i]) == 0)
                return UINT64_C(1) << 10 * power;
    return 0;
}

bool quantity_parse(const char *text, struct quantity *ret)
{
    AUTO_FREE char *plain = without_digit_groups(text);
    char *per = plain, *unit;
    strsep(&per, "/");
    *ret = (struct quantity){ .value = strtod(plain, &unit), .kind = QUANTITY_PLAIN, .is_per_second = per != NULL };
    if (unit == plain || (per && strcasecmp(per, "s") != 0 && strcasecmp(per, "sec") != 0))
        return false;
    unit += strspn(unit, " \t");

    uint64_t ns;
    if (!*unit)
        return true;
    if (text_equal(unit, "%")) {
        ret->value /= 100;
        ret->kind = QUANTITY_SHARE;
    } else if (bytes_in(unit) && !text_equal(unit, "m")) { /* 5m is a time, and 5M a size */
        ret->value *= (double)bytes_in(unit);
        ret->kind = QUANTITY_SIZE;
    } else if (duration_parse(plain, &ns)) {
        ret->value = to_seconds(ns);
        ret->kind = QUANTITY_TIME;
    }
    return ret->kind != QUANTITY_PLAIN;
}

static bool parse_real(const struct setting *setting, const char *text, void *field, struct error *error)
{
    struct quantity quantity;
    bool is_good = quantity_parse(text, &quantity);
    *(double *)field = quantity.value;
    return (is_good && quantity.value >= (double)setting->min && quantity.value <= (double)setting->max) ||
           fail(error, "expected a number from %" PRIu64 " to %" PRIu64 ", with a point for decimals, such as %s",
                setting->min, setting->max, setting->max == 1 ? "0.2 or 20%" : "0.5, 20%, 10/s or 500ms");
}

static bool parse_count(const struct setting *setting, const char *text, void *field, struct error *error)
{
    AUTO_FREE char *plain = without_digit_groups(text);
    uint64_t value;
    return (text_to_number(plain, &value) && store_in_range(setting, value, field)) ||
           fail(error, "expected a whole number from %" PRIu64 " to %" PRIu64, setting->min, setting->max);
}

static bool parse_size(const struct setting *setting, const char *text, void *field, struct error *error)
{
    AUTO_FREE char *plain = without_digit_groups(text);
    char *unit;
    double number = strtod(plain, &unit);
    uint64_t bytes = bytes_in(unit + strspn(unit, " \t"));
    return (bytes && number >= 0 && number < 1e10 &&
            store_in_range(setting, (uint64_t)(number * (double)bytes), field)) ||
           fail(error, "expected a size from %" PRIu64 "K to %" PRIu64 "M", setting->min / KIB, setting->max / MIB);
}

static bool parse_duration(const struct setting *setting, const char *text, void *field, struct error *error)
{
    uint64_t value;
    return (duration_parse(text, &value) && store_in_range(setting, value, field)) ||
           fail(error, "expected a duration from %s to %s", duration_format(setting->min).text,
                duration_format(setting->max).text);
}

static bool parse_text(const struct setting *setting, const char *text, void *field, struct error *error)
{
    if (strlen(text) >= setting->size)
        return fail(error, "expected at most %zu bytes", setting->size - 1);
    format_into(field, setting->size, "%s", text);
    return true;
}

/* The length of the path up to the end of its last "..", or 0. */
static size_t through_last_parent(const char *path)
{
    size_t length = 0;
    for (const char *at = path; (at = strstr(at, "..")); at += 2)
        if ((at == path || at[-1] == '/') && (!at[2] || at[2] == '/'))
            length = (size_t)(at + 2 - path);
    return length;
}

/* The relay refuses a path that is relative or holds "..". Links in the rest stay, since a reload must follow them
 * anew. */
static bool parse_path(const struct setting *setting, const char *text, void *field, struct error *error)
{
    if (*text == '~')
        return fail(error, "~ is not expanded here; write the path in full");
    size_t length = through_last_parent(text);
    if (!*text || (*text == '/' && !length))
        return parse_text(setting, text, field, error);
    AUTO_FREE char *start = length ? must(strndup(text, length)) : must_strdup(".");
    AUTO_FREE char *folder = realpath(start, NULL);
    if (!folder)
        return fail(error, "cannot find %s: %m", start);
    const char *rest = text + length;
    if (text_starts_with(rest, "./"))
        rest += strlen("./");
    else if (*rest == '/')
        rest++;
    AUTO_FREE char *path = must_format("%s/%s", text_equal(folder, "/") ? "" : folder, rest);
    return parse_text(setting, path, field, error);
}

static bool parse_switch(const struct setting *setting, const char *text, void *field, struct error *error)
{
    (void)setting;
    return text_to_bool(text, field) || fail(error, "expected yes or no");
}

static bool parse_profile(const struct setting *setting, const char *text, void *field, struct error *error)
{
    (void)setting;
    return profile_parse(text, field) || fail(error, "expected light, standard or detailed");
}

static bool parse_endpoint(const struct setting *setting, const char *text, void *field, struct error *error)
{
    (void)setting;
    return endpoint_parse(text, 0, field) || fail(error, "expected HOST:PORT, such as 127.0.0.1:9787 or [::1]:9787");
}

static bool add_relay(struct relay_list *list, char *url, struct error *error)
{
    struct endpoint relay;
    if (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    if (strncasecmp(url, "net://", 6) != 0 || !endpoint_parse(url + 6, RELAY_LIVE_PORT, &relay) || !relay.port)
        return fail(error, "expected net://HOST[:PORT], with the relay's live port; --session chooses the sessions");
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i].host, relay.host) && list->items[i].port == relay.port)
            return true;
    if (list->count == MAX_RELAYS)
        return fail(error, "expected at most %d relays", MAX_RELAYS);
    list->items[list->count++] = relay;
    return true;
}

static bool parse_relay_list(const struct setting *setting, const char *text, void *field, struct error *error)
{
    (void)setting;
    AUTO_FREE char *copy = must_strdup(text);
    char *rest, *url = strtok_r(copy, SEPARATORS, &rest);
    do {
        if (!add_relay(field, url ?: copy, error))
            return false;
    } while (url && (url = strtok_r(NULL, SEPARATORS, &rest)));
    return true;
}

static bool add_line(const struct setting *setting, char *field, const char *line, struct error *error)
{
    size_t used = strlen(field);
    if (used + strlen(line) + 2 > setting->size)
        return fail(error, "expected at most %zu bytes in all", setting->size - 2);
    format_into(field + used, setting->size - used, "%s%s", used ? "\n" : "", line);
    return true;
}

static bool parse_url(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return url_is_valid(text) ? add_line(setting, field, text, error)
                              : fail(error, "expected a URL that starts with http:// or https://");
}

static bool parse_base_url(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return parse_url(setting, text, field, error) &&
           (url_is_base(text) || fail(error, "expected a URL with no ? or #, since paths are added to it"));
}

static bool parse_each(const struct setting *setting, const char *text, const char *separators, void *field,
                       bool (*parse)(const struct setting *, const char *, void *, struct error *), struct error *error)
{
    AUTO_FREE char *copy = must_strdup(text);
    char *rest;
    for (const char *item = strtok_r(copy, separators, &rest); item; item = strtok_r(NULL, separators, &rest))
        if (!parse(setting, item, field, error))
            return false;
    return true;
}

/* A comma within a path or a query belongs to its URL. */
static bool parse_urls(const struct setting *setting, const char *text, void *field, struct error *error)
{
    AUTO_FREE char *list = must_strdup(text);
    for (char *comma = list; (comma = strchr(comma, ',')); comma++)
        if (strchr(" \t", comma[1]) || strncasecmp(comma, ",http://", 8) == 0 ||
            strncasecmp(comma, ",https://", 9) == 0)
            *comma = ' ';
    return parse_each(setting, list, " \t", field, parse_url, error);
}

static bool parse_word(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return add_line(setting, field, text, error);
}

static bool parse_words(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return parse_each(setting, text, SEPARATORS, field, parse_word, error);
}

bool value_is_header(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS "-");
    return length && text[length] == ':';
}

static bool parse_header(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return value_is_header(text) ? add_line(setting, field, text, error) : fail(error, "expected NAME: VALUE");
}

static bool parse_label(const struct setting *setting, const char *text, void *field, struct error *error)
{
    text += strspn(text, " \t");
    int name_length = (int)strspn(text, NAME_CHARACTERS);
    const char *equals = text + name_length + strspn(text + name_length, " \t");
    if (!name_length || strchr("0123456789", *text) || *equals != '=')
        return fail(error, "expected NAME=VALUE, with a name of letters, digits and underscores");
    const char *value = equals + 1 + strspn(equals + 1, " \t\"");
    int value_length = (int)strlen(value);
    while (value_length && strchr(" \t\"", value[value_length - 1]))
        value_length--;
    AUTO_FREE char *label = must_format("%.*s=%.*s", name_length, text, value_length, value);
    AUTO_FREE char *earlier = must_format("\n%s\n", (const char *)field);
    AUTO_FREE char *twin = must_format("\n%.*s=", name_length, text);
    AUTO_FREE char *same = must_format("\n%s\n", label);
    if (strstr(earlier, twin) && !strstr(earlier, same))
        return fail(error, "the label %.*s has another value already", name_length, text);
    return add_line(setting, field, label, error);
}

static bool parse_labels(const struct setting *setting, const char *text, void *field, struct error *error)
{
    return parse_each(setting, text, ",", field, parse_label, error);
}

const struct setting_type type_count = { .placeholder = "N", .parse = parse_count };
const struct setting_type type_size = { .placeholder = "SIZE", .parse = parse_size };
const struct setting_type type_duration = { .placeholder = "DURATION", .parse = parse_duration };
const struct setting_type type_real = { .placeholder = "NUMBER", .parse = parse_real };
const struct setting_type type_text = { .placeholder = "TEXT", .parse = parse_text };
const struct setting_type type_path = { .placeholder = "PATH", .parse = parse_path };
const struct setting_type type_switch = { .parse = parse_switch };
const struct setting_type type_profile = { .placeholder = "NAME", .parse = parse_profile };
const struct setting_type type_endpoint = { .placeholder = "HOST:PORT", .parse = parse_endpoint };
const struct setting_type type_relay_list = { .placeholder = "net://HOST[:PORT]",
                                              .parse = parse_relay_list,
                                              .is_list = true };
const struct setting_type type_url = { .placeholder = "URL", .parse = parse_url, .is_secret = true };
const struct setting_type type_base_url = { .placeholder = "URL", .parse = parse_base_url, .is_secret = true };
const struct setting_type type_urls = { .placeholder = "URL", .parse = parse_urls, .is_list = true, .is_secret = true };
const struct setting_type type_header = {
    .placeholder = "HEADER", .parse = parse_header, .is_list = true, .is_secret = true
};
const struct setting_type type_labels = { .placeholder = "NAME=VALUE", .parse = parse_labels, .is_list = true };
const struct setting_type type_words = { .placeholder = "WORD", .parse = parse_words, .is_list = true };
