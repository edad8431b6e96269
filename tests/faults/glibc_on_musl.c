/* Debian has no C++ library for musl, which .NET needs. The one for glibc loads there too, given these few names. */
#include <dlfcn.h>
#include <link.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char __libc_single_threaded;
unsigned __cpu_model[4];

/* .NET calls none of these. */
#define UNCALLED(name)                                                                                                 \
    void name(void);                                                                                                   \
    void name(void)                                                                                                    \
    {                                                                                                                  \
    }
UNCALLED(__cpu_indicator_init)
UNCALLED(arc4random)
UNCALLED(__strftime_l)
UNCALLED(__cxa_thread_atexit_impl)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct search {
    ElfW(Addr) address;
    struct dl_find_object *result;
};

static int look_in(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    int holds_it = 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        ElfW(Addr) start = object->dlpi_addr + part->p_vaddr;
        holds_it |= part->p_type == PT_LOAD && search->address - start < part->p_memsz;
        if (part->p_type == PT_GNU_EH_FRAME)
            search->result->dlfo_eh_frame = (void *)start;
    }
    return holds_it;
}

/* For unwinding. */
int _dl_find_object(void *address, struct dl_find_object *result)
{
    return dl_iterate_phdr(look_in, &(struct search){ (ElfW(Addr))address, result }) ? 0 : -1;
}
