#include "stats/journals.h"

#include "common/base.h"

#define MAX_TRANSIENT_IN_STARTUP 700
#define LOADER_KINDS (~(ENTRY_BIT(FAILED_METHOD) | ENTRY_BIT(DECISION) | ENTRY_BIT(COLLECTION) | ENTRY_BIT(ROOT)))

static const struct {
    enum journal_worth worth;
    size_t part_of_budget;
    unsigned kinds;
} shapes[LOG_COUNT] = {
    [LOG_STARTUP] = { JOURNAL_LASTING, 4, LOADER_KINDS },
    [LOG_CODE] = { JOURNAL_LASTING, 2, LOADER_KINDS },
    [LOG_OWN] = { JOURNAL_ESSENTIAL, 2, LOADER_KINDS },
    [LOG_RECENT] = { JOURNAL_PASSING, 32, LOADER_KINDS },
    [LOG_FAILURES] = { JOURNAL_LASTING, 128, ENTRY_BIT(FAILED_METHOD) },
    [LOG_DECISIONS] = { JOURNAL_PASSING, 32, ENTRY_BIT(DECISION) },
    [LOG_COLLECTIONS] = { JOURNAL_PASSING, 256, ENTRY_BIT(COLLECTION) },
    [LOG_ROOTS] = { JOURNAL_PASSING, 16, ENTRY_BIT(ROOT) },
};

void journals_init(struct journals *journals, struct journal_pool *pool)
{
    *journals = (struct journals){ .owner.pool = pool };
    for (enum log log = 0; log < LOG_COUNT; log++)
        journals->logs[log] = (struct journal){ .owner = &journals->owner,
                                                .worth = shapes[log].worth,
                                                .limit = pool->budget->ceiling / shapes[log].part_of_budget };
}

void journals_clear(struct journals *journals)
{
    for (enum log log = 0; log < LOG_COUNT; log++)
        journal_clear(&journals->logs[log]);
}

void journals_close(struct journals *journals)
{
    journal_owner_set_spare(&journals->owner);
}

struct journal *journals_journal(struct journals *journals, uint64_t time_ns, enum permanence permanence)
{
    struct journal *startup = &journals->logs[LOG_STARTUP];
    if (time_ns < journals->startup_until_ns) {
        if (startup->bytes >= startup->limit / 2) /* it ends early, and never loses its own beginning */
            journals->startup_until_ns = time_ns;
        else if (permanence != WORK_TRANSIENT || journals->transient_in_startup++ < MAX_TRANSIENT_IN_STARTUP)
            return startup;
    }
    return &journals->logs[permanence == WORK_LASTING ? LOG_CODE : LOG_RECENT];
}

struct journals_copy journals_copy(const struct journals *journals)
{
    struct journals_copy copy = { .startup_until_ns = journals->startup_until_ns };
    for (enum log log = 0; log < LOG_COUNT; log++)
        copy.logs[log] = journal_copy(&journals->logs[log]);
    return copy;
}

void journals_copy_clear(struct journals_copy *copy)
{
    for (enum log log = 0; log < LOG_COUNT; log++)
        journal_copy_clear(&copy->logs[log]);
}

bool journals_lost_lasting_code(const struct journals_copy *copy)
{
    return copy->logs[LOG_STARTUP].records_evicted || copy->logs[LOG_CODE].records_evicted ||
           copy->logs[LOG_OWN].records_evicted;
}

static int by_end(const void *left, const void *right)
{
    const struct entry *a = *(const struct entry *const *)left, *b = *(const struct entry *const *)right;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

struct entries journals_select(const struct journals_copy *copy, unsigned kinds)
{
    struct entries entries = { 0 };
    for (enum log log = 0; log < LOG_COUNT; log++) {
        if (!(kinds & shapes[log].kinds))
            continue;
        struct journal_position position = { 0 };
        for (const struct entry *entry; (entry = journal_next(&copy->logs[log], &position));)
            if (kinds >> entry->kind & 1)
                APPEND(entries.items, entries.count, entry);
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, by_end);
    return entries;
}

void entries_add_kept(struct entries *entries, const struct entry *kept)
{
    size_t place = 0;
    for (size_t end = entries->count; place < end;) {
        size_t middle = place + (end - place) / 2;
        if (entries->items[middle]->end_ns < kept->end_ns)
            place = middle + 1;
        else
            end = middle;
    }
    for (; place < entries->count && entries->items[place]->end_ns == kept->end_ns; place++)
        if (entries->items[place]->kind == kept->kind && entries->items[place]->tid == kept->tid)
            return;
    APPEND(entries->items, entries->count, kept);
    for (size_t i = entries->count - 1; i > place; i--)
        entries->items[i] = entries->items[i - 1];
    entries->items[place] = kept;
}

void entries_reverse(struct entries *entries)
{
    for (size_t i = 0; i < entries->count / 2; i++) {
        const struct entry *earlier = entries->items[i];
        entries->items[i] = entries->items[entries->count - 1 - i];
        entries->items[entries->count - 1 - i] = earlier;
    }
}

void entries_free(struct entries *entries)
{
    free(entries->items);
}
