#include "capture/mappings.h"

#include "common/text.h"
#include "proc/proc.h"

#define MAX_MAPPINGS 16384

struct mapping {
    uint64_t start, end;
    char *name; /* owned */
};

struct mappings mappings_read(uint32_t host_pid)
{
    struct mappings mappings = { 0 };
    AUTO_FCLOSE FILE *file = fopen(proc_path(host_pid, "maps").text, "re");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        char *rest, *path = strchr(line, '/');
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        bool is_of_jit = !path || text_starts_with(path, "/memfd:");
        if (strlen(rest) < sizeof " rwx" || rest[3] != 'x')
            continue;
        if (is_of_jit)
            mappings.compiled_bytes += end - start;
        if (is_of_jit || mappings.count == MAX_MAPPINGS)
            continue;
        *(strstr(path, " (deleted)\n") ?: strchrnul(path, '\n')) = '\0';
        APPEND(mappings.items, mappings.count, (struct mapping){ start, end, must_strdup(basename(path)) });
    }
    return mappings;
}

void mappings_clear(struct mappings *mappings)
{
    for (size_t i = 0; i < mappings->count; i++)
        free(mappings->items[i].name);
    free(mappings->items);
}

static int is_in_mapping(const void *address, const void *item)
{
    const struct mapping *mapping = item;
    return *(const uint64_t *)address < mapping->start ? -1 : *(const uint64_t *)address >= mapping->end;
}

const char *mappings_find(const struct mappings *mappings, uint64_t address)
{
    const struct mapping *mapping =
        mappings->count ? bsearch(&address, mappings->items, mappings->count, sizeof *mapping, is_in_mapping) : NULL;
    return mapping ? mapping->name : NULL;
}
