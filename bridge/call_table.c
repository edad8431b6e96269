#include "call_table.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <stdbool.h>
#include <string.h>

#include "abi0.h"
#include "debug.h"
#include "image.h"

/* Asks the loader what the runtime asked it. Our own symbols could resolve to the tracer's decoys instead. */
static bool expected_table(struct abi0_call_table *table)
{
    void *library = dlopen(ABI0_TRACEPOINT_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    *table = (struct abi0_call_table){
        .library = library,
        .register_sites = dlsym(library, "tracepoint_register_lib"),
        .unregister_sites = dlsym(library, "tracepoint_unregister_lib"),
        .read_lock = dlsym(library, "tp_rcu_read_lock_bp"),
        .read_unlock = dlsym(library, "tp_rcu_read_unlock_bp"),
        .dereference = dlsym(library, "tp_rcu_dereference_sym_bp"),
    };
    return true;
}

/* The table has no exported name, but nothing else holds the same six addresses in a row. */
static struct abi0_call_table *find_table(const struct image *image, const struct abi0_call_table *expected)
{
    const size_t step = alignof(struct abi0_call_table);
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = image->base + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        for (uintptr_t at = (start + step - 1) / step * step; at + sizeof *expected <= end; at += step) {
            struct abi0_call_table *table = (struct abi0_call_table *)at;
            if (table->library == expected->library && memcmp(table, expected, sizeof *expected) == 0)
                return table;
        }
    }
    return NULL;
}

void call_table_preserve(const void *address)
{
    struct image image = image_around(address);
    struct abi0_call_table expected;
    struct abi0_call_table *table = expected_table(&expected) ? find_table(&image, &expected) : NULL;
    if (!table) {
        debug("cannot find the runtime's call table: a thread that fires during exit may crash");
        return;
    }
    table->library = NULL;
    debug("preserved the runtime's call table");
}
