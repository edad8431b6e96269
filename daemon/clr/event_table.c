/* The one table of the events that we enable or read, at the end of this file, and the decoders of those with named
 * fields. A decoder takes its fields by their position in its row. */
#include "clr/event_types.h"
#include "clr/packed.h"
#include "common/base.h"

#define LONGEST_WAIT_NS 1e17

static inline uint64_t number(const struct clr_fields *f, size_t index)
{
    return ctf_field_bits(&f->wanted[index], f->payload, f->marks);
}

static inline uint32_t small(const struct clr_fields *f, size_t index)
{
    return (uint32_t)number(f, index);
}

static inline struct raw_text text(const struct clr_fields *f, size_t index)
{
    struct raw_text raw = ctf_field_bytes(&f->wanted[index], f->payload, f->marks);
    raw.is_utf16 = f->has_utf16;
    return raw;
}

static inline void method_name(const struct clr_fields *f, size_t first, struct clr_method_name *ret)
{
    ret->space = text(f, first);
    ret->name = text(f, first + 1);
    ret->signature = text(f, first + 2);
}

static void bridge_start(const struct clr_fields *f, struct clr_event *e)
{
    e->bridge.enable_event_log = text(f, 0);
    e->bridge.lttng_config = text(f, 1);
}

static void identity(const struct clr_fields *f, struct clr_event *e)
{
    e->identity.start_ticks = number(f, 0);
    e->identity.is_repeat = number(f, 1);
    e->identity.origin = (struct clr_origin){ text(f, 2), text(f, 3), text(f, 4), text(f, 5), text(f, 6), text(f, 7) };
}

static void exit_code(const struct clr_fields *f, struct clr_event *e)
{
    e->exit.code = (uint8_t)number(f, 0);
}

static void hold(const struct clr_fields *f, struct clr_event *e)
{
    e->hold.reason = (enum hold_reason)MIN(number(f, 0), HOLD_OTHER);
}

static void jit_start(const struct clr_fields *f, struct clr_event *e)
{
    e->jit_start.method_id = number(f, 0);
    e->jit_start.il_size = small(f, 1);
    method_name(f, 2, &e->jit_start.name);
}

static void assembly(const struct clr_fields *f, struct clr_event *e)
{
    e->assembly.id = number(f, 0);
    e->assembly.flags = small(f, 1);
    e->assembly.name = text(f, 2);
}

static void bind_start(const struct clr_fields *f, struct clr_event *e)
{
    e->bind.name = text(f, 0);
}

static void type_load_start(const struct clr_fields *f, struct clr_event *e)
{
    e->type.start_id = number(f, 0);
}

static void type_load_stop(const struct clr_fields *f, struct clr_event *e)
{
    e->type.start_id = number(f, 0);
    e->type.id = number(f, 1);
    e->type.level = small(f, 2);
    e->type.name = text(f, 3);
}

static void r2r_start(const struct clr_fields *f, struct clr_event *e)
{
    e->r2r.method_id = number(f, 0);
}

static void r2r_lookup(const struct clr_fields *f, struct clr_event *e)
{
    e->r2r.method_id = number(f, 0);
    e->r2r.found = number(f, 1);
    method_name(f, 2, &e->r2r.name);
}

static void gc_end(const struct clr_fields *f, struct clr_event *e)
{
    e->gc.number = small(f, 0);
    e->gc.generation = small(f, 1);
}

static void gc_start(const struct clr_fields *f, struct clr_event *e)
{
    gc_end(f, e);
    e->gc.reason = small(f, 2);
    e->gc.type = small(f, 3);
}

static void root_mark(const struct clr_fields *f, struct clr_event *e)
{
    e->mark.heap = small(f, 0);
    e->mark.kind = small(f, 1);
    e->mark.bytes = number(f, 2);
}

static void suspend_begin(const struct clr_fields *f, struct clr_event *e)
{
    e->suspend.reason = small(f, 0);
}

static void pinned(const struct clr_fields *f, struct clr_event *e)
{
    e->allocation.bytes = number(f, 0);
    e->allocation.type = text(f, 1);
}

static void allocation_tick(const struct clr_fields *f, struct clr_event *e)
{
    pinned(f, e);
    e->allocation.kind = small(f, 2);
}

static void handle_destroyed(const struct clr_fields *f, struct clr_event *e)
{
    e->handle.id = number(f, 0);
}

static void handle_created(const struct clr_fields *f, struct clr_event *e)
{
    e->handle.id = number(f, 0);
    e->handle.kind = small(f, 1);
}

static void exception(const struct clr_fields *f, struct clr_event *e)
{
    e->exception.type = text(f, 0);
    e->exception.message = text(f, 1);
}

static void caught(const struct clr_fields *f, struct clr_event *e)
{
    e->caught.method = text(f, 0);
}

static void contention(const struct clr_fields *f, struct clr_event *e)
{
    double duration_ns = ctf_field_real(f->wanted, f->payload, f->marks);
    e->contention.duration_ns = duration_ns > 0 && duration_ns < LONGEST_WAIT_NS ? (uint64_t)duration_ns : 0;
}

static void pool_workers(const struct clr_fields *f, struct clr_event *e)
{
    e->pool.workers = small(f, 0);
}

static void pool_adjusted(const struct clr_fields *f, struct clr_event *e)
{
    pool_workers(f, e);
    e->pool.reason = small(f, 1);
}

/* clang-format off */

/* A row starts with the event's names, and the least profile that enables it. */
#define RUNTIME(event, number, revision, least) \
    .name = "DotNETRuntime:" event, .id = (number), .version = (revision), .profile = PROFILE_##least
#define BRIDGE(event, least) .name = "clrwatch:" event, .profile = PROFILE_##least
/* A row that only EventPipe gives is RUNTIME(..., NONE), and this is one of a rundown. */
#define RUNDOWN(event, number, revision) \
    .name = "DotNETRuntimeRundown:" event, .id = (number), .version = (revision), .is_rundown = true

/* Then comes its keyword. The manifest lists some events under a keyword that the runtime does not test for LTTng. */
#define NEEDS(word) .keyword = KEYWORD_##word, .needs_keyword = true
#define UNDER(word) .keyword = KEYWORD_##word
#define VERBOSE .is_verbose = true

/* Last comes what it is read as, and how: with no payload, from named fields, or from one field of packed bytes. */
#define BARE(as) .is_read = true, .kind = CLR_##as
#define NAMED(as, decoder, ...) BARE(as), .from_fields = (decoder), .fields = { __VA_ARGS__ }
#define PACKED(as, decoder) BARE(as), .from_packed = (decoder), .fields = { "__data__" }

/* EventPipe needs the shape of named fields too. See shape.h. */
#define SHAPE(text) .shape = (text)

#define METHOD_NAME "MethodNamespace", "MethodName", "MethodSignature"
#define ASSEMBLY "AssemblyID", "AssemblyFlags", "FullyQualifiedAssemblyName"
#define ORIGIN "application", "service", "version", "unit", "container", "pod"
#define TICK "AllocationAmount64", "TypeName", "AllocationKind"

#define METHOD_NAME_SHAPE "utf16 MethodNamespace, utf16 MethodName, utf16 MethodSignature"
#define ASSEMBLY_SHAPE SHAPE("u64 AssemblyID, u64, u64, u32 AssemblyFlags, utf16 FullyQualifiedAssemblyName")
#define ORIGIN_SHAPE "utf8 application, utf8 service, utf8 version, utf8 unit, utf8 container, utf8 pod"
#define TICK_SHAPE SHAPE("u32, u32 AllocationKind, u16, u64 AllocationAmount64, ptr, utf16 TypeName")
#define WORKERS(as) NAMED(as, pool_workers, "ActiveWorkerThreadCount"), SHAPE("u32 ActiveWorkerThreadCount")

const struct clr_event_type clr_event_types[] = {
    { BRIDGE("process_start", LIGHT), NAMED(BRIDGE_START, bridge_start, "enable_event_log", "lttng_config") },
    { BRIDGE("process_identity", LIGHT), NAMED(IDENTITY, identity, "start_ticks", "is_repeat", ORIGIN),
      SHAPE("u64 start_ticks, u8 is_repeat, " ORIGIN_SHAPE) },
    { BRIDGE("process_exit", LIGHT), NAMED(EXIT_CODE, exit_code, "code") },
    { RUNTIME("RuntimeInformationStart", 187, 0, LIGHT), PACKED(RUNTIME_START, clr_unpack_runtime_start) },
    { RUNTIME("AppDomainUnload_V1", 157, 1, LIGHT), UNDER(LOADER), BARE(EXIT) },
    { RUNTIME("MethodJittingStarted_V1", 145, 1, LIGHT), NEEDS(JIT), VERBOSE,
      NAMED(JIT_START, jit_start, "MethodID", "MethodILSize", METHOD_NAME),
      SHAPE("u64 MethodID, u64, u32, u32 MethodILSize, " METHOD_NAME_SHAPE) },
    { RUNTIME("MethodLoadVerbose_V1", 143, 1, LIGHT), NEEDS(JIT), VERBOSE, PACKED(METHOD_LOAD, clr_unpack_method) },
    { RUNTIME("MethodLoadVerbose_V2", 143, 2, LIGHT), NEEDS(JIT), VERBOSE,
      PACKED(METHOD_LOAD, clr_unpack_recompiled_method) },
    { RUNTIME("MethodUnloadVerbose_V1", 144, 1, LIGHT), NEEDS(JIT), VERBOSE,
      PACKED(METHOD_UNLOAD, clr_unpack_method_unload) },
    { RUNTIME("AssemblyLoad_V1", 154, 1, LIGHT), NEEDS(LOADER), NAMED(ASSEMBLY_LOAD, assembly, ASSEMBLY),
      ASSEMBLY_SHAPE },
    { RUNTIME("AssemblyUnload_V1", 155, 1, LIGHT), NEEDS(LOADER), NAMED(ASSEMBLY_UNLOAD, assembly, ASSEMBLY),
      ASSEMBLY_SHAPE },
    { RUNTIME("ModuleLoad_V2", 152, 2, LIGHT), NEEDS(LOADER), PACKED(MODULE_LOAD, clr_unpack_module) },
    { RUNTIME("ModuleUnload_V2", 153, 2, LIGHT), NEEDS(LOADER), PACKED(MODULE_UNLOAD, clr_unpack_module) },
    /* It never fires, but the GC reports nothing unless it is enabled. */
    { RUNTIME("GCStart", 1, 0, LIGHT), UNDER(GC), BARE(GC_SWITCH) },
    { RUNTIME("GCStart_V2", 1, 2, LIGHT), NEEDS(GC), NAMED(GC_START, gc_start, "Count", "Depth", "Reason", "Type"),
      SHAPE("u32 Count, u32 Depth, u32 Reason, u32 Type") },
    { RUNTIME("GCEnd_V1", 2, 1, LIGHT), UNDER(GC), NAMED(GC_END, gc_end, "Count", "Depth"),
      SHAPE("u32 Count, u32 Depth") },
    { RUNTIME("GCSuspendEEBegin_V1", 9, 1, LIGHT), UNDER(GC), NAMED(SUSPEND_BEGIN, suspend_begin, "Reason"),
      SHAPE("u32 Reason") },
    { RUNTIME("GCSuspendEEEnd_V1", 8, 1, LIGHT), UNDER(GC), BARE(SUSPEND_END) },
    { RUNTIME("GCRestartEEEnd_V1", 3, 1, LIGHT), UNDER(GC), BARE(RESTART_END) },
    { RUNTIME("GCHeapStats_V1", 4, 1, LIGHT), UNDER(GC), PACKED(HEAP_STATS, clr_unpack_heap_stats) },
    { RUNTIME("GCHeapStats_V2", 4, 2, LIGHT), UNDER(GC), PACKED(HEAP_STATS, clr_unpack_heap_stats) },

    /* It switches allocation ticks on, and the filter drops its own events. */
    { RUNTIME("GCJoin_V2", 203, 2, STANDARD), UNDER(GC), VERBOSE, BARE(TICK_SWITCH), .filter = "Heap < 0" },
    /* It says when the bridge holds that switch off. */
    { BRIDGE("verbose_gc", STANDARD), NAMED(HOLD, hold, "held") },
    { RUNTIME("GCAllocationTick_V3", 10, 3, STANDARD), UNDER(GC), VERBOSE,
      NAMED(ALLOCATION_TICK, allocation_tick, TICK), TICK_SHAPE },
    { RUNTIME("GCAllocationTick_V4", 10, 4, STANDARD), UNDER(GC), VERBOSE,
      NAMED(ALLOCATION_TICK, allocation_tick, TICK), TICK_SHAPE },
    { RUNTIME("GCMarkWithType", 202, 0, STANDARD), UNDER(GC), NAMED(ROOT_MARK, root_mark, "HeapNum", "Type", "Bytes"),
      SHAPE("u32 HeapNum, u16, u32 Type, u64 Bytes") },
    { RUNTIME("GCPerHeapHistory_V3", 204, 3, STANDARD), UNDER(GC), PACKED(HEAP_HISTORY, clr_unpack_heap_history) },
    { RUNTIME("GCDynamicEvent", 39, 0, STANDARD), UNDER(GC), PACKED(COMMITTED, clr_unpack_committed) },
    { RUNTIME("ExceptionCatchStart", 250, 0, STANDARD), NEEDS(EXCEPTION), NAMED(CATCH, caught, "MethodName"),
      SHAPE("u64, u64, utf16 MethodName") },

    { RUNTIME("AssemblyLoadStart", 290, 0, DETAILED), UNDER(BINDER), NAMED(BIND_START, bind_start, "AssemblyName"),
      SHAPE("u16, utf16 AssemblyName") },
    { RUNTIME("AssemblyLoadStop", 291, 0, DETAILED), UNDER(BINDER), PACKED(BIND_STOP, clr_unpack_bind_stop) },
    { RUNTIME("TypeLoadStart", 73, 0, DETAILED), NEEDS(TYPE_LOAD),
      NAMED(TYPE_LOAD_START, type_load_start, "TypeLoadStartID"), SHAPE("u32 TypeLoadStartID") },
    { RUNTIME("TypeLoadStop", 74, 0, DETAILED), NEEDS(TYPE_LOAD),
      NAMED(TYPE_LOAD_STOP, type_load_stop, "TypeLoadStartID", "TypeID", "LoadLevel", "TypeName"),
      SHAPE("u32 TypeLoadStartID, u16, u16 LoadLevel, u64 TypeID, utf16 TypeName") },
    { RUNTIME("R2RGetEntryPointStart", 160, 0, DETAILED), NEEDS(READY_TO_RUN),
      NAMED(R2R_START, r2r_start, "MethodID"), SHAPE("u64 MethodID") },
    { RUNTIME("R2RGetEntryPoint", 159, 0, DETAILED), NEEDS(READY_TO_RUN),
      NAMED(R2R_LOOKUP, r2r_lookup, "MethodID", "EntryPoint", METHOD_NAME),
      SHAPE("u64 MethodID, " METHOD_NAME_SHAPE ", u64 EntryPoint") },
    { RUNTIME("MethodJitInliningSucceeded", 185, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_inlined) },
    { RUNTIME("MethodJitInliningFailed", 192, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_not_inlined) },
    { RUNTIME("MethodJitInliningFailedAnsi", 186, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_not_inlined_ansi) },
    { RUNTIME("MethodJitTailCallSucceeded", 188, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_tail_called) },
    { RUNTIME("MethodJitTailCallFailed", 191, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_not_tail_called) },
    { RUNTIME("MethodJitTailCallFailedAnsi", 189, 0, DETAILED), NEEDS(JIT_TRACING), VERBOSE,
      PACKED(JIT_DECISION, clr_unpack_not_tail_called_ansi) },
    { RUNTIME("SetGCHandle", 30, 0, DETAILED), UNDER(GC_HANDLE),
      NAMED(HANDLE_CREATED, handle_created, "HandleID", "Kind"), SHAPE("ptr HandleID, ptr, u32 Kind") },
    { RUNTIME("DestroyGCHandle", 31, 0, DETAILED), UNDER(GC_HANDLE),
      NAMED(HANDLE_DESTROYED, handle_destroyed, "HandleID"), SHAPE("ptr HandleID") },
    { RUNTIME("PinObjectAtGCTime", 33, 0, DETAILED), UNDER(GC), VERBOSE,
      NAMED(PINNED, pinned, "ObjectSize", "TypeName"), SHAPE("ptr, ptr, u64 ObjectSize, utf16 TypeName") },
    { RUNTIME("ContentionStart_V1", 81, 1, DETAILED), NEEDS(CONTENTION) },
    { RUNTIME("ContentionStart_V2", 81, 2, DETAILED), NEEDS(CONTENTION) },
    { RUNTIME("ContentionStop_V1", 91, 1, DETAILED), NEEDS(CONTENTION), NAMED(CONTENTION, contention, "DurationNs"),
      SHAPE("u8, u16, f64 DurationNs") },

    /* It crashes a process whose exception has no message, so no LTTng session of ours enables it.
     * EventPipe does not share that fault. */
    { RUNTIME("ExceptionThrown_V1", 80, 1, NONE), NEEDS(EXCEPTION),
      NAMED(EXCEPTION, exception, "ExceptionType", "ExceptionMessage"),
      SHAPE("utf16 ExceptionType, utf16 ExceptionMessage") },
    /* Managed code fires these, and only while an EventPipe session asks for them. */
    { RUNTIME("ThreadPoolWorkerThreadStart", 50, 0, NONE), NEEDS(THREADING), WORKERS(POOL_WORKER_STARTED) },
    { RUNTIME("ThreadPoolWorkerThreadStop", 51, 0, NONE), NEEDS(THREADING), WORKERS(POOL_WORKERS) },
    { RUNTIME("ThreadPoolWorkerThreadWait", 57, 0, NONE), NEEDS(THREADING), WORKERS(POOL_WORKERS) },
    { RUNTIME("ThreadPoolWorkerThreadAdjustmentAdjustment", 55, 0, NONE), NEEDS(THREADING),
      NAMED(POOL_ADJUSTED, pool_adjusted, "NewWorkerThreadCount", "Reason"),
      SHAPE("f64, u32 NewWorkerThreadCount, u32 Reason") },
    /* These come only in a heap dump. */
    { RUNTIME("GCBulkRootEdge", 16, 0, NONE), PACKED(DUMP_ROOTS, clr_unpack_root_edges) },
    { RUNTIME("GCBulkRootStaticVar", 38, 0, NONE), PACKED(DUMP_ROOTS, clr_unpack_root_statics) },
    { RUNTIME("GCBulkRootConditionalWeakTableElementEdge", 17, 0, NONE),
      PACKED(DUMP_ROOTS, clr_unpack_root_dependents) },

    { RUNDOWN("RuntimeInformationDCStart", 187, 0), PACKED(RUNTIME_LISTED, clr_unpack_runtime_start) },
    { RUNDOWN("ModuleDCEnd_V2", 154, 2), PACKED(MODULE_LISTED, clr_unpack_module) },
    { 0 },
};
/* clang-format on */
