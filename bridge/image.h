/* The memory of one loaded executable or library. */
#pragma once

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

struct image {
    uintptr_t base;
    const Elf64_Phdr *segments; /* borrowed from the loader */
    size_t segment_count;
};

/* The image that contains the address. If there is none, an empty image, which has no room anywhere. */
struct image image_around(const void *address);

/* Bytes from `pointer` to the end of its segment; 0 outside the image or without the permission (PF_R, ...). */
size_t image_room(const struct image *image, const void *pointer, uint32_t permission);
