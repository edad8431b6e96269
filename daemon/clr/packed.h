/* Events with more than nine fields, or with an array, come as one sequence of bytes: no padding, UTF-16 strings.
 * These decoders read such bytes through a cursor, which remembers an overrun. They have no state, so any thread may
 * call them. */
#pragma once

#include "clr/event.h"

typedef void clr_unpacker(struct cursor *bytes, struct clr_event *event);

clr_unpacker clr_unpack_runtime_start, clr_unpack_method, clr_unpack_recompiled_method, clr_unpack_method_unload,
    clr_unpack_module, clr_unpack_bind_stop, clr_unpack_heap_stats, clr_unpack_heap_history, clr_unpack_committed,
    clr_unpack_inlined, clr_unpack_not_inlined, clr_unpack_not_inlined_ansi, clr_unpack_tail_called,
    clr_unpack_not_tail_called, clr_unpack_not_tail_called_ansi, clr_unpack_root_edges, clr_unpack_root_statics,
    clr_unpack_root_dependents;

enum clr_root_source { ROOT_STACK, ROOT_FINALIZER, ROOT_HANDLE, ROOT_OTHER, ROOT_STATIC, ROOT_DEPENDENT };
enum { ROOT_PINNING = 0x1, ROOT_WEAK = 0x2, ROOT_REF_COUNTED = 0x8 };

/* One root of a heap dump. */
struct clr_root {
    enum clr_root_source source;
    uint32_t flags;
    uint64_t key; /* the handle, the static field's address, or the method whose frame holds it */
    uint64_t object;
    struct raw_text field_name;
};

/* False at the end of the entries. */
bool clr_take_root(enum clr_root_list list, struct cursor *entries, struct clr_root *ret);
