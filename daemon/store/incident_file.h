/* An incident and its file: lines of JSON, compressed with gzip, whose checksum tells damage.
 *
 *     {"clrwatch_incident": 1, "summary": {...}}    the format's version, and the incident's row in a list
 *     {"id": ..., "alert": ..., ...}                the incident without its history
 *     {"time": ...}                                 a line for each row of history
 *
 * These functions work on bytes and keep no state, so any thread may call them for an incident that it owns.
 */
#pragma once

#include "common/base.h"
#include "common/json.h"

#define INCIDENT_FORMAT 1
#define INCIDENT_HEAD_BYTES (16 * KIB) /* the first line lies within this much of a file */
#define MAX_INCIDENT_BYTES (16 * MIB)  /* packed or not */
#define MAX_INCIDENT_ROWS 720

/* Rows stay text, since a tree of them would take ten times the memory. */
struct incident_row {
    uint64_t unix_ns;
    char *text; /* owned; with its newline */
};

/* It owns all its parts, and a zeroed struct is empty. */
struct incident {
    json_t *record;
    struct incident_row *rows; /* oldest first */
    size_t row_count;
};

void incident_clear(struct incident *incident);

/* Replaces the rows from the first of these on. Past the ceiling, the middle goes and is counted in the record. */
void incident_merge_rows(struct incident *incident, const json_t *rows, uint64_t bucket_ns);

/* A new reference. */
json_t *incident_summary(const struct incident *incident);

/* Appends the file's bytes. */
void incident_pack(const struct incident *incident, struct buffer *out);

/* Clear the incident whatever the result. */
bool incident_unpack(const struct buffer *packed, struct incident *ret, struct error *error);

/* From the start of a file. A new reference, or NULL. */
json_t *incident_unpack_summary(const struct buffer *head, struct error *error);
