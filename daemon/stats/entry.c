#include "stats/entry.h"

#include "common/base.h"

_Static_assert(sizeof(struct entry) + (size_t)DECISION_TEXTS * (2 + ENTRY_MAX_TEXT) <= JOURNAL_MAX_RECORD,
               "the largest entry must fit");

struct raw_text entry_text(const struct entry *entry, size_t index)
{
    const uint8_t *at = (const uint8_t *)entry_body(entry) + entry_body_size(entry->kind);
    for (;; index--) {
        uint16_t prefix;
        memcpy(&prefix, at, sizeof prefix);
        struct raw_text text = { at + sizeof prefix, prefix & ~ENTRY_UTF16, prefix & ENTRY_UTF16 };
        if (!index)
            return text;
        at = text.data + text.size;
    }
}

char *text_decoded(struct raw_text raw, size_t max_bytes)
{
    char text[3 * ENTRY_MAX_TEXT + 1];
    text_decode(raw, text, MIN(max_bytes, sizeof text - 1) + 1);
    return must_strdup(text);
}

char *entry_decoded(const struct entry *entry, size_t index)
{
    return text_decoded(entry_text(entry, index), SIZE_MAX);
}

char *method_full_name(const struct clr_method_name *name)
{
    AUTO_FREE char *space = text_decoded(name->space, SIZE_MAX);
    AUTO_FREE char *own = text_decoded(name->name, SIZE_MAX);
    AUTO_FREE char *signature = text_decoded(name->signature, SIZE_MAX);
    return must_format("%s%s%s%s", space, *space ? "." : "", own, strchrnul(signature, '('));
}

char *entry_method_name(const struct entry *entry, size_t first, bool has_signature)
{
    return method_full_name(
        &(struct clr_method_name){ entry_text(entry, first), entry_text(entry, first + 1),
                                   has_signature ? entry_text(entry, first + 2) : (struct raw_text){ 0 } });
}
