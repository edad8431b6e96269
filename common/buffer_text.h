/* Building text in a buffer.
 *
 * The buffer stays the caller's, and is used by one thread at a time. Taking the text hands it to the caller to free,
 * and leaves the buffer empty for the next one.
 */
#pragma once

#include "common/base.h"
#include "common/buffer.h"

void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Leaves the buffer empty. The caller frees the text. Nothing may have been consumed. */
char *buffer_take_text(struct buffer *buffer);
