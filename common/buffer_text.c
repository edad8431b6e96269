#include "common/buffer_text.h"

#include <stdarg.h>
#include <string.h>

#define USUAL_LINE 256

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = USUAL_LINE;;) {
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf((char *)buffer_room(buffer, room), room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->size += length;
            return;
        }
        room = length + 1;
    }
}

char *buffer_take_text(struct buffer *buffer)
{
    buffer_append(buffer, "", 1);
    char *text = (char *)buffer->block;
    *buffer = (struct buffer){ 0 };
    return text;
}
