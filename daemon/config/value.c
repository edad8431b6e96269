#include "config/value.h"

#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>

#define RELAY_LIVE_PORT 5344

static bool store_in_range(const struct setting *setting, uint64_t value, void *field)
{
    if (value < setting->min || value > setting->max)
        return false;
    *(uint64_t *)field = value;
    return true;
}

static bool parse_count(const struct setting *setting, const char *text, void *field, struct error *error)
{
    uint64_t value;
    return (text_to_number(text, &value) && store_in_range(setting, value, field)) ||
           fail(error, "expected a whole number from %" PRIu64 " to %" PRIu64, setting->min, setting->max);
}

static bool parse_size(const struct setting *setting, const char *text, void *field, struct error *error)
{
    static const char *const units[][3] = {
        { "", "b", "bytes" }, { "k", "kb", "kib" }, { "m", "mb", "mib" }, { "g", "gb", "gib" }
    };
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " \t");
    for (size_t power = 0; power < COUNT_OF(units) && number >= 0 && number < 1e10; power++)
        for (size_t i = 0; i < COUNT_OF(units[power]); i++)
            if (strcasecmp(unit, units[power][i]) == 0 &&
                store_in_range(setting, (uint64_t)(number * (double)(UINT64_C(1) << 10 * power)), field))
                return true;
    return fail(error, "expected a size from %" PRIu64 "K to %" PRIu64 "M", setting->min / KIB, setting->max / MIB);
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
    char *rest, *url = strtok_r(copy, ", \t", &rest);
    do {
        if (!add_relay(field, url ?: copy, error))
            return false;
    } while (url && (url = strtok_r(NULL, ", \t", &rest)));
    return true;
}

const struct setting_type type_count = { "N", parse_count };
const struct setting_type type_size = { "SIZE", parse_size };
const struct setting_type type_duration = { "DURATION", parse_duration };
const struct setting_type type_text = { "TEXT", parse_text };
const struct setting_type type_path = { "FILE", parse_text };
const struct setting_type type_switch = { NULL, parse_switch };
const struct setting_type type_profile = { "NAME", parse_profile };
const struct setting_type type_endpoint = { "HOST:PORT", parse_endpoint };
const struct setting_type type_relay_list = { "net://HOST[:PORT]", parse_relay_list };
