#include "common/secret.h"

#include "common/text.h"

#include <ctype.h>

#define MAX_SECRET 8192
#define UTF16_BOM "\xFF\xFE"

/* Windows PowerShell saves text as UTF-16. Returns the new size. */
static size_t convert_if_utf16(char *text, size_t size, size_t capacity)
{
    if (size < 2 || memcmp(text, UTF16_BOM, 2) != 0)
        return size;
    AUTO_FREE uint8_t *units = memcpy(must_zalloc(size), text, size);
    return text_decode((struct raw_text){ units, (uint32_t)size, true }, text, capacity);
}

char *secret_read(const char *path, struct error *error)
{
    char text[2 * MAX_SECRET];
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_SECRET + 1, file) : 0;
    if (!file || ferror(file)) {
        fail(error, "cannot read %s: %m", path);
        return NULL;
    }
    bool is_good = size <= MAX_SECRET;
    size = convert_if_utf16(text, size, sizeof text);
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    text[size] = '\0';
    const char *start = text + (text_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
    start += strspn(start, " \t\r\n");
    for (const char *c = start; c < text + size; c++)
        is_good &= !iscntrl((unsigned char)*c);
    if (is_good && *start)
        return must_strdup(start);
    fail(error, "%s must hold one line of plain text, of at most %d bytes", path, MAX_SECRET);
    return NULL;
}

bool secret_equal(const char *secret, const char *offered)
{
    size_t length = strlen(secret);
    volatile size_t difference = length ^ strlen(offered);
    for (size_t i = 0; offered[i]; i++)
        difference |= (unsigned char)(offered[i] ^ secret[i % length]);
    return !difference;
}
