/* Who a process is, and how its events and /proc tell us. An identity is a plain value that owns nothing. The worker
 * fills in the one of its process, and other threads read copies. */
#pragma once

#include "clr/event.h"

struct identity {
    char id[17]; /* opaque, and the same each time that the same events are read */
    char host[256];
    char name[128];           /* the entry assembly; empty if unknown */
    char runtime_version[48]; /* empty if unknown */
    uint64_t pid_ns;          /* 0 if the session does not record it */
    uint32_t pid;
    uint32_t host_pid; /* 0 if unknown */
    uint64_t first_seen_ns, last_seen_ns;
    uint64_t started_ns;      /* 0 if unknown */
    uint64_t clock_offset_ns; /* from the times above to Unix time */
    uint32_t startup_flags;
    bool has_startup_flags;
    bool seen_from_start;
};

void identity_set_id(struct identity *identity, const char *boot_id);

/* Offer each load in turn: the entry assembly is the first after the runtime's own. */
void identity_name_from_assembly(struct identity *identity, struct raw_text full_name);
void identity_name_from_module(struct identity *identity, struct raw_text path);

/* From NUL-separated arguments. */
void identity_name_from_command(struct identity *identity, const char *arguments, size_t size);

/* From .../Microsoft.NETCore.App/VERSION/libcoreclr.so. False for a self-contained application, which has no such
 * folder. */
bool identity_version_from_path(struct identity *identity, const char *library_path);

/* From its start and not from our first sight of it. An unknown age counts as old. */
uint64_t identity_age_ns(const struct identity *identity, uint64_t now_ns);

unsigned identity_runtime_major(const struct identity *identity);
