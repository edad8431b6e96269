/* The runtime's events, typed. Text points into the payload and is not converted, so an event is valid only while the
 * worker that decoded it still holds its record. */
#pragma once

#include "common/cursor.h"

/* Checkpoints hold these numbers: add new kinds at the end. */
enum clr_kind {
    CLR_BRIDGE_START, /* the bridge's own, with the variables that the process started with */
    CLR_RUNTIME_START,
    CLR_EXIT,
    CLR_JIT_START,
    CLR_METHOD_LOAD,
    CLR_METHOD_UNLOAD,
    CLR_JIT_DECISION,
    CLR_ASSEMBLY_LOAD,
    CLR_ASSEMBLY_UNLOAD,
    CLR_MODULE_LOAD,
    CLR_MODULE_UNLOAD,
    CLR_BIND_START,
    CLR_BIND_STOP,
    CLR_TYPE_LOAD_START,
    CLR_TYPE_LOAD_STOP,
    CLR_R2R_START,
    CLR_R2R_LOOKUP,
    CLR_GC_SWITCH, /* these two say nothing, but the GC tests whether they are enabled */
    CLR_TICK_SWITCH,
    CLR_GC_START,
    CLR_GC_END,
    CLR_HEAP_STATS,
    CLR_ROOT_MARK,
    CLR_SUSPEND_BEGIN,
    CLR_SUSPEND_END,
    CLR_RESTART_END,
    CLR_ALLOCATION_TICK,
    CLR_HANDLE_CREATED,
    CLR_HANDLE_DESTROYED,
    CLR_PINNED,
    CLR_DUMP_ROOTS,
    CLR_EXCEPTION,
    CLR_CONTENTION,
    CLR_CATCH,
    CLR_HOLD,           /* the bridge's own: whether it holds CLR_TICK_SWITCH off */
    CLR_IDENTITY,       /* the bridge's own: who the process is, once for each session */
    CLR_EXIT_CODE,      /* the bridge's own: the process has called exit() */
    CLR_RUNTIME_LISTED, /* these two are from a rundown, and tell what was there before */
    CLR_MODULE_LISTED,
    CLR_HEAP_HISTORY,
    CLR_COMMITTED,
    CLR_POOL_WORKER_STARTED,
    CLR_POOL_WORKERS, /* a worker has stopped, or gone to sleep, and says how many there are */
    CLR_POOL_ADJUSTED,
    CLR_KIND_COUNT
};

typedef uint64_t clr_kind_set;
_Static_assert(CLR_KIND_COUNT <= 64, "a set of kinds is one 64-bit word");
#define CLR_KIND(name) (UINT64_C(1) << CLR_##name)

enum {
    METHOD_DYNAMIC = 0x1,
    METHOD_GENERIC = 0x2,
    METHOD_SHARED_GENERIC = 0x4,
    METHOD_JITTED = 0x8,
    METHOD_PRECOMPILED_REJECTED = 0x60
};
enum { ASSEMBLY_DYNAMIC = 0x2, ASSEMBLY_COLLECTIBLE = 0x8, ASSEMBLY_READY_TO_RUN = 0x10 };
enum { MODULE_DYNAMIC = 0x4, MODULE_READY_TO_RUN = 0x20 };
enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREP = 6 };
enum { STARTUP_CONCURRENT_GC = 0x1, STARTUP_SERVER_GC = 0x1000 };
enum { GC_BLOCKING, GC_BACKGROUND, GC_FOREGROUND };
enum { GC_INDUCED_NOT_FORCED = 7 }; /* a reason; GC.AddMemoryPressure gives it too */
enum { ROOT_MARK_STOLEN = 8 };      /* only a server GC's threads take work from each other */
enum { TIER_MINOPTS = 1, TIER_1 = 4, TIER_OSR = 5, TIER_COUNT = 8 };

/* Why the bridge holds the switch off. Checkpoints hold these numbers too. */
enum hold_reason { HOLD_NONE, HOLD_MANY_PINS, HOLD_LIGHT_PROFILE, HOLD_LONG_NAMES, HOLD_OTHER };

#define CORE_LIBRARY "System.Private.CoreLib"
#define PDB_ID_BYTES 16
#define CLR_OLDEST_GENERATION 2
#define HEAP_PARTS 5 /* generations 0 to 2, large objects, pinned objects */

/* The texts of a struct origin. */
struct clr_origin {
    struct raw_text application, service, version, unit, container, pod;
};

struct clr_method_name {
    struct raw_text space, name, signature;
};

struct clr_method {
    uint64_t id, module_id, address;
    uint32_t size, token, flags;
    bool is_recompiled;
    struct clr_method_name name;
};

/* Whether the JIT inlined a call, or made it a tail call. */
struct clr_decision {
    bool is_tail_call, succeeded;
    struct clr_method_name compiled, caller, callee;
    struct raw_text reason; /* of a failure */
};

struct clr_heap_stats {
    uint64_t size[HEAP_PARTS], promoted[HEAP_PARTS];
    uint64_t finalizable_bytes;
    uint32_t pinned_objects, handles;
};

enum clr_root_list { ROOTS_EDGES, ROOTS_STATICS, ROOTS_DEPENDENT };

struct clr_event {
    enum clr_kind kind;
    uint32_t tid;
    uint64_t time_ns;
    union {
        struct {
            struct raw_text enable_event_log, lttng_config;
        } bridge;
        struct {
            uint64_t start_ticks;
            bool is_repeat; /* for a session that has started after the process */
            struct clr_origin origin;
        } identity;
        struct {
            uint8_t code;
        } exit;
        struct {
            enum hold_reason reason;
        } hold;
        struct {
            uint16_t version[3];
            uint32_t startup_flags;
            struct raw_text library_path;
        } runtime;
        struct {
            uint64_t method_id;
            uint32_t il_size;
            struct clr_method_name name;
        } jit_start;
        struct clr_method method; /* an unload has no name */
        struct clr_decision decision;
        struct {
            uint64_t id;
            uint32_t flags;
            struct raw_text name;
        } assembly;
        struct {
            uint64_t id, assembly_id;
            uint32_t flags;
            struct raw_text path;
            const uint8_t *pdb_id; /* PDB_ID_BYTES, all 0 if it has no PDB; NULL if the event does not say */
        } module;
        struct {
            struct raw_text name, requester, result;
            bool succeeded, was_cached;
        } bind;
        struct {
            uint64_t start_id, id;
            uint32_t level;
            struct raw_text name;
        } type;
        struct {
            uint64_t method_id;
            bool found;
            struct clr_method_name name;
        } r2r;
        struct {
            uint32_t number, generation, reason, type;
        } gc;
        struct clr_heap_stats heap;
        struct {
            uint32_t index;
            uint64_t fragmented_bytes;
        } heap_history;
        struct {
            bool is_known; /* the GC sends other things as this event too */
            uint64_t bytes;
        } committed;
        struct {
            uint32_t heap, kind;
            uint64_t bytes;
        } mark;
        struct {
            uint32_t reason;
        } suspend;
        struct {
            uint64_t bytes;
            uint32_t kind;
            struct raw_text type;
        } allocation; /* also a pinned object */
        struct {
            uint64_t id;
            uint32_t kind;
        } handle;
        struct {
            enum clr_root_list list;
            uint32_t count;
            struct cursor entries; /* for clr_take_root() */
        } roots;
        struct {
            struct raw_text type, message;
        } exception;
        struct {
            struct raw_text method;
        } caught;
        struct {
            uint64_t duration_ns;
        } contention;
        struct {
            uint32_t workers; /* in an adjustment, how many may run work from now on */
            uint32_t reason;  /* of an adjustment */
        } pool;
    };
};

static inline unsigned clr_method_tier(uint32_t flags)
{
    return flags >> 7 & 7;
}

/* What a full collection has found alive. Where the GC reports no survivors of the pinned heap, its size stands in. */
static inline uint64_t clr_survived_bytes(const struct clr_heap_stats *heap)
{
    uint64_t bytes = heap->promoted[HEAP_PARTS - 1] ?: heap->size[HEAP_PARTS - 1];
    for (size_t part = 0; part < HEAP_PARTS - 1; part++)
        bytes += heap->promoted[part];
    return bytes;
}

static inline bool clr_gc_is_induced(uint32_t reason)
{
    return reason == 1 || reason == GC_INDUCED_NOT_FORCED || reason == 10 || reason == 17;
}
