#include "capture/heap/dump.h"

#include "common/hash.h"

#define MAX_TYPES (1 << 18)
#define MAX_NAMES (1 << 18)
#define MAX_NAME_BYTES (32 * MIB)
#define MAX_NAME 512
#define MAX_SUSPENSIONS 4096
#define MAX_OBJECT_BYTES (UINT64_C(1) << 36) /* so that no sum overflows */
#define BYTES_PER_ROOT 32

enum {
    EVENT_RESTART_END = 3,
    EVENT_SUSPEND_BEGIN = 9,
    EVENT_TYPES = 15,
    EVENT_ROOTS = 16,
    EVENT_DEPENDENTS = 17,
    EVENT_OBJECTS = 18,
    EVENT_REFERENCES = 19,
    EVENT_STATICS = 38,
};
enum { SOURCE_STACK, SOURCE_FINALIZER, SOURCE_HANDLE };
enum { FLAG_PINNING = 1, FLAG_WEAK = 2, FLAG_COUNTED = 8 };

/* The hash is seeded and has 64 bits, so it can stand for the text. A name that is cut keeps its whole hash. */
static uint32_t take_name(struct heap_dump *dump, struct cursor *c)
{
    struct raw_text raw = cursor_utf16(c);
    if (!raw.size || dump->name_bytes > MAX_NAME_BYTES)
        return 0;
    uint64_t hash = hash_bytes(raw.data, raw.size);
    uint64_t *number = id_map_add(&dump->name_numbers, hash, MAX_NAMES);
    if (number && !*number) {
        char text[MAX_NAME];
        size_t length = TEXT_DECODE(text, raw);
        bool may_be_cut = length + sizeof "\xF0\x90\x80\x80" > sizeof text;
        char *name = may_be_cut ? must_format("%s... (%08x)", text, (uint32_t)XXH3_64bits(raw.data, raw.size))
                                : must_strdup(text);
        APPEND(dump->names, dump->name_count, name);
        dump->name_bytes += length;
        *number = dump->name_count;
    }
    return number ? (uint32_t)*number : 0;
}

/* NULL if there are too many. A type's name may come after its objects. */
static struct dumped_type *find_type(struct heap_dump *dump, uint64_t id)
{
    uint64_t *number = id_map_add(&dump->type_numbers, id, MAX_TYPES);
    if (!number)
        return NULL;
    if (!*number) {
        APPEND(dump->types, dump->type_count, (struct dumped_type){ 0 });
        *number = dump->type_count;
    }
    return &dump->types[*number - 1];
}

static bool make_room(struct heap_dump *dump, uint64_t bytes)
{
    bool had_room = !heap_dump_is_too_large(dump);
    dump->needed_bytes += bytes;
    if (had_room && heap_dump_is_too_large(dump))
        heap_dump_drop_graph(dump);
    return !heap_dump_is_too_large(dump);
}

/* u64 id, module; u32 token, flags; u8 element type; name; u32 count, and that many u64 arguments */
static void read_type(struct heap_dump *dump, struct cursor *c)
{
    uint64_t id = cursor_u64(c);
    cursor_take(c, 8 + 4 + 4 + 1);
    uint32_t name = take_name(dump, c);
    cursor_take(c, sizeof(uint64_t) * cursor_u32(c));
    struct dumped_type *type = find_type(dump, id);
    if (type && name)
        type->name = name;
}

/* u64 address, size, type, count of references */
static void read_object(struct heap_dump *dump, struct cursor *c)
{
    uint64_t address = cursor_u64(c), size = cursor_u64(c), type_id = cursor_u64(c), references = cursor_u64(c);
    struct dumped_type *type = find_type(dump, type_id);
    if (!type || c->overrun || size > MAX_OBJECT_BYTES || references > UINT32_MAX) {
        dump->is_damaged = true;
        return;
    }
    type->count++;
    type->bytes += size;
    dump->objects_seen++;
    dump->bytes_seen += size;
    dump->references_announced += references;
    if (!make_room(dump, BYTES_PER_OBJECT))
        return;

    struct dumped_objects *objects = &dump->objects;
    size_t at = objects->count++;
    objects->addresses = grow_array(objects->addresses, at, sizeof *objects->addresses);
    objects->sizes = grow_array(objects->sizes, at, sizeof *objects->sizes);
    objects->types = grow_array(objects->types, at, sizeof *objects->types);
    objects->reference_counts = grow_array(objects->reference_counts, at, sizeof *objects->reference_counts);
    objects->addresses[at] = address;
    objects->sizes[at] = size;
    objects->types[at] = (uint32_t)(type - dump->types);
    objects->reference_counts[at] = (uint32_t)references;
}

/* u64 address; u32 field, which is always 0 */
static void read_reference(struct heap_dump *dump, struct cursor *c)
{
    uint64_t address = cursor_u64(c);
    cursor_u32(c);
    dump->references_seen++;
    if (make_room(dump, BYTES_PER_REFERENCE))
        APPEND(dump->references, dump->reference_count, address);
}

static enum root_kind root_kind_of(uint64_t source, uint32_t flags)
{
    switch (source) {
    case SOURCE_STACK:
        return ROOT_STACK;
    case SOURCE_FINALIZER:
        return ROOT_FINALIZER;
    case SOURCE_HANDLE:
        if (flags & FLAG_COUNTED)
            return ROOT_COUNTED_HANDLE;
        return flags & FLAG_PINNING ? ROOT_PINNED_HANDLE : ROOT_HANDLE;
    default:
        return ROOT_OTHER;
    }
}

/* u64 address; u8 source; u32 flags; u64 id */
static void read_root(struct heap_dump *dump, struct cursor *c)
{
    uint64_t address = cursor_u64(c), source = cursor_uint(c, 1);
    uint32_t flags = cursor_u32(c);
    cursor_u64(c);
    if (address && !(flags & FLAG_WEAK) && make_room(dump, BYTES_PER_ROOT))
        APPEND(dump->roots, dump->root_count, (struct dumped_root){ address, root_kind_of(source, flags), 0 });
}

/* u64 id, address, type; u32 flags; the field's name */
static void read_static(struct heap_dump *dump, struct cursor *c)
{
    cursor_u64(c);
    uint64_t address = cursor_u64(c);
    cursor_take(c, 8 + 4);
    uint32_t field = take_name(dump, c);
    if (make_room(dump, BYTES_PER_ROOT))
        APPEND(dump->roots, dump->root_count, (struct dumped_root){ address, ROOT_STATIC, field });
}

/* u64 key, value, id */
static void read_dependent(struct heap_dump *dump, struct cursor *c)
{
    uint64_t key = cursor_u64(c), value = cursor_u64(c);
    cursor_u64(c);
    if (make_room(dump, BYTES_PER_ROOT))
        APPEND(dump->dependents, dump->dependent_count, (struct dumped_dependent){ key, value });
}

/* u32 count; `skipped` bytes; u16 the runtime's instance; the entries */
static void read_entries(struct heap_dump *dump, struct cursor *c, size_t skipped,
                         void (*read_entry)(struct heap_dump *, struct cursor *))
{
    uint32_t left = cursor_u32(c);
    cursor_take(c, skipped + 2);
    for (; left && !c->overrun; left--)
        read_entry(dump, c);
    dump->is_damaged |= c->overrun;
}

/* False for an index that has been seen. It is of a second dump, which another tool's session can set off. */
static bool take_index(struct heap_dump *dump, struct cursor *c, uint64_t *next)
{
    uint64_t index = cursor_u32(c);
    dump->is_damaged |= index != *next;
    if (index < *next)
        return false;
    *next = index + 1;
    return true;
}

void heap_dump_add(void *context, const struct nettrace_event *event)
{
    struct heap_dump *dump = context;
    struct cursor c = event->payload;
    if (event->provider != PROVIDER_RUNTIME)
        return;
    switch (event->id) {
    case EVENT_SUSPEND_BEGIN:
        if (dump->suspension_count < MAX_SUSPENSIONS)
            APPEND(dump->suspensions_ns, dump->suspension_count, event->time_ns);
        break;
    case EVENT_RESTART_END:
        if (dump->restart_count < MAX_SUSPENSIONS)
            APPEND(dump->restarts_ns, dump->restart_count, event->time_ns);
        break;
    case EVENT_TYPES:
        read_entries(dump, &c, 0, read_type);
        break;
    case EVENT_STATICS:
        read_entries(dump, &c, sizeof(uint64_t), read_static);
        break;
    case EVENT_ROOTS:
    case EVENT_DEPENDENTS:
        cursor_u32(&c); /* the index */
        read_entries(dump, &c, 0, event->id == EVENT_ROOTS ? read_root : read_dependent);
        break;
    case EVENT_OBJECTS:
        dump->walked_ns = dump->walked_ns ?: event->time_ns;
        if (take_index(dump, &c, &dump->next_object_event))
            read_entries(dump, &c, 0, read_object);
        break;
    case EVENT_REFERENCES:
        if (take_index(dump, &c, &dump->next_reference_event))
            read_entries(dump, &c, 0, read_reference);
        break;
    default:
        break;
    }
}

const char *heap_dump_name(const struct heap_dump *dump, uint32_t number)
{
    return number ? dump->names[number - 1] : NULL;
}

bool heap_dump_is_consistent(const struct heap_dump *dump)
{
    return !dump->is_damaged && dump->references_seen == dump->references_announced;
}

/* The events of different threads do not come in the order of their times. */
uint64_t heap_dump_pause_ns(const struct heap_dump *dump)
{
    uint64_t began_ns = 0, ended_ns = UINT64_MAX;
    for (size_t i = 0; i < dump->suspension_count; i++)
        if (dump->suspensions_ns[i] <= dump->walked_ns)
            began_ns = MAX(began_ns, dump->suspensions_ns[i]);
    for (size_t i = 0; i < dump->restart_count; i++)
        if (dump->restarts_ns[i] >= dump->walked_ns)
            ended_ns = MIN(ended_ns, dump->restarts_ns[i]);
    return began_ns && ended_ns != UINT64_MAX ? ended_ns - began_ns : 0;
}

void heap_dump_drop_graph(struct heap_dump *dump)
{
    free(dump->objects.addresses);
    free(dump->objects.sizes);
    free(dump->objects.types);
    free(dump->objects.reference_counts);
    free(dump->references);
    free(dump->roots);
    free(dump->dependents);
    dump->objects = (struct dumped_objects){ 0 };
    dump->references = NULL;
    dump->roots = NULL;
    dump->dependents = NULL;
    dump->reference_count = dump->root_count = dump->dependent_count = 0;
}

void heap_dump_clear(struct heap_dump *dump)
{
    heap_dump_drop_graph(dump);
    for (size_t i = 0; i < dump->name_count; i++)
        free(dump->names[i]);
    free(dump->names);
    free(dump->types);
    free(dump->suspensions_ns);
    free(dump->restarts_ns);
    id_map_clear(&dump->type_numbers);
    id_map_clear(&dump->name_numbers);
}
