#include "capture/symbols.h"

#include "analysis/code_map.h"
#include "proc/proc.h"

#include <fnmatch.h>

#define MAX_MAPPINGS 16384

struct mapping {
    uint64_t start, end;
    char *name; /* owned */
};

struct symbols {
    const struct detail *detail;
    const struct mappings *mappings;
    const char *framework_modules;
    uint64_t started_ns;
    bool knows_all_lasting_code;

    struct entries code_map;
    const struct clr_method **listed; /* by the rundown; by address */
    size_t listed_count;
    struct id_map listed_modules;

    struct id_map by_address;
    struct frame *frames;
};

struct mappings mappings_read(uint32_t host_pid)
{
    struct mappings mappings = { 0 };
    AUTO_FCLOSE FILE *file = fopen(proc_path(host_pid, "maps").text, "re");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; file && mappings.count < MAX_MAPPINGS && getline(&line, &capacity, file) > 0;) {
        char *rest, *path = strchr(line, '/');
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (!path || !text_starts_with(rest, " r-x") || text_starts_with(path, "/memfd:")) /* which the JIT fills */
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

static int is_in_method(const void *address, const void *item)
{
    const struct clr_method *method = *(const struct clr_method *const *)item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < method->address ? -1 : wanted - method->address >= method->size;
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = (*(const struct clr_method *const *)left)->address;
    uint64_t b = (*(const struct clr_method *const *)right)->address;
    return (a > b) - (a < b);
}

static bool is_framework(const struct symbols *symbols, const char *name)
{
    AUTO_FREE char *patterns = must_strdup(symbols->framework_modules);
    for (char *rest = patterns, *pattern; (pattern = strsep(&rest, "\n"));)
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static struct frame *frame_of(struct symbols *symbols, const char *name, const char *module, enum ownership ownership,
                              bool is_named)
{
    AUTO_FREE char *key = must_format("%s/%s", module ?: "", name);
    struct frame *frame;
    HASH_FIND_STR(symbols->frames, key, frame);
    if (frame)
        return frame;
    frame = must_zalloc(sizeof *frame);
    *frame = (struct frame){ .json = json_pack("{s:o, s:o, s:b}", "name", json_text(*name ? name : "?"), "module",
                                               json_text(module), "application", ownership == APPLICATION),
                             .ownership = ownership,
                             .is_named = is_named,
                             .key = must_strdup(key) };
    HASH_ADD_STR(symbols->frames, key, frame);
    return frame;
}

/* An emitted module has no file's name. Where the module is unknown, the namespace usually tells. */
static struct frame *method_frame(struct symbols *symbols, struct clr_method_name name, uint32_t flags,
                                  const char *module)
{
    name.signature = (struct raw_text){ 0 };
    AUTO_FREE char *text = method_full_name(&name);
    bool is_emitted =
        flags & METHOD_DYNAMIC || (module && !text_ends_with(module, ".dll") && !text_ends_with(module, ".exe"));
    return frame_of(symbols, text, module,
                    is_emitted || is_framework(symbols, module ?: text) ? NOT_APPLICATION : APPLICATION, true);
}

static struct frame *look_in_code_map(struct symbols *symbols, uint64_t address)
{
    const struct entry *entry = code_map_find(&symbols->code_map, address);
    if (!entry)
        return NULL;
    const struct method_body *method = entry_body(entry);
    if (method->flags & METHOD_DYNAMIC && entry->end_ns > symbols->started_ns) /* another may have lain there first */
        return frame_of(symbols, "[dynamic method]", NULL, NOT_APPLICATION, true);
    return method_frame(symbols,
                        (struct clr_method_name){ .space = entry_text(entry, 0), .name = entry_text(entry, 1) },
                        method->flags, detail_module_name(symbols->detail, method->module_serial));
}

static struct frame *look_in_rundown(struct symbols *symbols, uint64_t address)
{
    const struct clr_method **found =
        symbols->listed_count ? bsearch(&address, symbols->listed, symbols->listed_count, sizeof *found, is_in_method)
                              : NULL;
    if (!found)
        return NULL;
    const uint64_t *module = id_map_find(&symbols->listed_modules, (*found)->module_id);
    AUTO_FREE char *path =
        module ? text_decoded(((const struct clr_event *)(uintptr_t)*module)->module.path, SIZE_MAX) : NULL;
    return method_frame(symbols, (*found)->name, (*found)->flags, path ? basename(path) : NULL);
}

static struct frame *unnamed_frame(struct symbols *symbols, uint64_t address)
{
    const struct mappings *mappings = symbols->mappings;
    const struct mapping *mapping =
        mappings->count ? bsearch(&address, mappings->items, mappings->count, sizeof *mapping, is_in_mapping) : NULL;
    if (!mapping) /* a stub, a collected dynamic method, or one whose compilation we have missed */
        return frame_of(symbols, "[unknown]", NULL,
                        symbols->knows_all_lasting_code ? NOT_APPLICATION : MAYBE_APPLICATION, false);
    AUTO_FREE char *name = must_format("[precompiled in %s]", mapping->name);
    bool is_foreign = is_framework(symbols, mapping->name) || text_ends_with(mapping->name, ".so");
    return frame_of(symbols, name, mapping->name, is_foreign ? NOT_APPLICATION : MAYBE_APPLICATION, false);
}

const struct frame *symbols_find(struct symbols *symbols, uint64_t address)
{
    uint64_t *known = id_map_add(&symbols->by_address, address ?: 1, SIZE_MAX);
    if (!*known)
        *known = (uintptr_t)(look_in_code_map(symbols, address)
                                 ?: look_in_rundown(symbols, address) ?: unnamed_frame(symbols, address));
    return (const struct frame *)(uintptr_t)*known;
}

struct symbols *symbols_new(const struct detail *detail, const struct capture *capture, const struct mappings *mappings,
                            const char *framework_modules)
{
    struct symbols *symbols = must_zalloc(sizeof *symbols);
    *symbols = (struct symbols){
        .detail = detail,
        .mappings = mappings,
        .framework_modules = framework_modules,
        .started_ns = capture->started_ns,
        .knows_all_lasting_code =
            capture->samples.has_whole_rundown ||
            (detail_knows_all_code(detail) && mappings->count && detail->view.now_ns >= capture->ended_ns &&
             !journals_lost_lasting_code(&detail->journals)),
        .code_map = code_map_at(&detail->journals, capture->ended_ns),
    };
    for (size_t i = 0; i < capture->samples.rundown_count; i++) {
        const struct clr_event *event = &capture->samples.rundown[i];
        if (event->kind == CLR_METHOD_LOAD)
            APPEND(symbols->listed, symbols->listed_count, &event->method);
        else if (event->kind == CLR_MODULE_LOAD && event->module.id)
            *id_map_add(&symbols->listed_modules, event->module.id, SIZE_MAX) = (uintptr_t)event;
    }
    if (symbols->listed_count)
        qsort(symbols->listed, symbols->listed_count, sizeof *symbols->listed, by_address);
    return symbols;
}

static void frame_free(struct frame *frame)
{
    json_decref(frame->json);
    free(frame->key);
    free(frame);
}

void symbols_free_at(struct symbols **at)
{
    struct symbols *symbols = *at;
    HASH_RELEASE_ALL(symbols->frames, frame_free);
    id_map_clear(&symbols->by_address);
    id_map_clear(&symbols->listed_modules);
    entries_free(&symbols->code_map);
    free(symbols->listed);
    free(symbols);
}
