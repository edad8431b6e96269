#include "clr/decode.h"

#include "clr/packed.h"
#include "common/base.h"
#include "config/profile.h"

#define PACKED_FIELD "__data__"
#define LONGEST_WAIT_NS 1e17

/* The fields that a decoder asked for, in its order. */
struct fields {
    const struct ctf_field *wanted;
    const uint8_t *payload;
    const struct ctf_marks *marks;
};

struct clr_decoder {
    const char *name;
    enum clr_kind kind;
    uint64_t keyword;
    void (*from_fields)(const struct fields *fields, struct clr_event *event);
    const char *fields[CLR_MAX_FIELDS];
    clr_unpacker *from_packed;
};

static inline uint64_t number(const struct fields *f, size_t index)
{
    return ctf_field_bits(&f->wanted[index], f->payload, f->marks);
}

static inline uint32_t small(const struct fields *f, size_t index)
{
    return (uint32_t)number(f, index);
}

static inline struct raw_text text(const struct fields *f, size_t index)
{
    return ctf_field_bytes(&f->wanted[index], f->payload, f->marks);
}

static inline void method_name(const struct fields *f, size_t first, struct clr_method_name *ret)
{
    ret->space = text(f, first);
    ret->name = text(f, first + 1);
    ret->signature = text(f, first + 2);
}

static void bridge_start(const struct fields *f, struct clr_event *e)
{
    e->bridge.enable_event_log = text(f, 0);
    e->bridge.lttng_config = text(f, 1);
}

static void hold(const struct fields *f, struct clr_event *e)
{
    e->hold.reason = (enum hold_reason)MIN(number(f, 0), HOLD_OTHER);
}

static void jit_start(const struct fields *f, struct clr_event *e)
{
    e->jit_start.method_id = number(f, 0);
    e->jit_start.il_size = small(f, 1);
    method_name(f, 2, &e->jit_start.name);
}

static void assembly(const struct fields *f, struct clr_event *e)
{
    e->assembly.id = number(f, 0);
    e->assembly.flags = small(f, 1);
    e->assembly.name = text(f, 2);
}

static void bind_start(const struct fields *f, struct clr_event *e)
{
    e->bind.name = text(f, 0);
}

static void type_load_start(const struct fields *f, struct clr_event *e)
{
    e->type.start_id = number(f, 0);
}

static void type_load_stop(const struct fields *f, struct clr_event *e)
{
    e->type.start_id = number(f, 0);
    e->type.id = number(f, 1);
    e->type.level = small(f, 2);
    e->type.name = text(f, 3);
}

static void r2r_start(const struct fields *f, struct clr_event *e)
{
    e->r2r.method_id = number(f, 0);
}

static void r2r_lookup(const struct fields *f, struct clr_event *e)
{
    e->r2r.method_id = number(f, 0);
    e->r2r.found = number(f, 1);
    method_name(f, 2, &e->r2r.name);
}

static void gc_end(const struct fields *f, struct clr_event *e)
{
    e->gc.number = small(f, 0);
    e->gc.generation = small(f, 1);
}

static void gc_start(const struct fields *f, struct clr_event *e)
{
    gc_end(f, e);
    e->gc.reason = small(f, 2);
    e->gc.type = small(f, 3);
}

static void root_mark(const struct fields *f, struct clr_event *e)
{
    e->mark.heap = small(f, 0);
    e->mark.kind = small(f, 1);
    e->mark.bytes = number(f, 2);
}

static void suspend_begin(const struct fields *f, struct clr_event *e)
{
    e->suspend.reason = small(f, 0);
}

static void pinned(const struct fields *f, struct clr_event *e)
{
    e->allocation.bytes = number(f, 0);
    e->allocation.type = text(f, 1);
}

static void allocation_tick(const struct fields *f, struct clr_event *e)
{
    pinned(f, e);
    e->allocation.kind = small(f, 2);
}

static void handle_destroyed(const struct fields *f, struct clr_event *e)
{
    e->handle.id = number(f, 0);
}

static void handle_created(const struct fields *f, struct clr_event *e)
{
    e->handle.id = number(f, 0);
    e->handle.kind = small(f, 1);
}

static void exception(const struct fields *f, struct clr_event *e)
{
    e->exception.type = text(f, 0);
    e->exception.message = text(f, 1);
}

static void caught(const struct fields *f, struct clr_event *e)
{
    e->caught.method = text(f, 0);
}

static void contention(const struct fields *f, struct clr_event *e)
{
    double duration_ns = ctf_field_real(f->wanted, f->payload, f->marks);
    e->contention.duration_ns = duration_ns > 0 && duration_ns < LONGEST_WAIT_NS ? (uint64_t)duration_ns : 0;
}

/* clang-format off */
#define BARE(event, kind, keyword) { "DotNETRuntime:" event, CLR_##kind, keyword, NULL, { NULL }, NULL }
#define NAMED(event, kind, keyword, decode, ...) { "DotNETRuntime:" event, CLR_##kind, keyword, decode, { __VA_ARGS__ }, NULL }
#define PACKED(event, kind, keyword, what) { "DotNETRuntime:" event, CLR_##kind, keyword, NULL, { PACKED_FIELD }, clr_unpack_##what }
/* clang-format on */
#define METHOD_NAME "MethodNamespace", "MethodName", "MethodSignature"
#define ASSEMBLY "AssemblyID", "AssemblyFlags", "FullyQualifiedAssemblyName"
#define TICK "AllocationAmount64", "TypeName", "AllocationKind"

static const struct clr_decoder decoders[] = {
    { "clrwatch:process_start", CLR_BRIDGE_START, 0, bridge_start, { "enable_event_log", "lttng_config" }, NULL },
    { "clrwatch:verbose_gc", CLR_HOLD, 0, hold, { "held" }, NULL },
    PACKED("RuntimeInformationStart", RUNTIME_START, 0, runtime_start),
    BARE("AppDomainUnload_V1", EXIT, 0),

    NAMED("MethodJittingStarted_V1", JIT_START, KEYWORD_JIT, jit_start, "MethodID", "MethodILSize", METHOD_NAME),
    PACKED("MethodLoadVerbose_V1", METHOD_LOAD, KEYWORD_JIT, method),
    PACKED("MethodLoadVerbose_V2", METHOD_LOAD, KEYWORD_JIT, recompiled_method),
    PACKED("MethodUnloadVerbose_V1", METHOD_UNLOAD, KEYWORD_JIT, method_unload),
    PACKED("MethodJitInliningSucceeded", JIT_DECISION, KEYWORD_JIT_TRACING, inlined),
    PACKED("MethodJitInliningFailed", JIT_DECISION, KEYWORD_JIT_TRACING, not_inlined),
    PACKED("MethodJitInliningFailedAnsi", JIT_DECISION, KEYWORD_JIT_TRACING, not_inlined_ansi),
    PACKED("MethodJitTailCallSucceeded", JIT_DECISION, KEYWORD_JIT_TRACING, tail_called),
    PACKED("MethodJitTailCallFailed", JIT_DECISION, KEYWORD_JIT_TRACING, not_tail_called),
    PACKED("MethodJitTailCallFailedAnsi", JIT_DECISION, KEYWORD_JIT_TRACING, not_tail_called_ansi),

    NAMED("AssemblyLoad_V1", ASSEMBLY_LOAD, KEYWORD_LOADER, assembly, ASSEMBLY),
    NAMED("AssemblyUnload_V1", ASSEMBLY_UNLOAD, KEYWORD_LOADER, assembly, ASSEMBLY),
    PACKED("ModuleLoad_V2", MODULE_LOAD, KEYWORD_LOADER, module),
    PACKED("ModuleUnload_V2", MODULE_UNLOAD, KEYWORD_LOADER, module),
    NAMED("AssemblyLoadStart", BIND_START, 0, bind_start, "AssemblyName"),
    PACKED("AssemblyLoadStop", BIND_STOP, 0, bind_stop),
    NAMED("TypeLoadStart", TYPE_LOAD_START, KEYWORD_TYPE_LOAD, type_load_start, "TypeLoadStartID"),
    NAMED("TypeLoadStop", TYPE_LOAD_STOP, KEYWORD_TYPE_LOAD, type_load_stop, "TypeLoadStartID", "TypeID", "LoadLevel",
          "TypeName"),
    NAMED("R2RGetEntryPointStart", R2R_START, KEYWORD_READY_TO_RUN, r2r_start, "MethodID"),
    NAMED("R2RGetEntryPoint", R2R_LOOKUP, KEYWORD_READY_TO_RUN, r2r_lookup, "MethodID", "EntryPoint", METHOD_NAME),

    BARE("GCStart", GC_SWITCH, 0),
    BARE("GCJoin_V2", TICK_SWITCH, 0),
    NAMED("GCStart_V2", GC_START, KEYWORD_GC, gc_start, "Count", "Depth", "Reason", "Type"),
    NAMED("GCEnd_V1", GC_END, 0, gc_end, "Count", "Depth"),
    PACKED("GCHeapStats_V1", HEAP_STATS, 0, heap_stats),
    PACKED("GCHeapStats_V2", HEAP_STATS, 0, heap_stats),
    NAMED("GCMarkWithType", ROOT_MARK, 0, root_mark, "HeapNum", "Type", "Bytes"),
    NAMED("GCSuspendEEBegin_V1", SUSPEND_BEGIN, 0, suspend_begin, "Reason"),
    BARE("GCSuspendEEEnd_V1", SUSPEND_END, 0),
    BARE("GCRestartEEEnd_V1", RESTART_END, 0),
    NAMED("GCAllocationTick_V3", ALLOCATION_TICK, 0, allocation_tick, TICK),
    NAMED("GCAllocationTick_V4", ALLOCATION_TICK, 0, allocation_tick, TICK),
    NAMED("SetGCHandle", HANDLE_CREATED, 0, handle_created, "HandleID", "Kind"),
    NAMED("DestroyGCHandle", HANDLE_DESTROYED, 0, handle_destroyed, "HandleID"),
    NAMED("PinObjectAtGCTime", PINNED, 0, pinned, "ObjectSize", "TypeName"),
    PACKED("GCBulkRootEdge", DUMP_ROOTS, 0, root_edges),
    PACKED("GCBulkRootStaticVar", DUMP_ROOTS, 0, root_statics),
    PACKED("GCBulkRootConditionalWeakTableElementEdge", DUMP_ROOTS, 0, root_dependents),

    NAMED("ExceptionThrown_V1", EXCEPTION, KEYWORD_EXCEPTION, exception, "ExceptionType", "ExceptionMessage"),
    NAMED("ExceptionCatchStart", CATCH, KEYWORD_EXCEPTION, caught, "MethodName"),
    NAMED("ContentionStop_V1", CONTENTION, KEYWORD_CONTENTION, contention, "DurationNs"),
};

static const struct clr_decoder *decoder_for(const char *event_name)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (text_equal(decoders[i].name, event_name))
            return &decoders[i];
    return NULL;
}

bool clr_knows(const char *event_name)
{
    return decoder_for(event_name);
}

bool clr_bind(const char *event_name, enum wire_format format, const void *description, struct clr_binding *ret)
{
    if (format != WIRE_CTF)
        return false;
    const struct ctf_layout *layout = description;
    const struct clr_decoder *decoder = decoder_for(event_name);
    if (!decoder)
        return false;
    struct clr_binding binding = { .decoder = decoder, .kind = decoder->kind, .keyword = decoder->keyword };
    for (size_t i = 0; i < CLR_MAX_FIELDS && decoder->fields[i]; i++) {
        int index = ctf_layout_find(layout, decoder->fields[i]);
        if (index < 0)
            return false;
        binding.fields[i] = layout->fields[index];
    }
    *ret = binding;
    return true;
}

bool clr_decode(const struct clr_binding *binding, const void *payload, struct clr_event *ret)
{
    const struct ctf_marked_payload *marked = payload;
    const struct clr_decoder *decoder = binding->decoder;
    const struct fields fields = { binding->fields, marked->bytes, &marked->marks };
    ret->kind = binding->kind;
    if (decoder->from_fields)
        decoder->from_fields(&fields, ret);
    if (!decoder->from_packed)
        return true;
    struct raw_text packed = text(&fields, 0);
    struct cursor bytes = cursor_over(packed.data, packed.size);
    decoder->from_packed(&bytes, ret);
    return !bytes.overrun;
}
