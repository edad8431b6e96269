#include "common/base.h"

#include <stdarg.h>
#include <string.h>

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

void format_into(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out, size, format, arguments);
    va_end(arguments);
}

void *must(void *allocated)
{
    if (!allocated) {
        fputs("clrwatch: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *must_zalloc(size_t size)
{
    return must(calloc(1, size ? size : 1));
}

char *must_strdup(const char *text)
{
    return must(strdup(text));
}

char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}

void *grow_array(void *array, size_t count, size_t element_size)
{
    if (array && (count & (count - 1)))
        return array;
    return must(reallocarray(array, count ? 2 * count : 1, element_size));
}
