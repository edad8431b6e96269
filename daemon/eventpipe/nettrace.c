/* The two framings of a stream.
 *
 *     4 and 5  "Nettrace", u32 20, "!FastSerialization.1", objects, byte 1
 *     object   bytes 5 5 1, u32 version, u32 least reader version, u32 n, n bytes of name, byte 6, body, byte 6
 *     body     48 bytes for "Trace"; else u32 size, padding to a multiple of 4, and a block of that size
 *
 *     6        "Nettrace", u32 0, u32 major version, u32 minor version, blocks, of which the last is of kind 0
 *     block    u24 size, u8 kind, and that many bytes
 */
#include "eventpipe/nettrace.h"

#include "eventpipe/nettrace_blocks.h"

#include <assert.h>
#include <inttypes.h>

#define SERIALIZER "!FastSerialization.1"
#define OBJECT_START "\5\5\1"
#define FIRST_VERSION 4
#define LAST_VERSION_OF_OBJECTS 5
#define LAST_VERSION 6
#define TRACE_BYTES 48
#define MAX_NAME 32
#define MAX_OBJECT (4 * MIB)
#define LEAST_TOP_UP (4 * KIB)

enum { END_OF_STREAM = 1, END_OF_OBJECT = 6 };
enum progress { READ_ONE, STEPPED_OVER, NEEDS_MORE, MALFORMED, NOT_NETTRACE, UNKNOWN_VERSION }; /* failures last */

/* Bytes of the stream, from the start of an object or a block. */
struct window {
    struct cursor bytes;
    size_t needed; /* for the whole of it, if that is known */
};

static bool take_literal(struct cursor *c, const char *text)
{
    size_t size = MIN(strlen(text), cursor_left(c));
    bool matches = memcmp(c->data + c->offset, text, size) == 0;
    cursor_take(c, strlen(text));
    return matches;
}

/* For a block that reaches past the bytes at hand. */
static enum progress await_block(const struct nettrace *reader, unsigned kind)
{
    bool is_unwanted = (kind == BLOCK_EVENTS && !reader->on_event) || (kind == BLOCK_STACKS && reader->skips_stacks);
    return reader->can_seek && is_unwanted ? STEPPED_OVER : NEEDS_MORE;
}

static enum progress read_start(struct nettrace *reader, struct cursor *c)
{
    if (!take_literal(c, NETTRACE_MAGIC))
        return NOT_NETTRACE;
    uint32_t name_size = cursor_u32(c), version = FIRST_VERSION;
    if (name_size && (name_size != strlen(SERIALIZER) || !take_literal(c, SERIALIZER)))
        return NOT_NETTRACE;
    if (!name_size) {
        version = cursor_u32(c);
        cursor_u32(c); /* a new minor version breaks no reader */
    }
    if (c->overrun)
        return NEEDS_MORE;
    reader->header.version = version;
    return name_size || version == LAST_VERSION ? READ_ONE : UNKNOWN_VERSION;
}

static enum block_kind kind_named(struct cursor name)
{
    static const char *const names[] = { [BLOCK_TRACE] = "Trace",
                                         [BLOCK_EVENTS] = "EventBlock",
                                         [BLOCK_CLASSES] = "MetadataBlock",
                                         [BLOCK_SEQUENCE_POINT] = "SPBlock",
                                         [BLOCK_STACKS] = "StackBlock" };
    for (enum block_kind kind = BLOCK_TRACE; kind < COUNT_OF(names); kind++)
        if (name.size == strlen(names[kind]) && memcmp(name.data, names[kind], name.size) == 0)
            return kind;
    return BLOCK_UNKNOWN;
}

static enum progress read_object(struct nettrace *reader, struct window *window)
{
    struct cursor *c = &window->bytes;
    reader->has_ended = *c->data == END_OF_STREAM;
    if (reader->has_ended)
        return READ_ONE;
    if (!take_literal(c, OBJECT_START))
        return MALFORMED;
    cursor_u32(c);
    uint32_t least_version = cursor_u32(c), name_size = cursor_u32(c);
    if (name_size > MAX_NAME)
        return MALFORMED;
    enum block_kind kind = kind_named(cursor_part(c, name_size));
    cursor_take(c, 1);
    size_t size = kind == BLOCK_TRACE ? TRACE_BYTES : cursor_u32(c);
    cursor_take(c, kind == BLOCK_TRACE ? 0 : -(reader->offset + c->offset) % 4);
    if (c->overrun)
        return NEEDS_MORE;
    if (kind == BLOCK_TRACE && least_version > LAST_VERSION_OF_OBJECTS) {
        reader->header.version = least_version;
        return UNKNOWN_VERSION;
    }
    if (size > MAX_OBJECT || least_version > LAST_VERSION_OF_OBJECTS)
        return MALFORMED;

    window->needed = c->offset + size + 1;
    struct cursor body = cursor_part(c, size);
    uint64_t end = cursor_uint(c, 1);
    if (c->overrun)
        return await_block(reader, kind);
    return end == END_OF_OBJECT && nettrace_read_block(reader, kind, body) ? READ_ONE : MALFORMED;
}

static enum progress read_bare_block(struct nettrace *reader, struct window *window)
{
    struct cursor *c = &window->bytes;
    size_t size = cursor_uint(c, 3);
    unsigned kind = (unsigned)cursor_uint(c, 1);
    if (c->overrun)
        return NEEDS_MORE;
    window->needed = c->offset + size;
    struct cursor body = cursor_part(c, size);
    if (c->overrun)
        return await_block(reader, kind);
    reader->has_ended = kind == BLOCK_END;
    return nettrace_read_block(reader, kind, body) ? READ_ONE : MALFORMED;
}

static enum progress read_one(struct nettrace *reader, struct window *window)
{
    enum progress progress;
    if (!reader->header.version)
        progress = read_start(reader, &window->bytes);
    else if (reader->header.version < FIRST_VERSION_OF_BARE_BLOCKS)
        progress = read_object(reader, window);
    else
        progress = read_bare_block(reader, window);
    if (progress == READ_ONE || progress == STEPPED_OVER)
        reader->offset += window->needed ?: window->bytes.offset;
    return progress;
}

/* Takes little more of the new bytes than the broken-off block needs, so that those after it are read in place. */
static enum progress finish_unread(struct nettrace *reader, struct cursor *fresh)
{
    struct buffer *unread = &reader->unread;
    for (;;) {
        assert(buffer_data(unread));
        struct window window = { cursor_over(buffer_data(unread), unread->size), 0 };
        enum progress progress = read_one(reader, &window);
        if (progress == READ_ONE && !reader->has_ended)
            fresh->offset -= unread->size - window.bytes.offset;
        if (progress == READ_ONE || progress == STEPPED_OVER)
            buffer_consume(unread, unread->size);
        if (progress != NEEDS_MORE || !cursor_left(fresh))
            return progress;
        size_t size = MIN(cursor_left(fresh), window.needed ? window.needed - unread->size : LEAST_TOP_UP);
        buffer_append(unread, cursor_take(fresh, size), size);
    }
}

static bool explain(const struct nettrace *reader, enum progress progress, struct error *error)
{
    if (progress == NOT_NETTRACE)
        return fail(error, "it is not in the nettrace format");
    if (progress == UNKNOWN_VERSION)
        return fail(error, "it is of nettrace version %" PRIu32 ", and clrwatch reads versions %d to %d",
                    reader->header.version, FIRST_VERSION, LAST_VERSION);
    return fail(error, "the nettrace stream is damaged at byte %" PRIu64, reader->offset);
}

bool nettrace_feed(struct nettrace *reader, const void *data, size_t size, struct error *error)
{
    if (reader->has_ended || !size)
        return true;
    struct cursor fresh = cursor_over(data, size);
    enum progress progress = reader->unread.size ? finish_unread(reader, &fresh) : READ_ONE;
    while (progress == READ_ONE && !reader->has_ended && cursor_left(&fresh)) {
        struct window window = { cursor_over(fresh.data + fresh.offset, cursor_left(&fresh)), 0 };
        progress = read_one(reader, &window);
        if (progress == NEEDS_MORE)
            buffer_append(&reader->unread, window.bytes.data, window.bytes.size);
        fresh.offset += window.bytes.offset;
    }
    return progress < MALFORMED || explain(reader, progress, error);
}

void nettrace_seek(struct nettrace *reader, uint64_t offset)
{
    if (!offset)
        reader->header = (struct nettrace_header){ 0 };
    reader->offset = offset;
    reader->has_ended = false;
    buffer_consume(&reader->unread, reader->unread.size);
    buffer_consume(&reader->addresses, reader->addresses.size);
    id_map_clear(&reader->stacks);
}

void nettrace_clear(struct nettrace *reader)
{
    buffer_clear(&reader->unread);
    buffer_clear(&reader->addresses);
    free(reader->classes);
    free(reader->writers);
    id_map_clear(&reader->class_indexes);
    id_map_clear(&reader->writer_indexes);
    id_map_clear(&reader->threads);
    id_map_clear(&reader->label_versions);
    id_map_clear(&reader->stacks);
    reader->classes = NULL;
    reader->writers = NULL;
    reader->class_count = reader->writer_count = 0;
}
