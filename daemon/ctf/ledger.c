#include "ctf/ledger.h"

#include "common/hash.h"

#define MAX_STREAMS 65536

struct ledger_key {
    char trace_uuid[40];
    uint64_t stream_class_id, instance;
};

struct ledger_entry {
    struct ledger_key key;
    uint64_t next_sequence, events_discarded, end_ns;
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

    /* Number and time must both say so: one damaged field must not hide the rest of a stream. */
    if (packet->has_sequence && packet->sequence < entry->next_sequence && packet->end_ns <= entry->end_ns)
        return false;
    *ret = (struct ctf_gap){
        .since_ns = entry->end_ns,
        .packets_lost = minus_or_zero(packet->sequence, entry->next_sequence),
        .events_discarded = minus_or_zero(packet->events_discarded, entry->events_discarded),
    };
    entry->next_sequence = packet->sequence + 1;
    entry->events_discarded = packet->events_discarded;
    entry->end_ns = packet->end_ns;
    return true;
}

void ctf_ledger_clear(struct ctf_ledger *ledger)
{
    HASH_RELEASE_ALL(ledger->entries, free);
}
