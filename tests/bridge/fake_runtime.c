/*
 * Plays an ABI 0 runtime, to reach what real ones never do: every kind of field, and descriptors that are wrong.
 *
 * Usage: fake_runtime [VARIANT]. Registers, fires each site once, unregisters, and prints what it saw as JSON.
 */
#include <dlfcn.h>
#include <errno.h>
#include <float.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "abi0.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PROVIDER "DotNETRuntimeFake"
#define SIGNATURE "const uint64_t *, slots"

enum { ENUMERATION_KIND = 1, UTF8 = 1 };

typedef void probe_function(void *data, const uint64_t *slots);

/* Takes the steps of a generated probe, up to the point where a filter rejects the event. */
static void probe(void *data, const uint64_t *slots)
{
    struct abi0_live_event *live = data;
    if (!live->channel->session->active || !live->channel->enabled || !live->enabled)
        return;
    bool accepted = live->record_unfiltered;
    for (struct abi0_link *link = tp_rcu_dereference_sym_bp(live->filters.next); link != &live->filters;
         link = tp_rcu_dereference_sym_bp(link->next)) {
        struct abi0_filter *filter = (struct abi0_filter *)((char *)link - offsetof(struct abi0_filter, link));
        accepted |= filter->run(filter, (const char *)slots) & 1;
    }
    if (accepted)
        __builtin_trap(); /* a real probe would now use the old ring buffer */
}

#define INTEGER(width, sign) .bits = (width), .flags = (sign), .base = 10

static struct abi0_field number_fields[] = {
    { .name = "number", .kind = ABI0_INTEGER, .integer = { INTEGER(32, 0) } }
};

static struct abi0_field all_fields[] = {
    { .name = "small", .kind = ABI0_INTEGER, .integer = { INTEGER(8, ABI0_INTEGER_SIGNED) } },
    { .name = "large", .kind = ABI0_INTEGER, .integer = { INTEGER(64, 0) } },
    { .name = "hidden", .kind = ABI0_INTEGER, .integer = { INTEGER(32, 0) }, .filter_only = 1 },
    { .name = "single", .kind = ABI0_FLOAT, .floating = { 32 - FLT_MANT_DIG, FLT_MANT_DIG } },
    { .name = "twice", .kind = ABI0_FLOAT, .floating = { 64 - DBL_MANT_DIG, DBL_MANT_DIG } },
    { .name = "text", .kind = ABI0_STRING, .string_encoding = UTF8 },
    { .name = "missing", .kind = ABI0_STRING, .string_encoding = UTF8 },
    { .name = "pair", .kind = ABI0_ARRAY, .array = { .element.integer = { INTEGER(16, 0) }, .length = 2 } },
    { .name = "list",
      .kind = ABI0_SEQUENCE,
      .sequence = { .length.integer = { INTEGER(8, 0) }, .element.integer = { INTEGER(16, 0) } } },
    { .name = "last", .kind = ABI0_INTEGER, .integer = { INTEGER(16, ABI0_INTEGER_SIGNED) } },
};

#define EVENT(short_name, list)                                                                                        \
    .name = PROVIDER ":" short_name, .probe = (void (*)(void))probe, .fields = (list), .field_count = COUNT(list),     \
    .signature = SIGNATURE

static struct abi0_event first_event = { EVENT("First", number_fields) };
static struct abi0_event all_kinds_event = { EVENT("AllKinds", all_fields) };
static struct abi0_event last_event = { EVENT("Last", number_fields) };
static const struct abi0_event *events[] = { &first_event, &all_kinds_event, &last_event };
static struct abi0_provider provider = {
    .name = PROVIDER, .events = events, .event_count = COUNT(events), .major = ABI0_PROVIDER_MAJOR
};

enum { SITE_COUNT = COUNT(events), WIDE_SITE_SIZE = 64 };
static uint64_t site_memory[SITE_COUNT * (WIDE_SITE_SIZE / sizeof(uint64_t))];
static struct abi0_site *sites[SITE_COUNT];

static void lay_out_sites(size_t spacing)
{
    for (size_t i = 0; i < SITE_COUNT; i++) {
        sites[i] = (struct abi0_site *)((char *)site_memory + i * spacing);
        *sites[i] = (struct abi0_site){ .name = events[i]->name, .signature = SIGNATURE };
    }
}

static void apply_variant(const char *variant)
{
    lay_out_sites(strcmp(variant, "wide-sites") == 0 ? WIDE_SITE_SIZE : sizeof(struct abi0_site));
    if (strcmp(variant, "used-spare-bytes") == 0)
        sites[1]->spare[1] = 1;
    if (strcmp(variant, "foreign-site") == 0)
        sites[1]->name = "Other:Event";
    if (strcmp(variant, "foreign-provider") == 0)
        provider.name = "Other";
    if (strcmp(variant, "unknown-major") == 0)
        provider.major = ABI0_PROVIDER_MAJOR + 1;
    if (strcmp(variant, "wild-event-count") == 0)
        provider.event_count = UINT32_MAX;
    if (strcmp(variant, "wild-field-count") == 0)
        last_event.field_count = UINT32_MAX;
    if (strcmp(variant, "wild-field-name") == 0)
        all_fields[1].name = (const char *)sizeof(int);
    if (strcmp(variant, "unknown-kind") == 0)
        all_fields[1].kind = ENUMERATION_KIND;
    if (strcmp(variant, "odd-integer") == 0)
        all_fields[1].integer.bits = 128;
}

/* Returns whether errno came through unchanged. */
static bool fire(const struct abi0_site *site, const uint64_t *slots)
{
    errno = EDOM;
    /* A real site locks only when it is on. This one always does, which must be safe without a tracer too. */
    tp_rcu_read_lock_bp();
    const struct abi0_hook *hook = tp_rcu_dereference_sym_bp((void *)site->hooks);
    for (; site->state && hook && hook->function; hook++)
        ((probe_function *)hook->function)(hook->data, slots);
    tp_rcu_read_unlock_bp();
    return errno == EDOM;
}

static uint64_t double_slot(double value)
{
    uint64_t slot;
    memcpy(&slot, &value, sizeof slot);
    return slot;
}

static bool fire_all(uint64_t list_length)
{
    static const uint16_t elements[256] = { 10, 20, 30 };
    const uint64_t first = 1;
    const uint64_t last = 3;
    const uint64_t all_kinds[] = {
        (uint64_t)-5,
        UINT64_MAX,
        77,
        double_slot(1.5),
        double_slot(-2.25),
        (uintptr_t) "héllo",
        0,
        2,
        (uintptr_t)elements,
        list_length,
        (uintptr_t)elements,
        (uint64_t)-300,
    };
    bool errno_kept = fire(sites[0], &first);
    errno_kept &= fire(sites[1], all_kinds);
    errno_kept &= fire(sites[2], &last);
    return errno_kept;
}

/* Not static, or the compiler would assume that the bridge cannot reach it. */
struct abi0_call_table call_table;

static void open_call_table(void)
{
    call_table.library = dlopen(ABI0_TRACEPOINT_SONAME, RTLD_NOW | RTLD_GLOBAL);
    call_table.register_sites = dlsym(call_table.library, "tracepoint_register_lib");
    call_table.unregister_sites = dlsym(call_table.library, "tracepoint_unregister_lib");
    call_table.read_lock = dlsym(call_table.library, "tp_rcu_read_lock_bp");
    call_table.read_unlock = dlsym(call_table.library, "tp_rcu_read_unlock_bp");
    call_table.dereference = dlsym(call_table.library, "tp_rcu_dereference_sym_bp");
}

/* What a runtime's last destructor does. */
static void close_call_table(void)
{
    if (call_table.library && dlclose(call_table.library) == 0)
        memset(&call_table, 0, sizeof call_table);
}

static void print_states(const char *key)
{
    printf("\"%s\": [%d, %d, %d], ", key, sites[0]->state, sites[1]->state, sites[2]->state);
}

static void print_flag(const char *key, bool value, const char *separator)
{
    printf("\"%s\": %s%s", key, value ? "true" : "false", separator);
}

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "";
    apply_variant(variant);
    uint64_t original_sites[COUNT(site_memory)];
    memcpy(original_sites, site_memory, sizeof site_memory);

    open_call_table();
    bool sites_first = strcmp(variant, "sites-first") == 0;
    if (sites_first)
        tracepoint_register_lib(sites, SITE_COUNT);
    if (lttng_probe_register(&provider) != 0)
        return 1;
    if (!sites_first)
        tracepoint_register_lib(sites, SITE_COUNT);

    printf("{");
    print_states("states");
    print_flag("errno_kept", fire_all(strcmp(variant, "overlong-sequence") == 0 ? 256 : 3), ", ");
    print_flag("sites_written", memcmp(original_sites, site_memory, sizeof site_memory) != 0, ", ");

    if (sites_first)
        lttng_probe_unregister(&provider);
    else
        tracepoint_unregister_lib(sites);
    print_states("states_after_first_unregister");
    if (sites_first)
        tracepoint_unregister_lib(sites);
    else
        lttng_probe_unregister(&provider);

    close_call_table();
    print_flag("call_table_usable", call_table.dereference != NULL, ", ");
    print_flag("tracer_mapped", dlopen("liblttng-ust.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL, "}\n");
    return 0;
}
