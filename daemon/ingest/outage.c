#include "ingest/outage.h"

#include "common/clock.h"
#include "common/log.h"

#include <stdarg.h>

#define LINGER (2 * SECOND)

const char *const outage_names[OUTAGE_KIND_COUNT] = {
#define X(constant, name) name,
    OUTAGE_KINDS(X)
#undef X
};

void outage_note(struct outages *outages, enum outage_kind kind, const char *format, ...)
{
    struct outage *outage = &outages->of[kind];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(outage->message, sizeof outage->message, format, arguments);
    va_end(arguments);

    outage->seen_ns = monotonic_ns();
    if (outage->is_open)
        return;
    outage->is_open = true;
    outage->began_ns = outage->seen_ns;
    outage->count++;
    log_warning("outage %s: %s", outage_names[kind], outage->message);
}

void outages_expire(struct outages *outages)
{
    for (enum outage_kind kind = 0; kind < OUTAGE_KIND_COUNT; kind++) {
        struct outage *outage = &outages->of[kind];
        if (outage->is_open && monotonic_ns() - outage->seen_ns >= LINGER) {
            outage->is_open = false;
            log_info("outage %s is over", outage_names[kind]);
        }
    }
}

/* An open one comes first, and then the later one. */
static bool matters_more(const struct outage *outage, const struct outage *other)
{
    if (outage->is_open != other->is_open)
        return outage->is_open;
    return outage->began_ns > other->began_ns;
}

void outages_add(struct outages *sum, const struct outages *more)
{
    for (enum outage_kind kind = 0; kind < OUTAGE_KIND_COUNT; kind++) {
        struct outage *into = &sum->of[kind];
        const struct outage *from = &more->of[kind];
        uint64_t count = into->count + from->count;
        if (matters_more(from, into))
            *into = *from;
        into->count = count;
    }
}

const struct outage *outages_latest(const struct outages *outages)
{
    const struct outage *latest = NULL;
    for (const struct outage *outage = outages->of; outage < outages->of + OUTAGE_KIND_COUNT; outage++)
        if (outage->is_open && (!latest || outage->seen_ns > latest->seen_ns))
            latest = outage;
    return latest;
}
