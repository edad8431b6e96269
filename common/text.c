#include "common/text.h"

#include "common/base.h"

#include <errno.h>
#include <unictype.h>
#include <unistr.h>

const char *text_file_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

static ucs4_t take_character(struct raw_text *raw)
{
    ucs4_t character;
    uint32_t used;
    if (raw->is_utf16) {
        uint16_t units[2] = { 0xFFFD }; /* stays if only half a unit is left */
        memcpy(units, raw->data, MIN(raw->size & ~1U, sizeof units));
        used = MIN(2 * (uint32_t)u16_mbtouc(&character, units, 2), raw->size);
    } else {
        used = (uint32_t)u8_mbtouc(&character, raw->data, raw->size);
    }
    raw->data += used;
    raw->size -= used;
    return character;
}

size_t text_decode(struct raw_text raw, char *out, size_t out_size)
{
    size_t length = 0;
    for (uint32_t step = raw.is_utf16 ? 2 : 1; raw.size >= step && length + 1 < out_size; raw.size -= step) {
        if (*raw.data > 0x7f || (raw.is_utf16 && raw.data[1])) /* nearly all names are ASCII to their end */
            break;
        out[length++] = (char)*raw.data;
        raw.data += step;
    }
    while (raw.size) {
        int added = u8_uctomb((uint8_t *)out + length, take_character(&raw), (ptrdiff_t)(out_size - 1 - length));
        if (added < 0)
            break;
        length += (size_t)added;
    }
    out[length] = '\0';
    return length;
}

char *text_printable(const char *text)
{
    struct raw_text raw = raw_text_of(text);
    char *out = must_zalloc(6 * (size_t)raw.size + 1), *end = out;
    while (raw.size) {
        ucs4_t character = take_character(&raw);
        if (uc_is_cntrl(character) || uc_is_property_bidi_control(character))
            end += snprintf(end, 7, "\\u%04x", character & 0xffff);
        else
            end += u8_uctomb((uint8_t *)end, character, 4);
    }
    return out;
}

char *text_shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
    if (*text && !text[strspn(text, plain)])
        return must_strdup(text);
    char *out = must_zalloc(4 * strlen(text) + 3), *end = out;
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    *end = '\'';
    return out;
}

static struct number_text with_digits(double value, int significant)
{
    struct number_text out;
    FORMAT(out.text, "%.*e", significant - 1, value);
    const char *exponent = strchr(out.text, 'e');
    long decimals = exponent ? significant - 1 - strtol(exponent + 1, NULL, 10) : 0;
    FORMAT(out.text, "%.*f", (int)MIN(MAX(decimals, 0), 15), value);
    while (strchr(out.text, '.') && (text_ends_with(out.text, "0") || text_ends_with(out.text, ".")))
        out.text[strlen(out.text) - 1] = '\0';
    return out;
}

struct number_text number_format(double value)
{
    return with_digits(value, 6);
}

struct number_text size_format(double bytes)
{
    static const char *const units[] = { "bytes", "KiB", "MiB", "GiB" };
    size_t power = 0;
    for (; bytes >= 1024 && power + 1 < COUNT_OF(units); power++)
        bytes /= 1024;
    struct number_text out;
    FORMAT(out.text, "%s %s", with_digits(bytes, 4).text, units[power]);
    return out;
}

bool text_to_number(const char *text, uint64_t *ret)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *ret = strtoull(text, NULL, 10);
    return errno == 0;
}

bool text_to_bool(const char *text, bool *ret)
{
    static const struct {
        const char *yes, *no;
    } pairs[] = { { "yes", "no" }, { "true", "false" }, { "on", "off" }, { "1", "0" } };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strcasecmp(text, pairs[i].yes) == 0 || strcasecmp(text, pairs[i].no) == 0) {
            *ret = strcasecmp(text, pairs[i].yes) == 0;
            return true;
        }
    return false;
}
