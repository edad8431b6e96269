#include "ctf/progress.h"

#include "common/hash.h"

#define MAX_STREAMS 65536

struct progress_key {
    char trace_uuid[40];
    uint64_t stream_class_id, instance;
};

struct progress_entry {
    struct progress_key key;
    uint64_t next_sequence, events_discarded, end_ns;
    bool is_from_before; /* the restart */
    UT_hash_handle hh;
};

/* The stream's entry, moved to the young end of the table. */
static struct progress_entry *touch(struct ctf_progress *progress, const struct progress_key *key)
{
    struct progress_entry *entry;
    HASH_FIND(hh, progress->entries, key, sizeof *key, entry);
    if (entry) {
        HASH_DEL(progress->entries, entry);
    } else if (HASH_COUNT(progress->entries) == MAX_STREAMS) {
        entry = progress->entries;
        HASH_DEL(progress->entries, entry);
        *entry = (struct progress_entry){ 0 };
    } else {
        entry = must_zalloc(sizeof *entry);
    }
    entry->key = *key;
    HASH_ADD(hh, progress->entries, key, sizeof *key, entry);
    return entry;
}

bool ctf_progress_admit(struct ctf_progress *progress, const struct ctf_trace *trace,
                        const struct ctf_packet_info *packet, struct ctf_gap *ret)
{
    struct progress_key key = { .stream_class_id = packet->stream_class_id, .instance = packet->instance };
    FORMAT(key.trace_uuid, "%s", trace->uuid);
    struct progress_entry *entry = touch(progress, &key);

    bool starts_again = entry->is_from_before && packet->sequence < entry->next_sequence;
    entry->is_from_before = false;
    if (starts_again) {
        entry->next_sequence = packet->sequence;
        entry->events_discarded = packet->events_discarded;
        entry->end_ns = 0;
    }

    /* Number and time must both say so: one damaged field must not hide the rest of a stream. */
    if (packet->has_sequence && packet->sequence < entry->next_sequence && packet->end_ns <= entry->end_ns)
        return false;
    *ret = (struct ctf_gap){
        .since_ns = entry->end_ns,
        .packets_lost = minus_or_zero(packet->sequence, entry->next_sequence),
        .events_discarded = minus_or_zero(packet->events_discarded, entry->events_discarded),
        .is_break = starts_again && packet->sequence,
    };
    entry->next_sequence = packet->sequence + 1;
    entry->events_discarded = packet->events_discarded;
    entry->end_ns = packet->end_ns;
    return true;
}

struct stream_position *ctf_progress_positions(const struct ctf_progress *progress, size_t *ret_count)
{
    struct stream_position *positions = NULL;
    *ret_count = 0;
    for (const struct progress_entry *entry = progress->entries; entry; entry = entry->hh.next) {
        struct stream_position position = { "",
                                            entry->key.stream_class_id,
                                            entry->key.instance,
                                            entry->next_sequence,
                                            entry->events_discarded,
                                            entry->end_ns };
        memcpy(position.trace_uuid, entry->key.trace_uuid, sizeof position.trace_uuid);
        APPEND(positions, *ret_count, position);
    }
    return positions;
}

void ctf_progress_resume(struct ctf_progress *progress, const struct stream_position *position)
{
    struct progress_key key = { .stream_class_id = position->stream_class_id, .instance = position->instance };
    FORMAT(key.trace_uuid, "%s", position->trace_uuid);
    struct progress_entry *entry = touch(progress, &key);
    entry->next_sequence = position->next_sequence;
    entry->events_discarded = position->events_discarded;
    entry->end_ns = position->end_ns;
    entry->is_from_before = true;
}

void ctf_progress_clear(struct ctf_progress *progress)
{
    HASH_RELEASE_ALL(progress->entries, free);
}
