#include "eventpipe/nettrace.h"

#include "config/profile.h"

#include <inttypes.h>

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"
#define OBJECT_START "\5\5\1"
#define VERSION 4
#define TRACE_BYTES 48
#define POINTER_SIZE_AT 32
#define GUID_BYTES 16

#define MAX_NAME 32
#define MAX_BLOCK (4 * MIB)
#define MAX_ADDRESS_BYTES (32 * MIB)
#define MAX_CLASSES 4096
#define MAX_STACKS (1 << 18)
#define MAX_THREADS (1 << 16)

enum { END_OF_STREAM = 1, END_OF_OBJECT = 6 };
enum { COMPRESSED_HEADERS = 1 };
enum {
    HAS_CLASS = 0x01,
    HAS_SEQUENCE = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY = 0x10,
    HAS_RELATED_ACTIVITY = 0x20,
    HAS_SIZE = 0x80
};

enum progress { READ_ONE, NEEDS_MORE, MALFORMED };

/* A field that a record leaves out keeps its value. */
struct record_header {
    uint64_t class, writer, thread, stack, size;
    uint32_t sequence;
};

static uint64_t take_varint(struct cursor *c)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = (unsigned)cursor_uint(c, 1);
        value |= (uint64_t)(byte & 0x7F) << shift;
    }
    return value;
}

static struct cursor take_part(struct cursor *c, size_t size)
{
    const uint8_t *data = cursor_take(c, size);
    return data ? cursor_over(data, size) : cursor_over("", 0);
}

static void take_header(struct cursor *c, struct record_header *header)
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
    take_varint(c); /* the time */
    cursor_take(c, (flags & HAS_ACTIVITY ? GUID_BYTES : 0) + (flags & HAS_RELATED_ACTIVITY ? GUID_BYTES : 0));
    if (flags & HAS_SIZE)
        header->size = take_varint(c);
}

/* Each writing thread numbers its events, lost ones too. A lower number is a new thread with an old id. */
static void note_sequence(struct nettrace *reader, uint64_t writer, uint32_t sequence, bool is_event)
{
    uint64_t *last = id_map_add(&reader->sequences, writer, MAX_THREADS);
    if (last) {
        reader->events_lost += minus_or_zero(sequence, *last + is_event);
        *last = sequence;
    }
}

static void read_class(struct nettrace *reader, struct cursor payload)
{
    static const char *const providers[] = { [PROVIDER_RUNTIME] = RUNTIME_PROVIDER,
                                             [PROVIDER_RUNDOWN] = RUNTIME_RUNDOWN_PROVIDER,
                                             [PROVIDER_SAMPLES] = SAMPLE_PROVIDER };
    char name[64];
    uint32_t class = cursor_u32(&payload);
    TEXT_DECODE(name, cursor_utf16(&payload));
    uint64_t provider = PROVIDER_SAMPLES;
    while (provider && !text_equal(name, providers[provider]))
        provider--;
    uint64_t *slot = provider ? id_map_add(&reader->classes, class, MAX_CLASSES) : NULL;
    if (slot)
        *slot = provider << 32 | cursor_u32(&payload);
}

static void read_event(struct nettrace *reader, const struct record_header *header, struct cursor payload)
{
    note_sequence(reader, header->writer, header->sequence, true);
    const uint64_t *class = id_map_find(&reader->classes, header->class);
    const uint64_t *stack = id_map_find(&reader->stacks, header->stack);
    if (!class)
        return;
    struct nettrace_event event = { *class >> 32, (uint32_t)(*class), header->thread, cursor_over("", 0), payload };
    if (stack)
        event.stack = cursor_over(buffer_data(&reader->addresses) + (*stack >> 32), (uint32_t)(*stack));
    reader->on_event(reader->context, &event);
}

static bool read_records(struct nettrace *reader, struct cursor *block, bool are_classes)
{
    size_t header_size = cursor_u16(block);
    bool is_compressed = cursor_u16(block) & COMPRESSED_HEADERS;
    cursor_take(block, minus_or_zero(header_size, block->offset));
    for (struct record_header header = { 0 }; is_compressed && cursor_left(block);) {
        take_header(block, &header);
        struct cursor payload = take_part(block, header.size);
        if (block->overrun)
            break;
        if (are_classes)
            read_class(reader, payload);
        else
            read_event(reader, &header, payload);
    }
    return is_compressed;
}

static bool read_stacks(struct nettrace *reader, struct cursor *block)
{
    uint64_t id = cursor_u32(block);
    for (uint32_t left = cursor_u32(block); left && !block->overrun; left--, id++) {
        struct cursor stack = take_part(block, cursor_u32(block));
        if (!stack.size)
            continue;
        uint64_t *slot = id_map_add(&reader->stacks, id, MAX_STACKS);
        if (!slot || stack.size % sizeof(uint64_t) || reader->addresses.size > MAX_ADDRESS_BYTES)
            return false;
        *slot = (uint64_t)reader->addresses.size << 32 | stack.size;
        buffer_append(&reader->addresses, stack.data, stack.size);
    }
    return true;
}

static bool read_sequence_point(struct nettrace *reader, struct cursor *block)
{
    cursor_u64(block); /* the time */
    for (uint32_t left = cursor_u32(block); left && !block->overrun; left--) {
        uint64_t writer = cursor_u64(block);
        note_sequence(reader, writer, cursor_u32(block), false);
    }
    id_map_clear(&reader->stacks);
    buffer_clear(&reader->addresses);
    return true;
}

static bool read_body(struct nettrace *reader, const char *name, struct cursor *body)
{
    if (text_equal(name, "Trace"))
        return cursor_take(body, POINTER_SIZE_AT) && cursor_u32(body) == sizeof(uint64_t);
    if (text_equal(name, "StackBlock"))
        return read_stacks(reader, body);
    if (text_equal(name, "SPBlock"))
        return read_sequence_point(reader, body);
    bool are_classes = text_equal(name, "MetadataBlock");
    return are_classes || text_equal(name, "EventBlock") ? read_records(reader, body, are_classes) : true;
}

static enum progress take_literal(struct cursor *c, const char *bytes, size_t size)
{
    const uint8_t *found = cursor_take(c, size);
    if (!found)
        return NEEDS_MORE;
    return memcmp(found, bytes, size) == 0 ? READ_ONE : MALFORMED;
}

static enum progress read_object(struct nettrace *reader, struct cursor *c)
{
    enum progress start = take_literal(c, OBJECT_START, sizeof OBJECT_START - 1);
    cursor_u32(c);
    uint32_t least_version = cursor_u32(c), name_size = cursor_u32(c);
    if (start == MALFORMED || least_version > VERSION || name_size > MAX_NAME)
        return MALFORMED;
    char name[MAX_NAME + 1];
    struct cursor name_bytes = take_part(c, name_size);
    TEXT_DECODE(name, ((struct raw_text){ name_bytes.data, (uint32_t)name_bytes.size, false }));
    cursor_take(c, 1);

    bool is_block = !text_equal(name, "Trace");
    size_t size = is_block ? cursor_u32(c) : TRACE_BYTES;
    if (size > MAX_BLOCK)
        return MALFORMED;
    cursor_take(c, is_block ? -(reader->offset + c->offset) % 4 : 0);
    struct cursor body = take_part(c, size);
    uint64_t end = cursor_uint(c, 1);
    if (c->overrun)
        return NEEDS_MORE;
    return end == END_OF_OBJECT && read_body(reader, name, &body) && !body.overrun ? READ_ONE : MALFORMED;
}

bool nettrace_feed(struct nettrace *reader, const void *data, size_t size, struct error *error)
{
    if (!reader->has_ended && size)
        buffer_append(&reader->unread, data, size);
    while (!reader->has_ended && reader->unread.block && reader->unread.size) {
        struct cursor c = cursor_over(buffer_data(&reader->unread), reader->unread.size);
        reader->has_ended = reader->offset && *c.data == END_OF_STREAM;
        if (reader->has_ended)
            break;
        enum progress progress = reader->offset ? read_object(reader, &c) : take_literal(&c, MAGIC, sizeof MAGIC - 1);
        if (progress != READ_ONE)
            return progress == NEEDS_MORE ||
                   fail(error, "at byte %" PRIu64 ", its stream is not the nettrace version 4 of a 64-bit runtime",
                        reader->offset);
        reader->offset += c.offset;
        buffer_consume(&reader->unread, c.offset);
    }
    return true;
}

void nettrace_clear(struct nettrace *reader)
{
    buffer_clear(&reader->unread);
    buffer_clear(&reader->addresses);
    id_map_clear(&reader->classes);
    id_map_clear(&reader->stacks);
    id_map_clear(&reader->sequences);
}
