#include "capture/symbols.h"

#include "analysis/code_map.h"
#include "capture/il_map.h"
#include "capture/source/name.h"

#include <fnmatch.h>

#define UNTIL_RUNDOWN(reason)                                                                                          \
    {                                                                                                                  \
        reason " `clrwatch stacks --rundown` names them.", REMEDY_RUNDOWN                                              \
    }

static const struct doubt precompiled = UNTIL_RUNDOWN("Precompiled methods are not in the code map.");
static const struct doubt no_code_map =
    UNTIL_RUNDOWN("No code map is kept of the process, so its methods have no names.");
static const struct doubt not_recorded =
    UNTIL_RUNDOWN("The process's compilations are not recorded, so its methods are not in the code map.");
static const struct doubt seen_late = UNTIL_RUNDOWN("Methods were compiled before clrwatch first saw the process.");
static const struct doubt lost =
    UNTIL_RUNDOWN("The events of some methods were lost, or passed while clrwatch was not watching.");
static const struct doubt evicted =
    UNTIL_RUNDOWN("Methods were evicted from the code map; a larger detail_memory would keep them.");
static const struct doubt no_mappings =
    UNTIL_RUNDOWN("The process's memory map could not be read, so precompiled methods were not recognised.");
static const struct doubt not_arrived = {
    "The events of the newest methods had not arrived yet. Another capture may name them.", "capture_again"
};

struct known_frame {
    struct frame frame;
    UT_hash_handle hh;
};

/* A module that the rundown lists. */
struct listed_module {
    const char *path;
    const uint8_t *pdb_id;
};

/* What the code map or the rundown knows of the method at an address. All is borrowed. */
struct method {
    struct raw_text type, name;
    uint64_t address;
    uint32_t flags, token;
    bool may_be_newer; /* than the stack, so that another may have lain there then */
    bool is_in_fresh_script;
    const char *module, *path; /* each NULL if unknown */
    const uint8_t *pdb_id;     /* NULL if the module has none */
};

struct symbols {
    const struct detail *detail;
    const struct samples *samples;
    const struct mappings *mappings;
    const char *framework_modules;
    uint64_t started_ns;
    const struct doubt *gap;

    struct entries code_map;
    const struct clr_method **listed; /* by the rundown; by address */
    size_t listed_count;
    struct id_map listed_modules;

    struct id_map by_address;
    struct known_frame *frames;
    struct arena arena; /* holds the frames, the listed modules, and their texts */
};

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

static bool look_in_code_map(const struct symbols *symbols, uint64_t address, struct method *ret)
{
    const struct entry *entry = symbols->detail ? code_map_find(&symbols->code_map, address) : NULL;
    if (!entry)
        return false;
    const struct method_body *body = entry_body(entry);
    const struct module_file *file = detail_module_file(symbols->detail, body->module_serial);
    *ret = (struct method){ .type = entry_text(entry, 0),
                            .name = entry_text(entry, 1),
                            .address = body->address,
                            .flags = body->flags,
                            .token = body->token,
                            .may_be_newer = body->flags & METHOD_DYNAMIC && entry->end_ns > symbols->started_ns,
                            .is_in_fresh_script = detail_module_is_latest_of_many(symbols->detail, body->module_serial,
                                                                                  symbols->started_ns),
                            .module = detail_module_name(symbols->detail, body->module_serial),
                            .path = file ? file->path : NULL,
                            .pdb_id = file ? file->pdb_id : NULL };
    return true;
}

static bool look_in_rundown(const struct symbols *symbols, uint64_t address, struct method *ret)
{
    const struct clr_method **found =
        symbols->listed_count ? bsearch(&address, symbols->listed, symbols->listed_count, sizeof *found, is_in_method)
                              : NULL;
    if (!found)
        return false;
    const struct clr_method *listed = *found;
    *ret = (struct method){ .type = listed->name.space,
                            .name = listed->name.name,
                            .address = listed->address,
                            .flags = listed->flags,
                            .token = listed->token };
    const uint64_t *slot = id_map_find(&symbols->listed_modules, listed->module_id);
    if (slot) {
        const struct listed_module *module = (const struct listed_module *)(uintptr_t)*slot;
        ret->module = text_file_name(module->path);
        ret->path = module->path;
        ret->pdb_id = module->pdb_id;
    }
    return true;
}

static bool look_up(const struct symbols *symbols, uint64_t address, struct method *ret)
{
    if (!look_in_code_map(symbols, address, ret))
        return look_in_rundown(symbols, address, ret);
    if (!ret->path && !(ret->flags & METHOD_DYNAMIC)) /* its module was loaded before the process was seen */
        look_in_rundown(symbols, address, ret);
    return true;
}

static const char *keep(struct symbols *symbols, const char *text)
{
    return text ? arena_strndup(&symbols->arena, text, strlen(text)) : NULL;
}

/* Returns the one frame of that name and module, which is made from `model` if it is new. */
static const struct frame *frame_of(struct symbols *symbols, const char *name, const char *module, struct frame model)
{
    AUTO_FREE char *key = must_format("%s/%s", module ?: "", model.runtime_name ?: name);
    struct known_frame *known;
    HASH_FIND_STR(symbols->frames, key, known);
    if (known)
        return &known->frame;
    model.json = json_pack("{s:o, s:o, s:b}", "name", json_text(*name ? name : "?"), "module", json_text(module),
                           "application", model.ownership == APPLICATION);
    model.runtime_name = keep(symbols, model.runtime_name);
    model.type = keep(symbols, model.type);
    model.method = keep(symbols, model.method);
    known = arena_zalloc(&symbols->arena, sizeof *known);
    known->frame = model;
    const char *kept_key = keep(symbols, key);
    HASH_ADD_KEYPTR(hh, symbols->frames, kept_key, strlen(kept_key), known);
    return &known->frame;
}

/* An emitted module has no file's name. Where the module is unknown, the namespace usually tells. */
static const struct frame *method_frame(struct symbols *symbols, const struct method *method)
{
    if (method->may_be_newer)
        return frame_of(symbols, "[dynamic method]", NULL, (struct frame){ .is_named = true });
    AUTO_FREE char *type = text_decoded(method->type, SIZE_MAX);
    AUTO_FREE char *name = text_decoded(method->name, SIZE_MAX);
    AUTO_FREE char *runtime_name = must_format("%s%s%s", type, *type ? "." : "", name);
    AUTO_FREE char *source_name = source_method_name(type, name);
    const char *module = method->module, *origin = module ?: runtime_name;
    const struct library *library = library_of(origin);
    bool is_emitted = method->flags & METHOD_DYNAMIC ||
                      (module && !text_ends_with(module, ".dll") && !text_ends_with(module, ".exe"));
    bool is_foreign = is_emitted || method->is_in_fresh_script || library || is_framework(symbols, origin);
    return frame_of(symbols, source_name, module,
                    (struct frame){ .ownership = is_foreign ? NOT_APPLICATION : APPLICATION,
                                    .library = library,
                                    .runtime_name = runtime_name,
                                    .type = type,
                                    .method = name,
                                    .is_named = true });
}

static const struct frame *unnamed_frame(struct symbols *symbols, uint64_t address)
{
    static const char *const unsampled[] = { [UINT64_MAX - ADDRESS_BETWEEN_SAMPLES] = "[between samples]",
                                             [UINT64_MAX - ADDRESS_OF_COMPILER] = "[background compiler]",
                                             [UINT64_MAX - ADDRESS_OF_COLLECTOR] = "[garbage collector]" };
    if (UINT64_MAX - address < COUNT_OF(unsampled))
        return frame_of(symbols, unsampled[UINT64_MAX - address], NULL, (struct frame){ .is_named = true });
    const char *file = mappings_find(symbols->mappings, address);
    if (!file) /* a stub, a collected dynamic method, or one whose compilation we have missed */
        return frame_of(symbols, "[unknown]", NULL,
                        (struct frame){ .ownership = symbols->gap ? MAYBE_APPLICATION : NOT_APPLICATION,
                                        .name_problem = symbols->gap });
    AUTO_FREE char *name = must_format("[precompiled in %s]", file);
    const struct library *library = library_of(file);
    bool is_foreign = library || is_framework(symbols, file) || text_ends_with(file, ".so");
    return frame_of(symbols, name, file,
                    (struct frame){ .ownership = is_foreign ? NOT_APPLICATION : MAYBE_APPLICATION,
                                    .library = library,
                                    .name_problem = &precompiled });
}

const struct frame *symbols_find(struct symbols *symbols, uint64_t address)
{
    uint64_t *known = id_map_add(&symbols->by_address, address ?: 1, SIZE_MAX);
    struct method method;
    if (!*known)
        *known = (uintptr_t)(look_up(symbols, address, &method) ? method_frame(symbols, &method)
                                                                : unnamed_frame(symbols, address));
    return (const struct frame *)(uintptr_t)*known;
}

size_t symbols_name_stack(struct symbols *symbols, const struct sample *sample, const struct frame **ret_frames)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->depth; i++) {
        const struct frame *frame = symbols_find(symbols, sample->addresses[i]);
        if (frame->is_named || !count || ret_frames[count - 1] != frame)
            ret_frames[count++] = frame;
    }
    return count;
}

bool symbols_locate(const struct symbols *symbols, uint64_t address, struct line_query *ret, struct error *error)
{
    static const uint8_t no_id[PDB_ID_BYTES];
    struct method method;
    if (!look_up(symbols, address, &method))
        return fail(error, "%s; a capture with a rundown would name the method.",
                    mappings_find(symbols->mappings, address) ? "Its code is precompiled"
                                                              : "Its code is not in the code map");
    if (!method.path)
        return fail(error, "The load of its module was not seen; a capture with a rundown would recover it.");
    if (!method.pdb_id || memcmp(method.pdb_id, no_id, sizeof no_id) == 0)
        return fail(error, "%s was built without a PDB; set DebugType to portable or embedded.", method.module);

    *ret = (struct line_query){ .method_token = method.token };
    FORMAT(ret->assembly_path, "%s", method.path);
    memcpy(ret->pdb_id, method.pdb_id, PDB_ID_BYTES);
    /* A return address lies just after the call, where the next statement may start. */
    uint32_t call_offset = (uint32_t)minus_or_zero(address - method.address, 1);
    ret->has_il_range = il_map_find(samples_il_map(symbols->samples, method.address), call_offset, &ret->il_range);
    return true;
}

static void add_listed_module(struct symbols *symbols, const struct clr_event *event)
{
    AUTO_FREE char *path = text_decoded(event->module.path, SIZE_MAX);
    struct listed_module *module = arena_zalloc(&symbols->arena, sizeof *module);
    *module = (struct listed_module){ keep(symbols, path), event->module.pdb_id };
    *id_map_add(&symbols->listed_modules, event->module.id, SIZE_MAX) = (uintptr_t)module;
}

static const struct doubt *find_gap(const struct detail *detail, const struct capture *capture,
                                    const struct mappings *mappings)
{
    if (capture->samples.has_whole_rundown)
        return NULL;
    if (!detail)
        return &no_code_map;
    const struct summary *summary = detail->view.summary;
    if (!coverage_has(&summary->coverage, ASPECT_JIT))
        return &not_recorded;
    if (!summary->identity.seen_from_start && !detail->has_rundown)
        return &seen_late;
    if (!detail_knows_all_code(detail))
        return &lost;
    if (journals_lost_lasting_code(&detail->journals))
        return &evicted;
    if (detail->view.now_ns < capture->ended_ns)
        return &not_arrived;
    return mappings->count ? NULL : &no_mappings;
}

const struct doubt *symbols_gap(const struct symbols *symbols)
{
    return symbols->gap;
}

struct symbols *symbols_new(const struct detail *detail, const struct capture *capture, const struct mappings *mappings,
                            const char *framework_modules)
{
    struct symbols *symbols = must_zalloc(sizeof *symbols);
    *symbols = (struct symbols){
        .detail = detail,
        .samples = &capture->samples,
        .mappings = mappings,
        .framework_modules = framework_modules,
        .started_ns = capture->started_ns,
        .gap = find_gap(detail, capture, mappings),
        .code_map = detail ? code_map_at(&detail->journals, capture->ended_ns) : (struct entries){ 0 },
    };
    for (size_t i = 0; i < capture->samples.rundown_count; i++) {
        const struct clr_event *event = &capture->samples.rundown[i];
        if (event->kind == CLR_METHOD_LOAD)
            APPEND(symbols->listed, symbols->listed_count, &event->method);
        else if (event->kind == CLR_MODULE_LOAD && event->module.id)
            add_listed_module(symbols, event);
    }
    if (symbols->listed_count)
        qsort(symbols->listed, symbols->listed_count, sizeof *symbols->listed, by_address);
    return symbols;
}

static void release_frame(struct known_frame *known)
{
    json_decref(known->frame.json);
}

void symbols_free_at(struct symbols **at)
{
    struct symbols *symbols = *at;
    HASH_RELEASE_ALL(symbols->frames, release_frame);
    id_map_clear(&symbols->by_address);
    id_map_clear(&symbols->listed_modules);
    entries_free(&symbols->code_map);
    arena_clear(&symbols->arena);
    free(symbols->listed);
    free(symbols);
}
