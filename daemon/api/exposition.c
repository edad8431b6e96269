#include "api/exposition.h"

#include "common/base.h"
#include "common/clock.h"
#include "common/text.h"

#include <stdarg.h>

#define EXACT_INTEGERS 9e15

/* Each is an edge of the histogram, so the counts are exact. */
static const struct {
    uint64_t ns;
    const char *label;
} bounds[] = {
    { 100 * MICROSECOND, "le=\"0.0001\"" },
    { 300 * MICROSECOND, "le=\"0.0003\"" },
    { MILLISECOND, "le=\"0.001\"" },
    { 3 * MILLISECOND, "le=\"0.003\"" },
    { 10 * MILLISECOND, "le=\"0.01\"" },
    { 30 * MILLISECOND, "le=\"0.03\"" },
    { 100 * MILLISECOND, "le=\"0.1\"" },
    { 300 * MILLISECOND, "le=\"0.3\"" },
    { SECOND, "le=\"1\"" },
    { 3 * SECOND, "le=\"3\"" },
    { UINT64_MAX, "le=\"+Inf\"" },
};

void exposition_begin(struct exposition *e, const char *name, const char *type, const char *help)
{
    FORMAT(e->metric, "clrwatch_%s", name);
    buffer_format(&e->out, "# HELP %s %s\n# TYPE %s %s\n", e->metric, help, e->metric, type);
}

/* printf would be most of the cost of a scrape. */
static void append_number(struct buffer *out, double value)
{
    if (value < 0 || value > EXACT_INTEGERS || value != (double)(uint64_t)value) {
        buffer_format(out, " %.15g\n", value);
        return;
    }
    char digits[24], *start = digits + sizeof digits;
    uint64_t rest = (uint64_t)value;
    *--start = '\n';
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    *--start = ' ';
    buffer_append(out, start, (size_t)(digits + sizeof digits - start));
}

static void write_sample(struct exposition *e, const char *suffix, const char *const lists[3], double value)
{
    buffer_append_text(&e->out, e->metric);
    buffer_append_text(&e->out, suffix);
    bool has_labels = false;
    for (size_t i = 0; i < 3; i++)
        if (lists[i]) {
            buffer_append(&e->out, has_labels ? "," : "{", 1);
            buffer_append_text(&e->out, lists[i]);
            has_labels = true;
        }
    buffer_append(&e->out, "}", has_labels);
    append_number(&e->out, value);
    if (e->query) /* a scrape is never cut short; max_metric_processes is its limit */
        query_claim_and_compress(e->query, &e->out);
}

void exposition_sample(struct exposition *e, const char *labels, const char *more, double value)
{
    write_sample(e, "", (const char *const[]){ labels, more, NULL }, value);
}

void exposition_histogram(struct exposition *e, const char *labels, const char *more, const struct histogram *histogram)
{
    double count = 0;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        count = (double)histogram_count_up_to(histogram, bounds[i].ns);
        write_sample(e, "_bucket", (const char *const[]){ labels, more, bounds[i].label }, count);
    }
    write_sample(e, "_sum", (const char *const[]){ labels, more, NULL }, to_seconds(histogram->sum_ns));
    write_sample(e, "_count", (const char *const[]){ labels, more, NULL }, count);
}

char *label_list(const char *name, ...)
{
    struct buffer out = { 0 };
    va_list arguments;
    va_start(arguments, name);
    for (; name; name = va_arg(arguments, const char *)) {
        char value[1024];
        TEXT_DECODE(value, raw_text_of(va_arg(arguments, const char *)));
        buffer_format(&out, "%s%s=\"", out.size ? "," : "", name);
        for (const char *c = value; *c; c++) {
            buffer_append(&out, "\\", *c == '\\' || *c == '"' || *c == '\n');
            buffer_append(&out, *c == '\n' ? "n" : c, 1);
        }
        buffer_append(&out, "\"", 1);
    }
    va_end(arguments);
    return buffer_take_text(&out);
}
