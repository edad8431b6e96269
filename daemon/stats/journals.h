/* The journals of one process. Each kind of history has its own, so that a flood of one cannot push out another. */
#pragma once

#include "common/clock.h"
#include "stats/entry.h"

#define STARTUP_SPAN MINUTE

enum log {
    LOG_STARTUP, /* all JIT and loader work of the first minute */
    LOG_CODE,    /* after that, the methods and assemblies that stay */
    LOG_RECENT,  /* and the rest of that work, as a ring */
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

struct logbook {
    struct journal logs[LOG_COUNT];
    uint64_t startup_until_ns; /* 0 if its start was not seen */
    size_t transient_in_startup;
};

struct logbook_copy {
    struct journal_copy logs[LOG_COUNT];
    uint64_t startup_until_ns;
};

void logbook_init(struct logbook *book, struct journal_pool *pool);
void logbook_clear(struct logbook *book);

/* The process has exited, so its journals are the first to give way. */
void logbook_close(struct logbook *book);

/* Where JIT or loader work that ends now belongs. */
struct journal *logbook_journal(struct logbook *book, uint64_t time_ns, enum permanence permanence);

struct logbook_copy logbook_copy(const struct logbook *book);
void logbook_copy_clear(struct logbook_copy *copy);

/* Borrowed from a copy; the array is the caller's to free. */
struct entries {
    const struct entry **items;
    size_t count;
};

#define ENTRY_BIT(name) (1U << ENTRY_##name)
#define AUTO_ENTRIES __attribute__((cleanup(entries_free)))

/* The entries of these kinds, in the order in which they ended. */
struct entries logbook_select(const struct logbook_copy *copy, unsigned kinds);
void entries_free(struct entries *entries);
