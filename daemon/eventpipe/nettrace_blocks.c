#include "eventpipe/nettrace_blocks.h"

#include "common/clock.h"
#include "config/profile.h"

#include <time.h>

#define GUID_BYTES 16
#define MAX_ADDRESS_BYTES (32 * MIB)
#define MAX_CLASSES 4096
#define MAX_STACKS (1 << 18)
#define MAX_THREADS (1 << 16)
#define MAX_LABEL_LISTS (1 << 18)
#define SORTED_BIT 0x80000000U

enum { COMPRESSED_HEADERS = 1 };
enum {
    HAS_CLASS = 0x01,
    HAS_SEQUENCE = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY = 0x10, /* in version 6, a list of labels */
    HAS_RELATED_ACTIVITY = 0x20,
    IS_SORTED = 0x40,
    HAS_SIZE = 0x80
};

/* These are of version 6. */
enum { FORGETS_THREADS = 1, FORGETS_CLASSES = 2 };
enum { THREAD_NAME = 1, THREAD_PID, THREAD_TID, THREAD_PAIR };
enum {
    CLASS_OPCODE = 1,
    CLASS_KEYWORDS = 3,
    CLASS_MESSAGE,
    CLASS_TEXT,
    CLASS_PAIR,
    CLASS_GUID,
    CLASS_LEVEL,
    CLASS_VERSION
};
enum { LABEL_TEXT = 5, LABEL_NUMBER, LABEL_VERSION = 10, LAST_LABEL = 0x80 };

/* A thread that writes events. It numbers them, lost ones too. */
struct nettrace_writer {
    uint32_t sequence;
    uint64_t time_ns; /* of its latest event */
};

/* A field that a compressed record leaves out keeps its value. */
struct record_header {
    uint64_t class, writer, thread, stack, ticks, labels, size, padding;
    uint32_t sequence;
    bool is_sorted;
};

static bool has_bare_blocks(const struct nettrace *reader)
{
    return reader->header.version >= FIRST_VERSION_OF_BARE_BLOCKS;
}

static inline uint64_t take_varint(struct cursor *c)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_left(c); shift += 7) {
        uint8_t byte = c->data[c->offset++];
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_take(c, SIZE_MAX);
    return 0;
}

static struct raw_text take_counted_text(struct cursor *c)
{
    struct cursor text = cursor_part(c, take_varint(c));
    return (struct raw_text){ text.data, (uint32_t)text.size, false };
}

static void skip_texts(struct cursor *c, unsigned count)
{
    while (count--)
        take_counted_text(c);
}

/* Linux counts nanoseconds, and Windows what its performance counter does. The bound leaves room for sums of times. */
static inline uint64_t ticks_to_ns(const struct nettrace *reader, uint64_t ticks)
{
    uint64_t rate = reader->header.ticks_per_second;
    unsigned __int128 time_ns = rate == SECOND ? ticks : (unsigned __int128)ticks * SECOND / rate;
    return (uint64_t)MIN(time_ns, INT64_MAX / 2);
}

static uint64_t take_date(struct cursor *c)
{
    struct tm date = { 0 };
    date.tm_year = cursor_u16(c) - 1900;
    date.tm_mon = cursor_u16(c) - 1;
    cursor_u16(c); /* the day of the week */
    date.tm_mday = cursor_u16(c);
    date.tm_hour = cursor_u16(c);
    date.tm_min = cursor_u16(c);
    date.tm_sec = cursor_u16(c);
    uint64_t milliseconds = cursor_u16(c);
    time_t seconds = timegm(&date);
    return seconds > 0 && seconds <= UINT32_MAX ? (uint64_t)seconds * SECOND + milliseconds * MILLISECOND : 0;
}

static uint32_t take_pid_among_pairs(struct cursor *c)
{
    uint64_t pid = 0;
    for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
        char key[16], value[16];
        TEXT_DECODE(key, take_counted_text(c));
        TEXT_DECODE(value, take_counted_text(c));
        if (text_equal(key, "ProcessId"))
            text_to_number(value, &pid);
    }
    return (uint32_t)pid;
}

static bool read_trace(struct nettrace *reader, struct cursor *block)
{
    struct nettrace_header *header = &reader->header;
    uint64_t unix_ns = take_date(block), ticks = cursor_u64(block), rate = cursor_u64(block);
    uint32_t pointer_size = cursor_u32(block);
    if (header->ticks_per_second || !rate || (pointer_size != 4 && pointer_size != 8))
        return false;
    header->pid = has_bare_blocks(reader) ? take_pid_among_pairs(block) : cursor_u32(block);
    header->ticks_per_second = rate;
    header->pointer_size = (uint8_t)pointer_size;
    header->started_unix_ns = unix_ns;
    header->started_ns = reader->sequence_point_ns = ticks_to_ns(reader, ticks);
    return true;
}

static inline void take_compressed_header(struct cursor *c, bool has_labels, struct record_header *header)
{
    uint64_t flags = cursor_uint(c, 1);
    if (flags & HAS_CLASS)
        header->class = take_varint(c);
    if (flags & HAS_SEQUENCE) {
        header->sequence += (uint32_t)take_varint(c);
        header->writer = take_varint(c);
        take_varint(c); /* the CPU */
    }
    header->sequence++;
    if (flags & HAS_THREAD)
        header->thread = take_varint(c);
    if (flags & HAS_STACK)
        header->stack = take_varint(c);
    header->ticks += take_varint(c);
    if (has_labels && flags & HAS_ACTIVITY)
        header->labels = take_varint(c);
    else if (!has_labels && flags & (HAS_ACTIVITY | HAS_RELATED_ACTIVITY))
        cursor_take(c, (flags & HAS_ACTIVITY ? GUID_BYTES : 0) + (flags & HAS_RELATED_ACTIVITY ? GUID_BYTES : 0));
    header->is_sorted = flags & IS_SORTED;
    if (flags & HAS_SIZE)
        header->size = take_varint(c);
}

static inline void take_plain_header(struct cursor *c, bool has_labels, struct record_header *header)
{
    size_t end = cursor_u32(c);
    end += c->offset;
    uint32_t class = cursor_u32(c);
    header->class = class & ~SORTED_BIT;
    header->is_sorted = class & SORTED_BIT;
    header->sequence = cursor_u32(c);
    header->thread = cursor_u64(c);
    header->writer = cursor_u64(c);
    cursor_u32(c); /* the CPU */
    header->stack = cursor_u32(c);
    header->ticks = cursor_u64(c);
    if (has_labels)
        header->labels = cursor_u32(c);
    else
        cursor_take(c, 2 * (size_t)GUID_BYTES);
    header->size = cursor_u32(c);
    header->padding = minus_or_zero(end, c->offset + header->size);
}

/* The records of one block, which are events, or before version 6 classes too. */
struct records {
    struct cursor bytes;
    bool is_compressed, has_labels;
    struct record_header header;
};

static inline struct records records_in(const struct nettrace *reader, struct cursor block)
{
    size_t header_size = cursor_u16(&block);
    bool is_compressed = cursor_u16(&block) & COMPRESSED_HEADERS;
    cursor_take(&block, minus_or_zero(header_size, block.offset));
    return (struct records){ block, is_compressed, has_bare_blocks(reader), { 0 } };
}

/* It sets only the data and the size of the payload. */
static inline bool take_record(struct records *records, struct cursor *ret_payload)
{
    struct cursor *c = &records->bytes;
    if (!cursor_left(c))
        return false;
    if (records->is_compressed)
        take_compressed_header(c, records->has_labels, &records->header);
    else
        take_plain_header(c, records->has_labels, &records->header);
    ret_payload->data = cursor_take(c, records->header.size);
    ret_payload->size = records->header.size;
    if (!records->is_compressed)
        cursor_take(c, records->header.padding);
    return !c->overrun;
}

/* Maps cannot hold the id 0, which version 6 allows for a thread. */
static uint64_t thread_key(uint64_t thread)
{
    return thread + 1;
}

/* NULL past the ceiling, and then the thread's losses go uncounted until a sequence point has made room. */
RARE static struct nettrace_writer *writer_for(struct nettrace *reader, uint64_t id)
{
    uint64_t *number = id_map_add(&reader->writer_indexes, thread_key(id), MAX_THREADS);
    if (number && !*number) {
        APPEND(reader->writers, reader->writer_count, (struct nettrace_writer){ 0 });
        *number = reader->writer_count;
    }
    return number ? &reader->writers[*number - 1] : NULL;
}

/* A number that has gone back is of a new thread with an old id. */
static inline void note_sequence(struct nettrace *reader, struct nettrace_writer *writer, uint32_t sequence,
                                 bool is_event)
{
    if (!writer)
        return;
    int32_t missing = (int32_t)(sequence - writer->sequence - is_event);
    if (missing > 0) {
        reader->events_lost += (uint32_t)missing;
        reader->lost_since_ns = MAX(writer->time_ns, reader->sequence_point_ns);
    }
    writer->sequence = sequence;
}

static struct nettrace_class *class_with(const struct nettrace *reader, uint64_t id)
{
    /* Runtimes number their classes from 1 on. */
    const uint64_t *number = reader->has_odd_class_ids ? id_map_find(&reader->class_indexes, id) : &id;
    return number && *number - 1 < reader->class_count ? &reader->classes[*number - 1] : NULL;
}

RARE static void find_stack(const struct nettrace *reader, uint64_t id, struct nettrace_event *event)
{
    const uint64_t *place = id_map_find(&reader->stacks, id);
    event->stack =
        place ? cursor_over(buffer_data(&reader->addresses) + (*place >> 32), (uint32_t)(*place)) : cursor_over("", 0);
}

/* In version 6 a thread is an index, and a label can take the place of the class's version. */
RARE static void resolve_indexes(const struct nettrace *reader, uint64_t labels, struct nettrace_event *event)
{
    const uint64_t *ids = id_map_find(&reader->threads, thread_key(event->thread));
    const uint64_t *version = id_map_find(&reader->label_versions, labels);
    event->pid = ids ? (uint32_t)(*ids >> 32) : 0;
    event->thread = ids && (uint32_t)(*ids) ? (uint32_t)(*ids) : event->thread;
    event->version = version ? (uint32_t)(*version) : event->version;
}

FUSED static bool read_events(struct nettrace *reader, struct cursor block)
{
    struct records records = records_in(reader, block);
    const struct record_header *header = &records.header;
    struct nettrace_event event = { .stack = cursor_over("", 0) };
    struct nettrace_writer *writer = NULL;
    uint64_t writer_id = 0, stack_id = 0;
    uint32_t passing_note;
    while (take_record(&records, &event.payload)) {
        if (!writer || header->writer != writer_id)
            writer = writer_for(reader, writer_id = header->writer);
        event.time_ns = ticks_to_ns(reader, header->ticks);
        note_sequence(reader, writer, header->sequence, true);
        if (writer)
            writer->time_ns = event.time_ns;

        struct nettrace_class *class = class_with(reader, header->class);
        if (!class)
            continue;
        event.provider = class->provider;
        event.id = class->id;
        event.version = class->version;
        event.note = &class->note;
        event.thread = header->thread;
        event.is_sorted = header->is_sorted;
        if (!reader->skips_stacks && header->stack != stack_id)
            find_stack(reader, stack_id = header->stack, &event);
        if (records.has_labels)
            resolve_indexes(reader, header->labels, &event);
        if (event.version != class->version) {
            passing_note = 0;
            event.note = &passing_note;
        }
        reader->on_event(reader->context, &event);
    }
    return !records.bytes.overrun;
}

static enum nettrace_provider provider_named(struct raw_text raw)
{
    static const char *const providers[] = { [PROVIDER_RUNTIME] = RUNTIME_PROVIDER,
                                             [PROVIDER_RUNDOWN] = RUNTIME_RUNDOWN_PROVIDER,
                                             [PROVIDER_SAMPLES] = SAMPLE_PROVIDER,
                                             [PROVIDER_EVENTPIPE] = EVENTPIPE_PROVIDER };
    char name[64];
    TEXT_DECODE(name, raw);
    enum nettrace_provider provider = COUNT_OF(providers) - 1;
    while (provider && !text_equal(name, providers[provider]))
        provider--;
    return provider;
}

/* Past the ceiling only those of the providers that we know are kept, which a runtime has far fewer of. */
static void add_class(struct nettrace *reader, uint64_t id, const struct nettrace_class *class)
{
    uint64_t *number = id_map_add(&reader->class_indexes, id, class->provider ? 2 * MAX_CLASSES : MAX_CLASSES);
    if (!number)
        return;
    if (!*number) {
        APPEND(reader->classes, reader->class_count, *class);
        *number = reader->class_count;
    }
    reader->classes[*number - 1] = *class;
    reader->has_odd_class_ids |= *number != id;
    if (reader->on_class)
        reader->on_class(reader->context, class);
}

static bool read_class_records(struct nettrace *reader, struct cursor block)
{
    struct records records = records_in(reader, block);
    for (struct cursor taken = { 0 }; take_record(&records, &taken);) {
        struct cursor payload = taken;
        struct nettrace_class class = { 0 };
        uint32_t id = cursor_u32(&payload);
        class.provider = provider_named(cursor_utf16(&payload));
        class.id = cursor_u32(&payload);
        cursor_utf16(&payload); /* its name */
        class.keywords = cursor_u64(&payload);
        class.version = cursor_u32(&payload);
        class.level = cursor_u32(&payload);
        add_class(reader, id, &class);
    }
    return !records.bytes.overrun;
}

/* An entry of an unknown kind has no known size, and so hides those after it. */
static void take_class_options(struct cursor options, struct nettrace_class *class)
{
    while (cursor_left(&options)) {
        uint64_t kind = cursor_uint(&options, 1);
        if (kind == CLASS_KEYWORDS)
            class->keywords = cursor_u64(&options);
        else if (kind == CLASS_LEVEL)
            class->level = (uint32_t)cursor_uint(&options, 1);
        else if (kind == CLASS_VERSION)
            class->version = (uint32_t)cursor_uint(&options, 1);
        else if (kind == CLASS_OPCODE || kind == CLASS_GUID)
            cursor_take(&options, kind == CLASS_GUID ? GUID_BYTES : 1);
        else if (kind == CLASS_MESSAGE || kind == CLASS_TEXT || kind == CLASS_PAIR)
            skip_texts(&options, kind == CLASS_PAIR ? 2 : 1);
        else
            return;
    }
}

static bool read_class_rows(struct nettrace *reader, struct cursor *block)
{
    cursor_take(block, cursor_u16(block));
    while (cursor_left(block)) {
        struct cursor row = cursor_part(block, cursor_u16(block));
        struct nettrace_class class = { 0 };
        uint64_t id = take_varint(&row);
        class.provider = provider_named(take_counted_text(&row));
        class.id = (uint32_t)take_varint(&row);
        skip_texts(&row, 1); /* its name */
        for (uint16_t fields = cursor_u16(&row); fields && !row.overrun; fields--)
            cursor_take(&row, cursor_u16(&row));
        take_class_options(cursor_part(&row, cursor_u16(&row)), &class);
        if (row.overrun)
            return false;
        add_class(reader, id, &class);
    }
    return true;
}

static void keep_addresses(struct nettrace *reader, struct cursor stack)
{
    if (reader->header.pointer_size == sizeof(uint64_t)) {
        buffer_append(&reader->addresses, stack.data, stack.size);
        return;
    }
    while (cursor_left(&stack))
        buffer_append(&reader->addresses, &(uint64_t){ cursor_u32(&stack) }, sizeof(uint64_t));
}

static bool read_stacks(struct nettrace *reader, struct cursor *block)
{
    uint64_t id = cursor_u32(block);
    for (uint32_t left = cursor_u32(block); left && !block->overrun; left--, id++) {
        struct cursor stack = cursor_part(block, cursor_u32(block));
        if (!stack.size)
            continue;
        uint64_t *place = id_map_add(&reader->stacks, id, MAX_STACKS), start = reader->addresses.size;
        if (!place || stack.size % reader->header.pointer_size || start > MAX_ADDRESS_BYTES)
            return false;
        keep_addresses(reader, stack);
        *place = start << 32 | (reader->addresses.size - start);
    }
    return true;
}

static void read_threads(struct nettrace *reader, struct cursor *block)
{
    while (cursor_left(block)) {
        struct cursor row = cursor_part(block, cursor_u16(block));
        uint64_t *ids = id_map_add(&reader->threads, thread_key(take_varint(&row)), MAX_THREADS), pid = 0, tid = 0;
        for (uint64_t kind; (kind = cursor_uint(&row, 1)) >= THREAD_NAME && kind <= THREAD_PAIR;)
            if (kind == THREAD_PID || kind == THREAD_TID)
                *(kind == THREAD_PID ? &pid : &tid) = (uint32_t)take_varint(&row);
            else
                skip_texts(&row, kind == THREAD_PAIR ? 2 : 1);
        if (ids)
            *ids = pid << 32 | tid;
    }
}

static void read_removed_threads(struct nettrace *reader, struct cursor *block)
{
    while (cursor_left(block)) {
        uint64_t index = take_varint(block);
        struct nettrace_writer *writer = writer_for(reader, index);
        note_sequence(reader, writer, (uint32_t)take_varint(block), false);
        if (writer)
            writer->sequence = 0;
        id_map_take(&reader->threads, thread_key(index), &(uint64_t){ 0 });
    }
}

static bool read_labels(struct nettrace *reader, struct cursor *block)
{
    static const uint8_t sizes[LABEL_VERSION] = { 0, GUID_BYTES, GUID_BYTES, GUID_BYTES, 8, 0, 0, 1, 8, 1 };
    uint64_t list = cursor_u32(block);
    for (uint32_t left = cursor_u32(block); left && !block->overrun;) {
        uint64_t tag = cursor_uint(block, 1), kind = tag & ~(uint64_t)LAST_LABEL;
        if (!kind || kind > LABEL_VERSION)
            return !block->overrun; /* its size is not known */
        if (kind == LABEL_VERSION) {
            uint64_t *version = id_map_add(&reader->label_versions, list, MAX_LABEL_LISTS);
            if (!version)
                return false;
            *version = cursor_uint(block, 1);
        } else if (kind == LABEL_TEXT) {
            skip_texts(block, 2);
        } else if (kind == LABEL_NUMBER) {
            skip_texts(block, 1);
            take_varint(block);
        } else {
            cursor_take(block, sizes[kind]);
        }
        list += tag != kind;
        left -= tag != kind;
    }
    return true;
}

static void forget_writers(struct nettrace *reader)
{
    id_map_clear(&reader->writer_indexes);
    reader->writer_count = 0;
}

static void forget_classes(struct nettrace *reader)
{
    id_map_clear(&reader->class_indexes);
    reader->class_count = 0;
}

static void note_listed_sequences(struct nettrace *reader, struct cursor list, bool counts_losses)
{
    for (uint32_t left = cursor_u32(&list); left; left--) {
        uint64_t id = has_bare_blocks(reader) ? take_varint(&list) : cursor_u64(&list);
        uint32_t sequence = has_bare_blocks(reader) ? (uint32_t)take_varint(&list) : cursor_u32(&list);
        struct nettrace_writer *writer = list.overrun ? NULL : writer_for(reader, id);
        if (!writer)
            return;
        /* The number is only a lower bound, so the thread may be further already. */
        if (!counts_losses)
            writer->sequence = sequence;
        else if ((int32_t)(sequence - writer->sequence) > 0)
            note_sequence(reader, writer, sequence, false);
    }
}

static void read_sequence_point(struct nettrace *reader, struct cursor *block)
{
    uint64_t time_ns = ticks_to_ns(reader, cursor_u64(block));
    uint32_t flags = has_bare_blocks(reader) ? cursor_u32(block) : 0;
    note_listed_sequences(reader, *block, reader->on_event);
    if (flags & FORGETS_THREADS) {
        forget_writers(reader);
        id_map_clear(&reader->threads);
    } else if (reader->writer_count > MAX_THREADS / 2) { /* a runtime lists all threads that are left */
        forget_writers(reader);
        note_listed_sequences(reader, *block, false);
    }
    if (flags & FORGETS_CLASSES)
        forget_classes(reader);
    id_map_clear(&reader->label_versions);
    id_map_clear(&reader->stacks);
    buffer_consume(&reader->addresses, reader->addresses.size);
    reader->sequence_point_ns = time_ns;
    if (reader->on_sequence_point && !block->overrun)
        reader->on_sequence_point(reader->context, time_ns);
}

bool nettrace_read_block(struct nettrace *reader, unsigned kind, struct cursor block)
{
    if (kind != BLOCK_TRACE && !reader->header.ticks_per_second)
        return false;
    bool is_good = true;
    switch (kind) {
    case BLOCK_TRACE:
        is_good = read_trace(reader, &block);
        break;
    case BLOCK_EVENTS:
        return !reader->on_event || read_events(reader, block);
    case BLOCK_CLASSES:
        is_good = has_bare_blocks(reader) ? read_class_rows(reader, &block) : read_class_records(reader, block);
        break;
    case BLOCK_STACKS:
        is_good = reader->skips_stacks || read_stacks(reader, &block);
        break;
    case BLOCK_SEQUENCE_POINT:
        read_sequence_point(reader, &block);
        break;
    case BLOCK_THREADS:
        read_threads(reader, &block);
        break;
    case BLOCK_REMOVED_THREADS:
        read_removed_threads(reader, &block);
        break;
    case BLOCK_LABELS:
        is_good = read_labels(reader, &block);
        break;
    default:
        break;
    }
    return is_good && !block.overrun;
}
