/* The figures kept for each process, declared once. Totals, windows, history rows and reports all derive from this. */
#pragma once

#include "stats/coverage.h"

enum unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_LARGEST, /* bytes that combine by maximum and not by sum */
    UNIT_TIME,    /* kept in nanoseconds, shown in seconds */
    UNIT_LONGEST, /* a time that combines by maximum */
};

/* name, path in JSON, unit, what it needs, help */
#define FIGURES(X)                                                                                                     \
    X(JIT_METHODS, "jit.methods", COUNT, JIT, "Methods compiled, recompilations included.")                            \
    X(JIT_DYNAMIC, "jit.dynamic_methods", COUNT, JIT, "Dynamic methods compiled, runtime stubs included.")             \
    X(JIT_TIME, "jit.seconds", TIME, JIT_TIME, "Wall time in the JIT, summed over threads.")                           \
    X(JIT_IL_BYTES, "jit.il_bytes", BYTES, JIT_TIME, "IL compiled. Dynamic methods report none.")                      \
    X(JIT_NATIVE_BYTES, "jit.native_bytes", BYTES, JIT, "Machine code produced.")                                      \
    X(TIER_UNKNOWN, "jit.by_tier.unknown", COUNT, JIT, "Compilations by optimisation tier.")                           \
    X(TIER_MINOPTS, "jit.by_tier.minopts", COUNT, JIT, NULL)                                                           \
    X(TIER_OPTIMIZED, "jit.by_tier.optimized", COUNT, JIT, NULL)                                                       \
    X(TIER_0, "jit.by_tier.tier0", COUNT, JIT, NULL)                                                                   \
    X(TIER_1, "jit.by_tier.tier1", COUNT, JIT, NULL)                                                                   \
    X(TIER_1_OSR, "jit.by_tier.tier1_osr", COUNT, JIT, NULL)                                                           \
    X(TIER_0_INSTRUMENTED, "jit.by_tier.tier0_instrumented", COUNT, JIT, NULL)                                         \
    X(TIER_1_INSTRUMENTED, "jit.by_tier.tier1_instrumented", COUNT, JIT, NULL)                                         \
    X(CLASS_FIRST, "jit.by_class.first", COUNT, JIT,                                                                   \
      "Compilations by class. Only dynamic and generated work has no end.")                                            \
    X(CLASS_TIER_UP, "jit.by_class.tier_up", COUNT, JIT, NULL)                                                         \
    X(CLASS_STUB, "jit.by_class.stub", COUNT, JIT, NULL)                                                               \
    X(CLASS_DYNAMIC, "jit.by_class.dynamic", COUNT, JIT, NULL)                                                         \
    X(CLASS_GENERATED, "jit.by_class.generated", COUNT, JIT, NULL)                                                     \
    X(UNBOUNDED, "jit.unbounded_methods", COUNT, JIT, "Compilations of the classes dynamic and generated.")            \
    X(UNBOUNDED_TIME, "jit.unbounded_seconds", TIME, JIT_TIME, "JIT time of the classes dynamic and generated.")       \
    X(DYNAMIC_UNLOADED, "jit.dynamic_methods_unloaded", COUNT, METHOD_UNLOADS, "Dynamic methods collected.")           \
    X(ASSEMBLIES_LOADED, "loader.assemblies_loaded", COUNT, ASSEMBLY_LOADS, "Assemblies loaded.")                      \
    X(ASSEMBLIES_UNLOADED, "loader.assemblies_unloaded", COUNT, ASSEMBLY_UNLOADS,                                      \
      "Assemblies unloaded. A clean exit unloads them all.")                                                           \
    X(BINDS_FAILED, "loader.binds_failed", COUNT, BINDS, "Requests for an assembly that failed.")                      \
    X(TYPES_LOADED, "loader.types_loaded", COUNT, TYPE_LOADS, "Distinct types loaded.")                                \
    X(R2R_FOUND, "loader.r2r_found", COUNT, READY_TO_RUN, "Lookups that found precompiled code.")                      \
    X(R2R_NOT_FOUND, "loader.r2r_not_found", COUNT, READY_TO_RUN, "Lookups that found no precompiled code.")           \
    X(COLLECTIONS, "gc.collections", COUNT, COLLECTIONS, "Garbage collections.")                                       \
    X(GEN0, "gc.by_generation.gen0", COUNT, COLLECTIONS, "Collections, each under its oldest generation only.")        \
    X(GEN1, "gc.by_generation.gen1", COUNT, COLLECTIONS, NULL)                                                         \
    X(GEN2, "gc.by_generation.gen2", COUNT, COLLECTIONS, NULL)                                                         \
    X(INDUCED, "gc.induced", COUNT, GC_REASONS, "Collections asked for by GC.Collect or GC.AddMemoryPressure.")        \
    X(PAUSES, "gc.pauses", COUNT, GC_PAUSES, "Times that the GC stopped all managed threads.")                         \
    X(PAUSE_TIME, "gc.pause_seconds", TIME, GC_PAUSES, "Time that managed threads were stopped for the GC.")           \
    X(PAUSE_MAX, "gc.pause_max_seconds", LONGEST, GC_PAUSES, "The longest GC pause.")                                  \
    X(ALLOCATED, "gc.allocated_bytes", BYTES, ALLOCATIONS, "Bytes allocated, in steps of about 100 KB.")               \
    X(ALLOCATED_SMALL, "gc.allocated_bytes_by_kind.small", BYTES, ALLOCATIONS, "Bytes allocated, by heap.")            \
    X(ALLOCATED_LARGE, "gc.allocated_bytes_by_kind.large", BYTES, ALLOCATIONS, NULL)                                   \
    X(ALLOCATED_PINNED, "gc.allocated_bytes_by_kind.pinned", BYTES, ALLOCATIONS, NULL)                                 \
    X(PEAK_GEN0, "gc.peak_bytes_by_generation.gen0", LARGEST, HEAP_SIZES,                                              \
      "The largest size after a collection; 0 if there was none.")                                                     \
    X(PEAK_GEN1, "gc.peak_bytes_by_generation.gen1", LARGEST, HEAP_SIZES, NULL)                                        \
    X(PEAK_GEN2, "gc.peak_bytes_by_generation.gen2", LARGEST, HEAP_SIZES, NULL)                                        \
    X(PEAK_LARGE, "gc.peak_bytes_by_generation.loh", LARGEST, HEAP_SIZES, NULL)                                        \
    X(PEAK_PINNED, "gc.peak_bytes_by_generation.poh", LARGEST, HEAP_SIZES, NULL)                                       \
    X(EXCEPTIONS, "exceptions.thrown", COUNT, EXCEPTIONS, "Exceptions, each counted where it is caught.")              \
    X(CONTENTIONS, "contention.waits", COUNT, CONTENTION,                                                              \
      "Times that a thread waited for a Monitor. Lock is not covered.")                                                \
    X(CONTENTION_TIME, "contention.seconds", TIME, CONTENTION, "Time spent in those waits, summed over threads.")      \
    X(EVENTS_DISCARDED, "loss.events_discarded", COUNT, ALWAYS,                                                        \
      "Events discarded from the buffers that this process shares with others of its user.")                           \
    X(PACKETS_LOST, "loss.packets_lost", COUNT, ALWAYS, "Packets of those buffers that are missing or damaged.")       \
    X(GAPS, "loss.gaps", COUNT, ALWAYS, "Times that the process ran on unobserved, in an outage.")                     \
    X(UNOBSERVED, "loss.unobserved_seconds", TIME, ALWAYS, "How long those outages lasted.")                           \
    X(EVENTS_UNUSED, "loss.events_unused", COUNT, ALWAYS, "Its events that were malformed, or past a limit.")

enum figure {
#define X(name, ...) FIGURE_##name,
    FIGURES(X)
#undef X
        FIGURE_COUNT
};

struct figure_info {
    const char *path;
    enum unit unit;
    enum aspect aspect;
    const char *help; /* NULL: as for the figure before, of which it is a sibling */
};

extern const struct figure_info figure_table[FIGURE_COUNT];

struct figures {
    uint64_t of[FIGURE_COUNT];
    bool has_hold; /* somewhere in their time; see holds.h */
};

static inline bool figure_is_peak(enum figure figure)
{
    return figure_table[figure].unit == UNIT_LARGEST || figure_table[figure].unit == UNIT_LONGEST;
}

void figures_add(uint64_t *sum, const uint64_t *row);

/* False if that figure among them has to be shown as null. */
bool figure_is_measured(const struct coverage *coverage, const struct figures *figures, enum figure figure);

/* True if nothing is known to be missing from them. */
bool figures_are_whole(const struct figures *figures);

/* In the unit that it is shown in. */
double figure_value(const struct figures *figures, enum figure figure);

/* Takes the path with dots or, as in history rows, with underscores. */
bool figure_parse(const char *path, enum figure *ret);

struct figure_name {
    char text[64];
};

/* "tier0" of "jit.by_tier.tier0". */
static inline const char *figure_last_word(enum figure figure)
{
    return strrchr(figure_table[figure].path, '.') + 1;
}

/* The path with underscores. */
struct figure_name figure_flat_name(enum figure figure);
