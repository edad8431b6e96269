/* A configuration file, split into entries and applied to the settings.
 *
 * Input: the file.
 * Needs: config
 */
#include "harness.h"

#include "common/text.h"
#include "config/ini.h"

#include <unistr.h>

#define PATH "fuzz.conf"

static void check_entries(const struct ini_section *section)
{
    unsigned line = section->line;
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct ini_entry *entry = &section->entries[i];
        assert(entry->line > line);
        line = entry->line;
        assert(!u8_check((const uint8_t *)entry->value, strlen(entry->value)));
        assert(!strpbrk(entry->key, "\r\n=") && !strpbrk(entry->value, "\r\n"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ini ini;
    struct error error = { "" };
    AUTO_FREE struct settings *settings = must_zalloc(sizeof *settings);
    settings_init(settings);

    bool is_read = ini_read_text(&ini, PATH, (const char *)data, size, &error);
    for (size_t i = 0; i < ini.section_count; i++)
        check_entries(&ini.sections[i]);
    if (!is_read || !ini_apply_settings(&ini, settings, &error))
        assert(text_starts_with(error.text, PATH));
    ini_clear(&ini);
    return 0;
}
