#include "api/parameter.h"

#include "common/base.h"
#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>

static bool parse_choice(const struct parameter *parameter, const char *text, uint64_t *ret, struct error *error)
{
    for (*ret = 0; parameter->choices[*ret]; ++*ret)
        if (text_equal(parameter->choices[*ret], text))
            return true;
    fail(error, "expected one of");
    for (size_t i = 0; parameter->choices[i]; i++) {
        size_t length = strlen(error->text);
        format_into(error->text + length, sizeof error->text - length, "%s %s", i ? "," : "", parameter->choices[i]);
    }
    return false;
}

static bool parse_choices(const struct parameter *parameter, const char *text, uint64_t *ret, struct error *error)
{
    AUTO_FREE char *copy = must_strdup(text);
    *ret = 0;
    for (char *list = copy, *word; (word = strsep(&list, ","));) {
        uint64_t index;
        if (!parse_choice(parameter, word, &index, error))
            return false;
        *ret |= UINT64_C(1) << index;
    }
    return true;
}

static bool parse_address(const char *text, uint64_t *ret)
{
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *ret = strtoull(text, NULL, 16);
    return digits && digits <= 16 && !text[digits];
}

bool parameter_parse(const struct parameter *parameter, const char *text, struct argument *ret, struct error *error)
{
    uint64_t *number = &ret->number, min = parameter->min, max = parameter->max;
    ret->text = text;
    switch (parameter->type) {
    case PARAMETER_COUNT:
        return (text_to_number(text, number) && *number >= min && *number <= max) ||
               fail(error, "expected a whole number from %" PRIu64 " to %" PRIu64, min, max);
    case PARAMETER_DURATION:
        return (duration_parse(text, number) && *number >= min && *number <= max) ||
               fail(error, "expected a duration from %s to %s", duration_format(min).text, duration_format(max).text);
    case PARAMETER_TIME:
        return time_parse(text, number) || fail(error, "expected an RFC 3339 time, Unix seconds or Unix milliseconds");
    case PARAMETER_CHOICE:
        return parse_choice(parameter, text, number, error);
    case PARAMETER_CHOICES:
        return parse_choices(parameter, text, number, error);
    case PARAMETER_SWITCH: {
        bool is_on = true; /* a bare name switches it on */
        bool is_valid = !*text || text_to_bool(text, &is_on);
        *number = is_on;
        return is_valid || fail(error, "expected true or false");
    }
    case PARAMETER_ADDRESS:
        return parse_address(text, number) || fail(error, "expected a hexadecimal address");
    case PARAMETER_TEXT:
        break;
    }
    return true;
}
