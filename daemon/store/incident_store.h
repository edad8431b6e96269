/* The incidents that are kept: an index in memory, and a file for each. An incident that has no folder to go to, or
 * that the disk refuses, stays in memory. The least recently written go when they are too old, too many or too large.
 *
 * One thread, the writer, changes the store. Any thread may read it. The lock is never held while the disk is used.
 */
#pragma once

#include "store/incident_file.h"
#include "store/incident_folder.h"

#define MAX_INCIDENTS 10000
#define MAX_INCIDENT_MEMORY (8 * MIB)

/* An incident's place in the index. A shared block that never changes. */
struct incident_entry {
    char id[INCIDENT_ID_SIZE];
    char *summary; /* JSON; NULL for a file that cannot be read, and so are the next three */
    char *rule, *process_id, *service;
    bool is_firing;
    uint64_t started_unix_ns, written_unix_ns;
    uint64_t file_bytes;     /* in whole blocks; 0 if it has no file */
    struct buffer unwritten; /* the packed incident, while no file holds its latest state */
};

/* Holds a reference to each entry. */
struct incident_entries {
    const struct incident_entry **items;
    size_t count;
};
void incident_entries_clear(struct incident_entries *entries);

struct incident_store_status {
    uint64_t kept, file_bytes, memory_bytes;
    uint64_t evicted;     /* before their time, to make room */
    uint64_t failed;      /* writes that the disk refused */
    uint64_t unreadable;  /* files found at the start that cannot be listed */
    struct error problem; /* with the latest write; empty if it went well */
};

enum incident_outcome {
    INCIDENT_FOUND,
    INCIDENT_ABSENT,
    INCIDENT_DAMAGED,
    INCIDENT_UNAVAILABLE, /* for now */
};

struct incident_store;

/* With an empty text for the state folder, incidents stay in memory. It does not touch the disk. */
struct incident_store *incident_store_new(const char *state_folder, uint64_t keep_ns, uint64_t max_bytes);
void incident_store_free(struct incident_store *store);

/* For the writer, which loads the store before all else. */
void incident_store_load(struct incident_store *store, uint64_t now_unix_ns);
void incident_store_put(struct incident_store *store, const struct incident *incident, uint64_t now_unix_ns);

/* For the writer: drops what is too old, and offers the disk again what it has refused. */
void incident_store_tidy(struct incident_store *store, uint64_t now_unix_ns);

/* These two wait a moment for the store to be loaded, so they are not for the main loop. The entries are those that
 * have a summary, in no order. Clear the incident whatever the outcome. */
bool incident_store_list(struct incident_store *store, struct incident_entries *ret, struct error *error);
enum incident_outcome incident_store_get(struct incident_store *store, const char *id, struct incident *ret,
                                         struct error *error);

struct incident_store_status incident_store_status(struct incident_store *store);
