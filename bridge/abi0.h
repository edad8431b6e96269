/*
 * The binary interface of lttng-ust 2.4 to 2.12 ("ABI 0"), as far as .NET uses it.
 * Members named "unused" only hold the others in place.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(long) == 8 && sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "these layouts hold on 64-bit little-endian targets only");

#define ASSERT_OFFSET(type, member, offset) _Static_assert(offsetof(struct type, member) == (offset), #member)

/* ---- What the runtime hands to the bridge ---- */

/* A null function ends an array of hooks. */
struct abi0_hook {
    void (*function)(void);
    void *data;
};

/* One tracepoint in the runtime's code. While state is not 0, firing it calls every hook. */
struct abi0_site {
    const char *name; /* "Provider:Event" */
    int state;
    const struct abi0_hook *hooks;
    void *unused;
    const char *signature;
    uint64_t spare[2];
};
_Static_assert(sizeof(struct abi0_site) == 56, "site");

enum abi0_kind { ABI0_INTEGER = 0, ABI0_ARRAY = 2, ABI0_SEQUENCE = 3, ABI0_STRING = 4, ABI0_FLOAT = 5 };
enum { ABI0_INTEGER_SIGNED = 1 };

struct abi0_integer {
    uint32_t bits;
    uint16_t unused;
    uint8_t flags;
    uint32_t base;
    uint32_t encoding;
};

/* The element or the length of an array or sequence. */
struct abi0_scalar {
    uint32_t kind;
    uint32_t unused;
    struct abi0_integer integer;
    uint64_t unused_tail[14];
};

struct abi0_field {
    const char *name;
    uint32_t kind;
    union {
        struct abi0_integer integer;
        struct {
            uint32_t exponent_bits;
            uint32_t mantissa_bits;
        } floating;
        uint32_t string_encoding;
        struct {
            struct abi0_scalar element;
            uint32_t length;
        } array;
        struct {
            struct abi0_scalar length;
            struct abi0_scalar element;
        } sequence;
    };
    uint32_t filter_only;
    char unused_tail[28];
};
_Static_assert(sizeof(struct abi0_field) == 320, "field");
ASSERT_OFFSET(abi0_field, integer.flags, 22);
ASSERT_OFFSET(abi0_field, array.element.integer, 24);
ASSERT_OFFSET(abi0_field, array.length, 152);
ASSERT_OFFSET(abi0_field, sequence.element.integer, 160);
ASSERT_OFFSET(abi0_field, filter_only, 288);

struct abi0_event {
    const char *name; /* "Provider:Event" */
    void (*probe)(void);
    void *unused;
    const struct abi0_field *fields;
    uint32_t field_count;
    const int **log_level; /* may be NULL */
    const char *signature;
};
ASSERT_OFFSET(abi0_event, signature, 48);

enum { ABI0_PROVIDER_MAJOR = 1 };

struct abi0_provider {
    const char *name;
    const struct abi0_event *const *events;
    uint32_t event_count;
    char unused[40];
    uint32_t major;
};
ASSERT_OFFSET(abi0_provider, major, 60);

#define ABI0_TRACEPOINT_SONAME "liblttng-ust-tracepoint.so.0"

/* Each library with sites keeps one of these, filled by dlopen and dlsym. */
struct abi0_call_table {
    void *library;
    void *register_sites;
    void *unregister_sites;
    void *read_lock;
    void *read_unlock;
    void *dereference;
};

/* ---- What the bridge hands to the runtime's probes ---- */

struct abi0_link {
    struct abi0_link *next;
    struct abi0_link *previous;
};

struct abi0_session {
    int active;
};

struct abi0_channel {
    void *unused_head;
    int enabled;
    void *unused;
    const struct abi0_session *session;
};
ASSERT_OFFSET(abi0_channel, session, 24);

struct abi0_live_event {
    void *unused_head;
    const struct abi0_channel *channel;
    int enabled;
    char unused[84];
    struct abi0_link filters; /* head of a circular list */
    int record_unfiltered;
};
ASSERT_OFFSET(abi0_live_event, filters, 104);
ASSERT_OFFSET(abi0_live_event, record_unfiltered, 120);

/* A probe packs its field values into 8-byte slots and passes them to run(). A result of 0 rejects the event. */
struct abi0_filter {
    void *unused_head;
    uint64_t (*run)(struct abi0_filter *self, const char *slots);
    void *unused;
    struct abi0_link link;
};
ASSERT_OFFSET(abi0_filter, link, 24);

/* ---- The entry points, which are all that the bridge exports ---- */

int lttng_probe_register(const struct abi0_provider *provider);
void lttng_probe_unregister(const struct abi0_provider *provider);
int tracepoint_register_lib(struct abi0_site *const *sites, int count);
int tracepoint_unregister_lib(struct abi0_site *const *sites);
void tp_rcu_read_lock_bp(void);
void tp_rcu_read_unlock_bp(void);
void *tp_rcu_dereference_sym_bp(void *pointer);
