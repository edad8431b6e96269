#include "capture/source/bundle.h"

#include "common/cursor.h"

#include <string.h>

#define MAX_MANIFEST_BYTES (256 * KIB) /* it ends the file */
#define LONGEST_NAME 127               /* whose length takes one byte */

/* An entry has its offset, size and compressed size, a byte for its type, one for its name's length, and the name. */
#define BYTES_BEFORE_NAME (3 * 8 + 2)

bool bundle_read(const struct process_files *files, const char *name, size_t max_bytes, struct buffer *out)
{
    size_t length = strlen(name);
    CLEANUP(buffer_clear) struct buffer tail = { 0 };
    if (length > LONGEST_NAME ||
        process_files_read_program(files, -(int64_t)MAX_MANIFEST_BYTES, MAX_MANIFEST_BYTES, &tail) < 0)
        return false;
    const uint8_t *bytes = buffer_data(&tail);
    for (size_t at = minus_or_zero(tail.size, length); at >= BYTES_BEFORE_NAME; at--) {
        if (bytes[at - 1] != length || memcmp(bytes + at, name, length) != 0)
            continue;
        struct cursor entry = cursor_over(bytes + at - BYTES_BEFORE_NAME, BYTES_BEFORE_NAME);
        uint64_t offset = cursor_u64(&entry), size = cursor_u64(&entry), compressed_size = cursor_u64(&entry);
        return offset <= INT64_MAX && size <= max_bytes && !compressed_size &&
               process_files_read_program(files, (int64_t)offset, size, out) == 0;
    }
    return false;
}
