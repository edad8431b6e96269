/* The journals of one process. Each kind of history has its own, so that a flood of one cannot push out another. The
 * worker that owns the process writes them, and hands references to other threads. */
#pragma once

#include "common/clock.h"
#include "stats/entry.h"

#define STARTUP_SPAN MINUTE

enum log {
    LOG_STARTUP,  /* JIT and loader work of the first minute */
    LOG_CODE,     /* after that, the methods and assemblies that stay */
    LOG_OWN,      /* the application's own methods, from any time, which name its callers */
    LOG_RECENT,   /* the rest of that work, as a ring */
    LOG_FAILURES, /* of compilations */
    LOG_DECISIONS,
    LOG_COLLECTIONS,
    LOG_ROOTS, /* of the latest heap dump */
    LOG_COUNT
};
#define LOADER_LOGS (LOG_RECENT + 1)

enum permanence {
    WORK_PASSING,   /* of interest only as a step in a timeline */
    WORK_TRANSIENT, /* code or an assembly of which there can be no end */
    WORK_LASTING,
};

struct journals {
    struct journal_owner owner;
    struct journal logs[LOG_COUNT];
    uint64_t startup_until_ns; /* 0 if its start was not seen */
    size_t transient_in_startup, own_modules, own_instantiations;
};

struct journals_copy {
    struct journal_copy logs[LOG_COUNT];
    uint64_t startup_until_ns;
};

void journals_init(struct journals *journals, struct journal_pool *pool);
void journals_clear(struct journals *journals);

/* The process has exited, so its journals are the first to give way. */
void journals_close(struct journals *journals);

/* Where JIT or loader work that ends now belongs. */
struct journal *journals_journal(struct journals *journals, uint64_t time_ns, enum permanence permanence);

struct journals_copy journals_copy(const struct journals *journals);
void journals_copy_clear(struct journals_copy *copy);

/* Whether methods that were meant to stay have had to make room. */
bool journals_lost_lasting_code(const struct journals_copy *copy);

/* Borrowed from a copy; the array is the caller's to free. */
struct entries {
    const struct entry **items;
    size_t count;
};

#define ENTRY_BIT(name) (1U << ENTRY_##name)
#define AUTO_ENTRIES __attribute__((cleanup(entries_free)))

/* The entries of these kinds, in the order in which they ended. */
struct entries journals_select(const struct journals_copy *copy, unsigned kinds);

/* Adds an entry that was kept apart from the journals, in its place, unless they still hold it too. */
void entries_add_kept(struct entries *entries, const struct entry *kept);

void entries_reverse(struct entries *entries);
void entries_free(struct entries *entries);
