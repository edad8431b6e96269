/* The runtime's events, typed. Text points into the payload and is not converted. */
#pragma once

#include "common/text.h"

enum clr_kind {
    CLR_BRIDGE_START, /* the bridge's own, with the variables that the process started with */
    CLR_RUNTIME_START,
    CLR_EXIT,
    CLR_JIT_START,
    CLR_METHOD_LOAD,
    CLR_ASSEMBLY_LOAD,
    CLR_ASSEMBLY_UNLOAD,
    CLR_MODULE_LOAD,
    CLR_BIND_STOP,
    CLR_TYPE_LOAD_STOP,
    CLR_R2R_LOOKUP,
    CLR_GC_SWITCH, /* these two say nothing, but the GC tests whether they are enabled */
    CLR_TICK_SWITCH,
    CLR_GC_START,
    CLR_GC_END,
    CLR_SUSPEND_BEGIN,
    CLR_RESTART_END,
    CLR_ALLOCATION_TICK,
    CLR_EXCEPTION,
    CLR_KIND_COUNT
};

typedef uint64_t clr_kind_set;
#define CLR_KIND(name) (UINT64_C(1) << CLR_##name)

enum { METHOD_DYNAMIC = 0x1, METHOD_JITTED = 0x8 };
enum { MODULE_DYNAMIC = 0x4 };
enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREP = 6 };

struct clr_method_name {
    struct raw_text space, name, signature;
};

struct clr_method {
    uint64_t id, module_id, address;
    uint32_t size, flags;
    struct clr_method_name name;
};

struct clr_event {
    enum clr_kind kind;
    uint32_t tid;
    uint64_t time_ns;
    union {
        struct {
            struct raw_text enable_event_log, lttng_config;
        } bridge;
        struct {
            uint16_t version[3];
            uint32_t startup_flags;
            struct raw_text library_path;
        } runtime;
        struct {
            uint64_t method_id;
            uint32_t il_size;
        } jit_start;
        struct clr_method method;
        struct {
            uint64_t id;
            uint32_t flags;
            struct raw_text name;
        } assembly;
        struct {
            uint64_t id, assembly_id;
            uint32_t flags;
            struct raw_text path;
        } module;
        struct {
            struct raw_text name, requester;
            bool succeeded;
        } bind;
        struct {
            uint64_t id;
        } type;
        struct {
            bool found;
        } r2r;
        struct {
            uint32_t number, generation, reason, type;
        } gc;
        struct {
            uint32_t reason;
        } suspend;
        struct {
            uint64_t bytes;
        } allocation;
    };
};

static inline unsigned clr_method_tier(uint32_t flags)
{
    return flags >> 7 & 7;
}

static inline bool clr_gc_is_induced(uint32_t reason)
{
    return reason == 1 || reason == 7 || reason == 10 || reason == 17;
}
