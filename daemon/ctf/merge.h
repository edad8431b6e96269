/* Merges the streams of one clock into one sequence of events, by time.
 *
 * A stream with nothing queued holds the others back at its watermark, the time before which it has promised no more
 * events. How long to wait for it is the caller's decision: see ctf_merge_excuse().
 * A feed owns the merge, and the merge owns its streams. Every call is on the reader's thread. */
#pragma once

#include "common/clock.h"
#include "ctf/progress.h"

/* While events flow, the watermark is also announced at each multiple of this, so that a backlog or a recording
 * meets the same boundaries, in the same order, as a reader that keeps up. */
#define CTF_WATERMARK_STEP (10 * SECOND)

struct ctf_merge;
struct ctf_stream;

struct ctf_loss {
    uint64_t since_ns, until_ns; /* UINT64_MAX if its end is not known */
    uint64_t events_discarded, packets_lost;
};

/* `owner` is the pointer that the stream was added with. */
struct ctf_sink {
    void (*event)(void *owner, const struct ctf_event *event, bool is_late);
    void (*loss)(void *owner, const struct ctf_loss *loss);
    void (*damage)(void *owner, uint64_t file_offset, const char *what); /* a loss follows */
    void (*drained)(void *owner);                                        /* the stream has ended and is freed */
    void (*watermark)(void *context, uint64_t time_ns);
};

struct ctf_merge *ctf_merge_new(const struct ctf_sink *sink, void *context, struct ctf_progress *progress);
void ctf_merge_free(struct ctf_merge *merge); /* drops what is queued, and reports every stream as drained */

struct ctf_stream *ctf_merge_add(struct ctf_merge *merge, const struct ctf_trace *trace, void *owner);

/* Takes over a parsed packet. Its end is a promise too. */
void ctf_merge_push(struct ctf_stream *stream, struct ctf_packet *packet);
void ctf_merge_promise(struct ctf_stream *stream, uint64_t watermark_ns);

/* Stops waiting for the stream until its watermark moves again. What it sends after that may be late. */
void ctf_merge_excuse(struct ctf_stream *stream);

/* Passes on all that the stream has queued, without waiting for the others to reach that time. */
void ctf_merge_release(struct ctf_stream *stream);

/* No more packets will come. The stream is freed, maybe at once, when its queue is empty. */
void ctf_merge_end(struct ctf_stream *stream);

/* Passes on every event that is safe to. Returns the owner of the stream that now holds the others back, or NULL. */
void *ctf_merge_run(struct ctf_merge *merge);

uint64_t ctf_merge_watermark(const struct ctf_merge *merge);
uint64_t ctf_stream_watermark(const struct ctf_stream *stream);
size_t ctf_stream_queued_bytes(const struct ctf_stream *stream);
bool ctf_stream_is_excused(const struct ctf_stream *stream);
