/* A type in the terms that both formats of metadata share. Types live only until they are compiled into plans. They
 * belong to the arena that they were made in, and only the reader's thread touches them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CTF_MAX_DEPTH 32
#define CTF_MAX_ALIGN_BITS 4096

enum ctf_kind { CTF_INTEGER, CTF_FLOAT, CTF_STRING, CTF_STRUCT, CTF_VARIANT, CTF_ARRAY, CTF_SEQUENCE };

/* What an integer means. A role counts only in the part of a packet or an event where it belongs. */
enum ctf_role {
    ROLE_NONE,
    ROLE_MAGIC,
    ROLE_STREAM_CLASS,
    ROLE_INSTANCE,
    ROLE_TIME, /* of an event, or of a packet's beginning */
    ROLE_END_TIME,
    ROLE_CONTENT_BITS,
    ROLE_PACKET_BITS,
    ROLE_SEQUENCE,
    ROLE_DISCARDED,
    ROLE_CPU,
    ROLE_EVENT_CLASS,
    ROLE_PID,
    ROLE_TID,
    ROLE_PID_NS,
};

/* A word of a format that stands for a role. A list ends with a null word. */
struct ctf_role_word {
    const char *word;
    enum ctf_role role;
};

struct ctf_member {
    struct ctf_member *next;
    const char *name;
    const struct ctf_type *type;
    enum ctf_role role;
};

/* A variant holds this type when its selector lies in this range. */
struct ctf_option {
    struct ctf_option *next;
    uint64_t low, high;
    const struct ctf_type *type;
};

struct ctf_type {
    enum ctf_kind kind;
    uint32_t align_bits;
    uint32_t bits; /* integer, float */
    bool is_signed, is_big_endian;
    struct ctf_member *members;         /* struct */
    struct ctf_option *options;         /* variant */
    const struct ctf_type *element;     /* array, sequence */
    uint64_t length;                    /* array */
    const struct ctf_member *reference; /* the earlier integer that is a sequence's length or a variant's selector */
    const struct tsdl_names *names;     /* private to the TSDL parser */
};

/* ROLE_NONE for a word that is not in the list. */
enum ctf_role ctf_role_of(const struct ctf_role_word *list, const char *word);

/* Neither format has roles for LTTng's contexts, so in both they go by name. */
enum ctf_role ctf_role_of_context(const char *name);
