#include "unlisted_sites.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME_LIBRARY "/libcoreclr.so"
#define SITES_SECTION "__tracepoints"
#define LIST_SECTION "__tracepoints_ptrs"

struct search {
    struct abi0_site *sites;
    int count;
};

static bool read_at(int file, void *destination, size_t size, uint64_t offset)
{
    return pread(file, destination, size, (off_t)offset) == (ssize_t)size;
}

/* Section headers are not loaded into memory, so they come from the file. */
static bool find_section(int file, const char *wanted, Elf64_Shdr *ret)
{
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return false;

    char name[sizeof LIST_SECTION];
    size_t size = strlen(wanted) + 1;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(file, ret, sizeof *ret, header.e_shoff + i * sizeof *ret) &&
            read_at(file, name, size, names.sh_offset + ret->sh_name) && memcmp(name, wanted, size) == 0)
            return true;
    return false;
}

static int try_library(struct dl_phdr_info *library, size_t info_size, void *data)
{
    (void)info_size;
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name || strcmp(name, RUNTIME_LIBRARY) != 0)
        return 0;
    int file = open(library->dlpi_name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;

    struct search *search = data;
    Elf64_Shdr section;
    if (!find_section(file, LIST_SECTION, &section) && find_section(file, SITES_SECTION, &section) &&
        section.sh_size % sizeof *search->sites == 0 && section.sh_size <= INT_MAX) {
        search->sites = (struct abi0_site *)(library->dlpi_addr + section.sh_addr);
        search->count = (int)(section.sh_size / sizeof *search->sites);
    }
    close(file);
    return 1;
}

struct abi0_site *unlisted_sites_find(int *ret_count)
{
    struct search search = { 0 };
    dl_iterate_phdr(try_library, &search);
    *ret_count = search.count;
    return search.sites;
}
