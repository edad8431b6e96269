/* Makes and reads gzip piece by piece, so that a long text never has to be in memory as a whole. Each object belongs to
 * one thread. */
#pragma once

#include "common/buffer.h"

struct gzip_writer;

struct gzip_writer *gzip_writer_new(void);
void gzip_write(struct gzip_writer *writer, const void *text, size_t size);
size_t gzip_written_bytes(const struct gzip_writer *writer); /* compressed, so far */
size_t gzip_text_bytes(const struct gzip_writer *writer);

/* Frees the writer. The buffer is the caller's. */
struct buffer gzip_finish(struct gzip_writer *writer);

struct gzip_reader;

/* It borrows the data, which a writer has made. */
struct gzip_reader *gzip_reader_new(const void *data, size_t size);
size_t gzip_read(struct gzip_reader *reader, void *text, size_t room); /* 0 at the end */
void gzip_reader_free(struct gzip_reader *reader);
