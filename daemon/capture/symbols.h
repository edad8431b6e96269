/* Names addresses: by the code map, else by a rundown, else by the file that is mapped there. */
#pragma once

#include "capture/capture.h"
#include "common/json.h"
#include "tracker/detail.h"

enum ownership {
    NOT_APPLICATION,
    MAYBE_APPLICATION, /* it has no name */
    APPLICATION,
};

/* One for each name and module. */
struct frame {
    json_t *json; /* owned; name, module and application */
    enum ownership ownership;
    bool is_named;
    char *key; /* owned */
    UT_hash_handle hh;
};

struct mappings {
    struct mapping *items; /* owned; by address */
    size_t count;
};

/* The files from which the process can run code. */
struct mappings mappings_read(uint32_t host_pid);
void mappings_clear(struct mappings *mappings);

struct symbols;

/* All is borrowed. `framework_modules` has a shell pattern on each line. */
struct symbols *symbols_new(const struct detail *detail, const struct capture *capture, const struct mappings *mappings,
                            const char *framework_modules);
const struct frame *symbols_find(struct symbols *symbols, uint64_t address);
void symbols_free_at(struct symbols **at);
