/* Who a process is, and how its events and /proc tell us. An identity is a plain value that owns nothing. The worker
 * fills in the one of its process, and other threads read copies. */
#pragma once

#include "clr/event.h"
#include "common/origin.h"
#include "stats/exit.h"

struct identity {
    char id[17]; /* opaque, and the same for each daemon that meets the process */
    char host[256];
    char name[128];           /* the entry assembly; empty if unknown */
    char runtime_version[48]; /* empty if unknown */
    char given_service[128];  /* by a variable or a script; see identity_service() */
    char version[64];         /* of the service; empty if unknown, as are the next three */
    char unit[256], container[CONTAINER_ID_LENGTH + 1], pod[128];
    uint64_t pid_ns; /* 0 if the session does not record it */
    uint32_t pid;
    uint32_t host_pid; /* 0 if unknown */
    uint64_t first_seen_ns, last_seen_ns;
    uint64_t started_ns;      /* 0 if unknown */
    uint64_t start_ticks;     /* as /proc/PID/stat has them; 0 if unknown */
    uint64_t clock_offset_ns; /* from the times above to Unix time */
    uint32_t startup_flags;
    bool has_startup_flags;
    bool seen_from_start;
    struct exit exit;
};

/* The first follows from when the kernel started the process, if that is known, and so outlasts the daemon. The second
 * follows from its first event, and tells apart two runtimes that one process has run in turn. */
void identity_set_id(struct identity *identity, const char *boot_id);
void identity_set_id_by_first_event(struct identity *identity, const char *boot_id);

/* The name that it was given, or else its application's. Empty if unknown. */
const char *identity_service(const struct identity *identity);

/* What tells it from other replicas: its pod, the short id of its container, or its unit. Empty if it has none. */
struct instance_name {
    char text[256];
};
struct instance_name identity_instance(const struct identity *identity);

/* The texts are borrowed. */
struct clr_origin clr_origin_of(const struct origin *origin);

/* Fills in what is still unknown. The application is left out for a process whose loads will name it. */
void identity_take_origin(struct identity *identity, const struct clr_origin *origin, bool takes_application);

/* Offer each load in turn: the entry assembly is the first after the runtime's own. It also gives the version. */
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
