#include "clr/packed.h"

#include "common/base.h"

void clr_unpack_runtime_start(struct cursor *c, struct clr_event *e)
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

static void take_method_name(struct cursor *c, struct clr_method_name *ret)
{
    struct cursor own = *c; /* which the compiler can keep in registers */
    ret->space = cursor_utf16(&own);
    ret->name = cursor_utf16(&own);
    ret->signature = cursor_utf16(&own);
    *c = own;
}

void clr_unpack_method_unload(struct cursor *c, struct clr_event *e)
{
    static const struct __attribute__((packed, may_alias)) {
        uint64_t id, module_id, address;
        uint32_t size, token, flags;
    } none;
    const __typeof__(none) *fields = (const void *)cursor_take(c, sizeof none) ?: &none;
    e->method.id = fields->id;
    e->method.module_id = fields->module_id;
    e->method.address = fields->address;
    e->method.size = fields->size;
    e->method.token = fields->token;
    e->method.flags = fields->flags;
}

FUSED void clr_unpack_method(struct cursor *c, struct clr_event *e)
{
    clr_unpack_method_unload(c, e);
    take_method_name(c, &e->method.name);
    e->method.is_recompiled = false;
}

void clr_unpack_recompiled_method(struct cursor *c, struct clr_event *e)
{
    clr_unpack_method(c, e);
    cursor_u16(c);
    e->method.is_recompiled = cursor_u64(c);
}

void clr_unpack_module(struct cursor *c, struct clr_event *e)
{
    e->module.id = cursor_u64(c);
    e->module.assembly_id = cursor_u64(c);
    e->module.flags = cursor_u32(c);
    cursor_u32(c);
    e->module.path = cursor_utf16(c);

    struct cursor rest = *c; /* which the first versions of the event lack */
    cursor_utf16(&rest);     /* the native image */
    cursor_u16(&rest);
    e->module.pdb_id = cursor_take(&rest, PDB_ID_BYTES);
}

void clr_unpack_bind_stop(struct cursor *c, struct clr_event *e)
{
    cursor_u16(c);
    e->bind.name = cursor_utf16(c);
    cursor_utf16(c); /* path */
    e->bind.requester = cursor_utf16(c);
    cursor_utf16(c); /* the two load contexts */
    cursor_utf16(c);
    e->bind.succeeded = cursor_u32(c);
    e->bind.result = cursor_utf16(c);
    cursor_utf16(c); /* its path */
    e->bind.was_cached = cursor_u32(c);
}

static void take_heap_part(struct cursor *c, struct clr_heap_stats *heap, size_t part)
{
    heap->size[part] = cursor_u64(c);
    heap->promoted[part] = cursor_u64(c);
}

void clr_unpack_heap_stats(struct cursor *c, struct clr_event *e)
{
    e->heap = (struct clr_heap_stats){ 0 };
    for (size_t part = 0; part < HEAP_PARTS - 1; part++)
        take_heap_part(c, &e->heap, part);
    e->heap.finalizable_bytes = cursor_u64(c);
    cursor_u64(c); /* their count */
    e->heap.pinned_objects = cursor_u32(c);
    cursor_u32(c); /* sync blocks */
    e->heap.handles = cursor_u32(c);
    cursor_u16(c);
    if (cursor_left(c)) /* from .NET 5 */
        take_heap_part(c, &e->heap, HEAP_PARTS - 1);
}

void clr_unpack_heap_history(struct cursor *c, struct clr_event *e)
{
    enum { WORDS_OF_GENERATION = 10, LEAST_64_BIT_SIZE = 86 + 4 * WORDS_OF_GENERATION * 8 };
    size_t word = cursor_left(c) < LEAST_64_BIT_SIZE ? 4 : 8;
    cursor_take(c, 2 + 6 * word + 20); /* how generation 2 grew, and why this collection was chosen */
    e->heap_history.index = cursor_u32(c);
    e->heap_history.fragmented_bytes = 0;
    cursor_take(c, word);
    for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
        cursor_take(c, 4 * word); /* three sizes before the collection, and the whole size after it */
        e->heap_history.fragmented_bytes += cursor_uint(c, word); /* on the free list */
        e->heap_history.fragmented_bytes += cursor_uint(c, word); /* too small for that list */
        cursor_take(c, 4 * word);
    }
}

void clr_unpack_committed(struct cursor *c, struct clr_event *e)
{
    enum { PARTS = 5 }; /* in use, to be given back, free in a heap, free for all heaps, and the GC's own tables */
    char name[32];
    TEXT_DECODE(name, cursor_utf16(c));
    e->committed.is_known = text_equal(name, "CommittedUsage");
    e->committed.bytes = 0;
    if (!e->committed.is_known)
        return;
    cursor_take(c, 6); /* the size and the version */
    for (size_t part = 0; part < PARTS; part++)
        e->committed.bytes += cursor_u64(c);
}

static void take_decision(struct cursor *c, struct clr_decision *decision, bool is_tail_call,
                          struct raw_text (*take_reason)(struct cursor *))
{
    decision->is_tail_call = is_tail_call;
    decision->succeeded = !take_reason;
    take_method_name(c, &decision->compiled);
    take_method_name(c, &decision->caller);
    take_method_name(c, &decision->callee);
    decision->reason = (struct raw_text){ 0 };
    if (take_reason) {
        cursor_u32(c); /* whether it always fails, or had a tail prefix */
        decision->reason = take_reason(c);
    }
}

void clr_unpack_inlined(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, false, NULL);
}

void clr_unpack_not_inlined(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, false, cursor_utf16);
}

void clr_unpack_not_inlined_ansi(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, false, cursor_utf8);
}

void clr_unpack_tail_called(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, true, NULL);
}

void clr_unpack_not_tail_called(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, true, cursor_utf16);
}

void clr_unpack_not_tail_called_ansi(struct cursor *c, struct clr_event *e)
{
    take_decision(c, &e->decision, true, cursor_utf8);
}

static void take_roots(struct cursor *c, struct clr_event *e, enum clr_root_list list)
{
    /* Statics: count, application domain. The others: index, count. Then the instance. */
    cursor_take(c, list == ROOTS_STATICS ? 0 : 4);
    e->roots.list = list;
    e->roots.count = cursor_u32(c);
    cursor_take(c, list == ROOTS_STATICS ? 10 : 2);
    e->roots.entries = *c;
}

void clr_unpack_root_edges(struct cursor *c, struct clr_event *e)
{
    take_roots(c, e, ROOTS_EDGES);
}

void clr_unpack_root_statics(struct cursor *c, struct clr_event *e)
{
    take_roots(c, e, ROOTS_STATICS);
}

void clr_unpack_root_dependents(struct cursor *c, struct clr_event *e)
{
    take_roots(c, e, ROOTS_DEPENDENT);
}

bool clr_take_root(enum clr_root_list list, struct cursor *entries, struct clr_root *ret)
{
    *ret = (struct clr_root){ 0 };
    if (list == ROOTS_EDGES) {
        ret->object = cursor_u64(entries);
        uint64_t source = cursor_uint(entries, 1);
        ret->source = MIN(source, ROOT_OTHER);
        ret->flags = cursor_u32(entries);
        ret->key = cursor_u64(entries);
    } else if (list == ROOTS_STATICS) {
        ret->source = ROOT_STATIC;
        ret->key = cursor_u64(entries);
        ret->object = cursor_u64(entries);
        cursor_take(entries, 12); /* type and flags */
        ret->field_name = cursor_utf16(entries);
    } else {
        ret->source = ROOT_DEPENDENT;
        cursor_u64(entries); /* the object whose life it shares */
        ret->object = cursor_u64(entries);
        ret->key = cursor_u64(entries);
    }
    return !entries->overrun;
}
