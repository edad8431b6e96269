#include "common/clock.h"

#include "common/base.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define LATEST_SECONDS 1.8e10 /* what 64 bits of nanoseconds hold */

static const struct {
    uint64_t ns;
    const char *names[6];
} units[] = {
    { 24 * HOUR, { "d", "day", "days" } },
    { HOUR, { "h", "hr", "hrs", "hour", "hours" } },
    { MINUTE, { "m", "min", "mins", "minute", "minutes" } },
    { SECOND, { "s", "sec", "secs", "second", "seconds" } },
    { MILLISECOND, { "ms", "msec", "millisecond", "milliseconds" } },
    { MICROSECOND, { "us", "usec", "microsecond", "microseconds" } },
    { 1, { "ns", "nsec", "nanosecond", "nanoseconds" } },
};

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

struct time_text time_format(uint64_t unix_ns)
{
    struct time_text out;
    struct tm parts;
    time_t seconds = (time_t)(unix_ns / SECOND);
    size_t length = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    format_into(out.text + length, sizeof out.text - length, ".%06" PRIu64 "Z", unix_ns % SECOND / MICROSECOND);
    return out;
}

/* Digits with an optional fraction. strtod alone would also take signs, exponents, hex and "nan". */
static bool take_decimal(const char **text, long double *ret)
{
    char *end;
    size_t length = strspn(*text, "0123456789.");
    *ret = strtold(*text, &end);
    if (length == 0 || end != *text + length)
        return false;
    *text = end;
    return true;
}

/* strptime takes the 31st of any month. */
static bool day_exists(struct tm date)
{
    int day = date.tm_mday;
    timegm(&date);
    return date.tm_mday == day;
}

static bool rfc3339_parse(const char *text, long double *ret_seconds)
{
    struct tm parts = { 0 }, zone = { 0 };
    long double fraction = 0;
    text = strptime(text, "%Y-%m-%d", &parts);
    if (!text || !day_exists(parts))
        return false;
    if (!*text || !strchr("Tt ", *text) || !(text = strptime(text + 1, "%H:%M:%S", &parts)))
        return false;
    if (*text == '.' && !take_decimal(&text, &fraction))
        return false;

    /* In a URL that was not encoded, the plus of an offset arrives as a space. */
    char offset[8];
    FORMAT(offset, "%c%s", *text == ' ' ? '+' : toupper((unsigned char)*text), *text ? text + 1 : "");
    text = strptime(offset, "%z", &zone);
    *ret_seconds = (long double)(timegm(&parts) - zone.tm_gmtoff) + fraction;
    return text && !*text;
}

bool time_parse(const char *text, uint64_t *ret_unix_ns)
{
    long double seconds;
    const char *rest = text;
    if (take_decimal(&rest, &seconds) && !*rest)
        seconds = seconds > 1e11 ? seconds / 1000 : seconds;
    else if (!rfc3339_parse(text, &seconds))
        return false;
    *ret_unix_ns = (uint64_t)(MIN(MAX(seconds, 0), LATEST_SECONDS) * SECOND + 0.5L);
    return true;
}

struct time_text duration_format(uint64_t ns)
{
    struct time_text out = { "0s" };
    size_t i = 0;
    while (ns % units[i].ns)
        i++;
    if (ns)
        FORMAT(out.text, "%" PRIu64 "%s", ns / units[i].ns, units[i].names[0]);
    return out;
}

static uint64_t take_unit(const char **text)
{
    const char *word = *text;
    while (isalpha((unsigned char)**text))
        ++*text;
    size_t length = (size_t)(*text - word);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (const char *const *name = units[i].names; *name; name++)
            if (strlen(*name) == length && strncasecmp(*name, word, length) == 0)
                return units[i].ns;
    return 0;
}

bool duration_parse(const char *text, uint64_t *ret_ns)
{
    long double total = 0;
    bool first = true;
    do {
        long double number;
        if (!take_decimal(&text, &number))
            return false;
        text += strspn(text, " \t");
        uint64_t unit = first && !*text ? SECOND : take_unit(&text);
        if (!unit)
            return false;
        total += number * unit;
        text += strspn(text, " \t");
        first = false;
    } while (*text);
    if (total > LATEST_SECONDS * SECOND)
        return false;
    *ret_ns = (uint64_t)(total + 0.5L);
    return true;
}
