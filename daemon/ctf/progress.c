#include "ctf/progress.h"

#include "common/hash.h"

#define MAX_STREAMS 65536

struct ledger_key {
    char trace_uuid[40];
    uint64_t stream_class_id, instance;
};

struct ledger_entry {
    struct ledger_key key;
    uint64_t next_sequence, events_discarded, end_ns;
    bool is_from_before; /* the restart */
    UT_hash_handle hh;
};

/* The stream's entry, moved to the young end of the table. */
static struct ledger_entry *touch(struct ctf_ledger *ledger, const struct ledger_key *key)
{
    struct ledger_entry *entry;
    HASH_FIND(hh, ledger->entries, key, sizeof *key, entry);
    if (entry) {
        HASH_DEL(ledger->entries, entry);
    } else if (HASH_COUNT(ledger->entries) == MAX_STREAMS) {
        entry = ledger->entries;
        HASH_DEL(ledger->entries, entry);
        *entry = (struct ledger_entry){ 0 };
    } else {
        entry = must_zalloc(sizeof *entry);
    }
    entry->key = *key;
    HASH_ADD(hh, ledger->entries, key, sizeof *key, entry);
    return entry;
}

bool ctf_ledger_admit(struct ctf_ledger *ledger, const struct ctf_trace *trace, const struct ctf_packet_info *packet,
                      struct ctf_gap *ret)
{
    struct ledger_key key = { .stream_class_id = packet->stream_class_id, .instance = packet->instance };
    FORMAT(key.trace_uuid, "%s", trace->uuid);
    struct ledger_entry *entry = touch(ledger, &key);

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

struct ctf_stream_position *ctf_ledger_positions(const struct ctf_ledger *ledger, size_t *ret_count)
{
    struct ctf_stream_position *positions = NULL;
    *ret_count = 0;
    for (const struct ledger_entry *entry = ledger->entries; entry; entry = entry->hh.next) {
        struct ctf_stream_position position = { "",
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

void ctf_ledger_resume(struct ctf_ledger *ledger, const struct ctf_stream_position *position)
{
    struct ledger_key key = { .stream_class_id = position->stream_class_id, .instance = position->instance };
    FORMAT(key.trace_uuid, "%s", position->trace_uuid);
    struct ledger_entry *entry = touch(ledger, &key);
    entry->next_sequence = position->next_sequence;
    entry->events_discarded = position->events_discarded;
    entry->end_ns = position->end_ns;
    entry->is_from_before = true;
}

void ctf_ledger_clear(struct ctf_ledger *ledger)
{
    HASH_RELEASE_ALL(ledger->entries, free);
}
