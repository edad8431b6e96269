/* A feed merges the CTF traces of one clock by time, and turns their events into the pipeline's records. Live sessions
 * and recordings meet here. A source owns its feeds, and calls them on the reader's thread. */
#pragma once

#include "ctf/merge.h"
#include "ingest/ingest.h"

/* What the feeds of one source share. It outlives them, since a relay that comes back serves its sessions again. */
struct feed_set {
    struct ingest *ingest; /* borrowed */
    struct ctf_progress progress;
    struct feed_trace *traces; /* borrowed; all that are announced */
};

struct feed {
    struct feed_set *set;
    struct ingest *ingest; /* the set's, one load nearer to each event */
    struct ctf_merge *merge;
    struct feed_trace *announced; /* the traces that the workers know of */
    char session[256];
    bool is_live;
};

struct feed_trace {
    struct feed *feed;
    struct ctf_trace *ctf; /* owned */
    uint32_t id;           /* 0 until announced */
    size_t classes_announced;
    size_t references;               /* its source's, and one for each stream */
    uint64_t end_ns, whole_until_ns; /* the furthest and the least that an ended stream has come */
    uint64_t reached_before_ns;      /* when it was last open, in this run or an earlier one */
    uint64_t last_wanted_ns;         /* the workers learn of nothing later */
    unsigned warnings;
    uint64_t counted_until_ns;                   /* before a restart; what is read again is not counted again */
    uint64_t pidless_since_ns, pidless_until_ns; /* of events that name no process and are not reported yet, or 0 */
    struct feed_trace *prev, *next, *prev_of_all, *next_of_all;
};

/* A source puts this first in its own struct for a stream. */
struct feed_stream {
    struct feed_trace *trace;
    struct ctf_stream *merged;
    char *name; /* owned; for messages */
    uint64_t end_ns;
};

void feed_set_init(struct feed_set *set, struct ingest *ingest); /* goes on from the position that it has resumed */
void feed_set_destroy(struct feed_set *set);
void feed_set_add_position(const struct feed_set *set, struct ingest_position *position);

void feed_init(struct feed *feed, struct feed_set *set, const char *session, bool is_live);
void feed_destroy(struct feed *feed); /* release the traces first; what is still queued is dropped */

struct feed_trace *feed_add_trace(struct feed *feed, struct ctf_trace *ctf); /* takes it over */
void feed_trace_release(struct feed_trace *trace); /* it closes when its streams have drained */
bool feed_trace_is_local(const struct feed_trace *trace);

/* Tells the workers of the trace, and of the event classes that are new since the last call. */
void feed_trace_announce(struct feed_trace *trace);

/* Returns a zeroed block of `size` bytes that starts with the stream. It is freed after ctf_merge_end(). */
void *feed_add_stream(struct feed_trace *trace, size_t size, const char *name);
void feed_push(struct feed_stream *stream, struct ctf_packet *packet); /* takes over a parsed packet */
void feed_promise(struct feed_stream *stream, uint64_t watermark_ns);

/* Counts and logs a place that cannot be read. */
void feed_note_damage(struct feed_stream *stream, uint64_t offset, const char *what);

/* For loss that no later sequence number will reveal. */
void feed_note_loss(struct feed_stream *stream, const struct ctf_loss *loss);

/* For a time in which the session recorded nothing, or not everything, and counted no loss. */
void feed_note_gap(struct feed *feed, uint64_t since_ns, uint64_t until_ns);
void feed_trace_note_gap(const struct feed_trace *trace, uint64_t since_ns, uint64_t until_ns); /* for one user */

/* The command that gives a session the contexts that we need. */
char *feed_context_remedy(const char *session);
