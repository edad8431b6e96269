/* Clocks, and times and durations as people write them. All values are nanoseconds.
 *
 * Texts are returned by value, so there is nothing to free. Any thread may call these.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

struct time_text {
    char text[40];
};

uint64_t clock_ns(clockid_t clock);

static inline uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline double to_seconds(uint64_t ns)
{
    return (double)ns / (double)SECOND;
}

static inline struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){ .tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND) };
}

/* RFC 3339 in UTC, to the microsecond. */
struct time_text time_format(uint64_t unix_ns);

/* RFC 3339, Unix seconds or Unix milliseconds. */
bool time_parse(const char *text, uint64_t *ret_unix_ns);

/* The shortest exact spelling: "90s", "2m", "500ms". */
struct time_text duration_format(uint64_t ns);

/* "90s", "2 min", "1.5h", "1h 30m". A bare number is seconds. */
bool duration_parse(const char *text, uint64_t *ret_ns);
