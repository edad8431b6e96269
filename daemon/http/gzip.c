#include "http/gzip.h"

#include "common/base.h"

#include <zlib.h>

#define STEP (64 * KIB)
#define WINDOW (MAX_WBITS + 16)

struct gzip_writer {
    z_stream stream;
    struct buffer out;
};

struct gzip_reader {
    z_stream stream;
};

struct gzip_writer *gzip_writer_new(void)
{
    struct gzip_writer *writer = must_zalloc(sizeof *writer);
    int result = deflateInit2(&writer->stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW, MAX_MEM_LEVEL - 1, Z_DEFAULT_STRATEGY);
    return must(result == Z_OK ? writer : NULL); /* it fails only for lack of memory */
}

static void compress_input(struct gzip_writer *writer, int flush)
{
    do {
        buffer_map_if_large(&writer->out);
        writer->stream.next_out = buffer_room(&writer->out, STEP);
        writer->stream.avail_out = STEP;
        deflate(&writer->stream, flush);
        writer->out.size = writer->stream.total_out;
    } while (writer->stream.avail_out == 0);
}

void gzip_write(struct gzip_writer *writer, const void *text, size_t size)
{
    writer->stream.next_in = (uint8_t *)text;
    writer->stream.avail_in = (unsigned)size;
    compress_input(writer, Z_NO_FLUSH);
}

size_t gzip_written_bytes(const struct gzip_writer *writer)
{
    return writer->out.size;
}

size_t gzip_text_bytes(const struct gzip_writer *writer)
{
    return writer->stream.total_in;
}

struct buffer gzip_finish(struct gzip_writer *writer)
{
    compress_input(writer, Z_FINISH);
    struct buffer out = writer->out;
    buffer_shrink(&out);
    deflateEnd(&writer->stream);
    free(writer);
    return out;
}

struct gzip_reader *gzip_reader_new(const void *data, size_t size)
{
    struct gzip_reader *reader = must_zalloc(sizeof *reader);
    reader->stream = (z_stream){ .next_in = (uint8_t *)data, .avail_in = (unsigned)size };
    return must(inflateInit2(&reader->stream, WINDOW) == Z_OK ? reader : NULL);
}

size_t gzip_read(struct gzip_reader *reader, void *text, size_t room)
{
    reader->stream.next_out = text;
    reader->stream.avail_out = (unsigned)room;
    must(inflate(&reader->stream, Z_NO_FLUSH) == Z_MEM_ERROR ? NULL : reader);
    return room - reader->stream.avail_out;
}

void gzip_reader_free(struct gzip_reader *reader)
{
    inflateEnd(&reader->stream);
    free(reader);
}
