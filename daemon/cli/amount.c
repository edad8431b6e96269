#include "cli/amount.h"

#include "common/base.h"
#include "common/clock.h"

#include <inttypes.h>

struct amount count_text(uint64_t count)
{
    struct amount amount;
    char digits[24], *end = amount.text;
    FORMAT(digits, "%" PRIu64, count);
    for (size_t left = strlen(digits), i = 0; left; left--) {
        *end++ = digits[i++];
        if (left > 1 && left % 3 == 1)
            *end++ = ',';
    }
    *end = '\0';
    return amount;
}

struct amount bytes_text(double bytes)
{
    struct amount amount;
    if (bytes < 1e3)
        FORMAT(amount.text, "%.0f B", bytes);
    else if (bytes < 1e6)
        FORMAT(amount.text, "%.1f kB", bytes / 1e3);
    else if (bytes < 1e9)
        FORMAT(amount.text, "%.1f MB", bytes / 1e6);
    else
        FORMAT(amount.text, "%.2f GB", bytes / 1e9);
    return amount;
}

struct amount seconds_text(double seconds)
{
    struct amount amount;
    if (seconds < 1)
        FORMAT(amount.text, "%.1f ms", 1000 * seconds);
    else
        FORMAT(amount.text, "%.2f s", seconds);
    return amount;
}

struct amount amount_text(uint64_t value, enum unit unit)
{
    if (unit == UNIT_COUNT)
        return count_text(value);
    return unit == UNIT_TIME ? seconds_text(to_seconds(value)) : bytes_text((double)value);
}
