#include "clr/decode.h"

#include "common/base.h"
#include "common/cursor.h"
#include "config/profile.h"

#define PACKED_FIELD "__data__"

/* An event has named fields, or, if it has more than nine, one run of bytes with no padding and UTF-16 strings. */
struct clr_decoder {
    const char *name;
    enum clr_kind kind;
    uint64_t keyword;
    void (*from_fields)(const struct ctf_value *const *fields, struct clr_event *event);
    const char *fields[CLR_MAX_FIELDS];
    void (*from_packed)(struct cursor *bytes, struct clr_event *event);
};

static void bridge_start(const struct ctf_value *const *f, struct clr_event *e)
{
    e->bridge.enable_event_log = f[0]->bytes;
    e->bridge.lttng_config = f[1]->bytes;
}

static void runtime_start(struct cursor *c, struct clr_event *e)
{
    cursor_take(c, 4); /* instance and SKU */
    for (size_t i = 0; i < COUNT_OF(e->runtime.version); i++)
        e->runtime.version[i] = cursor_u16(c);
    cursor_take(c, 10); /* the version's last part, and the VM's version */
    e->runtime.startup_flags = cursor_u32(c);
    cursor_take(c, 1);
    cursor_utf16(c); /* the command line, always empty */
    cursor_take(c, 16);
    e->runtime.library_path = cursor_utf16(c);
}

static void jit_start(const struct ctf_value *const *f, struct clr_event *e)
{
    e->jit_start.method_id = f[0]->number;
    e->jit_start.il_size = (uint32_t)f[1]->number;
}

static struct clr_method_name take_method_name(struct cursor *c)
{
    struct clr_method_name name;
    name.space = cursor_utf16(c);
    name.name = cursor_utf16(c);
    name.signature = cursor_utf16(c);
    return name;
}

static void method(struct cursor *c, struct clr_event *e)
{
    e->method.id = cursor_u64(c);
    e->method.module_id = cursor_u64(c);
    e->method.address = cursor_u64(c);
    e->method.size = cursor_u32(c);
    cursor_u32(c); /* token */
    e->method.flags = cursor_u32(c);
    e->method.name = take_method_name(c);
}

static void assembly(const struct ctf_value *const *f, struct clr_event *e)
{
    e->assembly.id = f[0]->number;
    e->assembly.flags = (uint32_t)f[1]->number;
    e->assembly.name = f[2]->bytes;
}

static void module(struct cursor *c, struct clr_event *e)
{
    e->module.id = cursor_u64(c);
    e->module.assembly_id = cursor_u64(c);
    e->module.flags = cursor_u32(c);
    cursor_u32(c);
    e->module.path = cursor_utf16(c);
}

static void bind_stop(struct cursor *c, struct clr_event *e)
{
    cursor_u16(c);
    e->bind.name = cursor_utf16(c);
    cursor_utf16(c); /* path */
    e->bind.requester = cursor_utf16(c);
    cursor_utf16(c); /* the two load contexts */
    cursor_utf16(c);
    e->bind.succeeded = cursor_u32(c);
}

static void type_load_stop(const struct ctf_value *const *f, struct clr_event *e)
{
    e->type.id = f[0]->number;
}

static void r2r_lookup(const struct ctf_value *const *f, struct clr_event *e)
{
    e->r2r.found = f[0]->number;
}

static void gc_end(const struct ctf_value *const *f, struct clr_event *e)
{
    e->gc.number = (uint32_t)f[0]->number;
    e->gc.generation = (uint32_t)f[1]->number;
}

static void gc_start(const struct ctf_value *const *f, struct clr_event *e)
{
    gc_end(f, e);
    e->gc.reason = (uint32_t)f[2]->number;
    e->gc.type = (uint32_t)f[3]->number;
}

static void suspend_begin(const struct ctf_value *const *f, struct clr_event *e)
{
    e->suspend.reason = (uint32_t)f[0]->number;
}

static void allocation_tick(const struct ctf_value *const *f, struct clr_event *e)
{
    e->allocation.bytes = f[0]->number;
}

/* clang-format off */
#define BARE(event, kind, keyword) { "DotNETRuntime:" event, CLR_##kind, keyword, NULL, { NULL }, NULL }
#define NAMED(event, kind, keyword, decode, ...) { "DotNETRuntime:" event, CLR_##kind, keyword, decode, { __VA_ARGS__ }, NULL }
#define PACKED(event, kind, keyword, decode) { "DotNETRuntime:" event, CLR_##kind, keyword, NULL, { PACKED_FIELD }, decode }
/* clang-format on */

static const struct clr_decoder decoders[] = {
    { "clrwatch:process_start", CLR_BRIDGE_START, 0, bridge_start, { "enable_event_log", "lttng_config" }, NULL },
    PACKED("RuntimeInformationStart", RUNTIME_START, 0, runtime_start),
    BARE("AppDomainUnload_V1", EXIT, 0),

    NAMED("MethodJittingStarted_V1", JIT_START, KEYWORD_JIT, jit_start, "MethodID", "MethodILSize"),
    PACKED("MethodLoadVerbose_V1", METHOD_LOAD, KEYWORD_JIT, method),
    PACKED("MethodLoadVerbose_V2", METHOD_LOAD, KEYWORD_JIT, method),

    NAMED("AssemblyLoad_V1", ASSEMBLY_LOAD, KEYWORD_LOADER, assembly, "AssemblyID", "AssemblyFlags",
          "FullyQualifiedAssemblyName"),
    NAMED("AssemblyUnload_V1", ASSEMBLY_UNLOAD, KEYWORD_LOADER, assembly, "AssemblyID", "AssemblyFlags",
          "FullyQualifiedAssemblyName"),
    PACKED("ModuleLoad_V2", MODULE_LOAD, KEYWORD_LOADER, module),
    PACKED("AssemblyLoadStop", BIND_STOP, 0, bind_stop),
    NAMED("TypeLoadStop", TYPE_LOAD_STOP, KEYWORD_TYPE_LOAD, type_load_stop, "TypeID"),
    NAMED("R2RGetEntryPoint", R2R_LOOKUP, KEYWORD_READY_TO_RUN, r2r_lookup, "EntryPoint"),

    BARE("GCStart", GC_SWITCH, 0),
    BARE("GCJoin_V2", TICK_SWITCH, 0),
    NAMED("GCStart_V2", GC_START, KEYWORD_GC, gc_start, "Count", "Depth", "Reason", "Type"),
    NAMED("GCEnd_V1", GC_END, 0, gc_end, "Count", "Depth"),
    NAMED("GCSuspendEEBegin_V1", SUSPEND_BEGIN, 0, suspend_begin, "Reason"),
    BARE("GCRestartEEEnd_V1", RESTART_END, 0),
    NAMED("GCAllocationTick_V3", ALLOCATION_TICK, 0, allocation_tick, "AllocationAmount64"),
    NAMED("GCAllocationTick_V4", ALLOCATION_TICK, 0, allocation_tick, "AllocationAmount64"),

    BARE("ExceptionThrown_V1", EXCEPTION, KEYWORD_EXCEPTION),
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

bool clr_bind(const char *event_name, const struct ctf_layout *layout, struct clr_binding *ret)
{
    const struct clr_decoder *decoder = decoder_for(event_name);
    if (!decoder)
        return false;
    struct clr_binding binding = { decoder, decoder->kind, decoder->keyword, { 0 }, *layout };
    binding.layout.field_count = 0; /* the fields after the last one that we want need no reading */
    for (size_t i = 0; i < CLR_MAX_FIELDS && decoder->fields[i]; i++) {
        int index = ctf_layout_find(layout, decoder->fields[i]);
        if (index < 0)
            return false;
        binding.field_indexes[i] = (uint8_t)index;
        binding.layout.field_count = (uint8_t)MAX(binding.layout.field_count, index + 1);
    }
    *ret = binding;
    return true;
}

bool clr_decode(const struct clr_binding *binding, const uint8_t *payload, size_t size, struct clr_event *ret)
{
    const struct clr_decoder *decoder = binding->decoder;
    struct ctf_value values[CTF_MAX_FIELDS];
    ret->kind = binding->kind;
    if (!ctf_layout_read(&binding->layout, payload, size, values))
        return false;

    if (decoder->from_packed) {
        struct raw_text packed = values[binding->field_indexes[0]].bytes;
        struct cursor bytes = cursor_over(packed.data ?: payload, packed.size);
        decoder->from_packed(&bytes, ret);
        return !bytes.overrun;
    }
    const struct ctf_value *fields[CLR_MAX_FIELDS];
    for (size_t i = 0; i < CLR_MAX_FIELDS; i++)
        fields[i] = &values[binding->field_indexes[i]];
    if (decoder->from_fields)
        decoder->from_fields(fields, ret);
    return true;
}
