#include "image.h"

#include <link.h>

struct search {
    const void *address;
    struct image found;
};

size_t image_room(const struct image *image, const void *pointer, uint32_t permission)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uintptr_t offset = (uintptr_t)pointer - (image->base + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & permission) && offset < segment->p_memsz)
            return segment->p_memsz - offset;
    }
    return 0;
}

static int try_image(struct dl_phdr_info *info, size_t info_size, void *data)
{
    (void)info_size;
    struct search *search = data;
    struct image image = { .base = info->dlpi_addr, .segments = info->dlpi_phdr, .segment_count = info->dlpi_phnum };
    if (image_room(&image, search->address, PF_R) == 0)
        return 0;
    search->found = image;
    return 1;
}

struct image image_around(const void *address)
{
    struct search search = { .address = address };
    dl_iterate_phdr(try_image, &search);
    return search.found;
}
