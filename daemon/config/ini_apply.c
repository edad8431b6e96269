#include "config/ini.h"

#include "common/nearest.h"
#include "common/text.h"
#include "config/value.h"

#include <libgen.h>

static bool unknown_key(const struct ini *ini, const struct ini_entry *entry, const struct setting *table,
                        const char *section, struct error *error)
{
    struct nearest nearest = { .typed = entry->key };
    for (const struct setting *setting = table; setting->key; setting++)
        if (setting_is_in(setting, section))
            nearest_offer(&nearest, setting->key);
    for (const struct setting *setting = setting_table; setting->key; setting++)
        if (text_equal(setting->key, entry->key))
            return ini_fail(ini, entry->line, error,
                            "unknown key \"%s\" in this section; it belongs under [%s], and the nearest here is \"%s\"",
                            entry->key, setting->section, nearest.best);
    return ini_fail(ini, entry->line, error, "unknown key \"%s\"; the nearest is \"%s\"", entry->key, nearest.best);
}

static const struct ini_entry *earlier_twin(const struct ini_section *section, const struct ini_entry *entry)
{
    for (const struct ini_entry *earlier = section->entries; earlier < entry; earlier++)
        if (text_equal(earlier->key, entry->key))
            return earlier;
    return NULL;
}

/* A relative path starts at the file that holds it, so that it means the same whoever reads the file. */
static char *full_value(const struct ini *ini, const struct setting *setting, const char *value)
{
    if (setting->type != &type_path || *value == '/' || *value == '~')
        return must_strdup(value);
    AUTO_FREE char *path = must_strdup(ini->path);
    return must_format("%s/%s", dirname(path), value);
}

static bool apply_entry(const struct ini *ini, const struct ini_section *section, const struct ini_entry *entry,
                        const struct setting *setting, void *owner, struct error *error)
{
    const struct ini_entry *twin = earlier_twin(section, entry);
    if (twin && !setting->type->is_list && !text_equal(twin->value, entry->value))
        return ini_fail(ini, entry->line, error, "%s is already set, on line %u", entry->key, twin->line);
    if (!*entry->value) /* left blank, as in a template */
        return true;

    if (setting->type == &type_path && strchr(entry->value, '$'))
        return ini_fail(ini, entry->line, error, "%s = \"%.80s\": variables are not expanded; write the path in full",
                        entry->key, entry->value);

    struct error cause;
    AUTO_FREE char *value = full_value(ini, setting, entry->value);
    if (setting_parse(setting, owner, value, twin && setting->type->is_list, &cause))
        return true;
    if (setting->type->is_secret)
        return ini_fail(ini, entry->line, error, "%s: %s", entry->key, cause.text);
    return ini_fail(ini, entry->line, error, "%s = \"%.80s\": %s", entry->key, entry->value, cause.text);
}

bool ini_apply(const struct ini *ini, const struct ini_section *section, const struct setting *table,
               const char *table_section, void *owner, struct error *error)
{
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct ini_entry *entry = &section->entries[i];
        const struct setting *setting = table;
        while (setting->key && !(text_equal(setting->key, entry->key) && setting_is_in(setting, table_section)))
            setting++;
        if (!setting->key)
            return unknown_key(ini, entry, table, table_section, error);
        if (!apply_entry(ini, section, entry, setting, owner, error))
            return false;
    }
    return true;
}

static bool add_webhook(const struct ini *ini, const struct ini_section *section, struct settings *settings,
                        struct error *error)
{
    if (settings->webhook_count == MAX_WEBHOOKS)
        return ini_fail(ini, section->line, error, "more than %d webhooks", MAX_WEBHOOKS);
    struct target_settings *webhook = &settings->webhooks[settings->webhook_count];
    AUTO_FREE char *name = must_strdup(section->argument);
    ini_unquote(name);
    TEXT_DECODE(webhook->name, raw_text_of(*name ? name : "webhook"));
    settings_apply_defaults(target_setting_table, webhook);
    if (!ini_apply(ini, section, target_setting_table, "webhook", webhook, error))
        return false;
    bool has_url = *webhook->urls, has_url_file = *webhook->url_file;
    if (section->entry_count && has_url == has_url_file)
        return ini_fail(ini, section->line, error, "a webhook needs either url or url_file");
    for (size_t i = 0; i < settings->webhook_count; i++)
        if (text_equal(settings->webhooks[i].name, webhook->name))
            return ini_fail(ini, section->line, error, "there is already a webhook named %s", webhook->name);
    if (section->entry_count) /* an empty section, as in the shipped file, is no webhook */
        settings->webhook_count++;
    return true;
}

static bool set_alertmanager(const struct ini *ini, const struct ini_section *section, struct target_settings *target,
                             struct error *error)
{
    if (!ini_apply(ini, section, target_setting_table, "alertmanager", target, error))
        return false;
    bool is_meant =
        *target->headers || *target->header_file || *target->token_file || *target->ca_file || *target->severities;
    return *target->urls || !is_meant || ini_fail(ini, section->line, error, "[alertmanager] needs a url");
}

static bool apply_section(const struct ini *ini, const struct ini_section *section, struct settings *settings,
                          struct error *error)
{
    struct nearest nearest = { .typed = section->kind };
    nearest_offer(&nearest, "rule");
    nearest_offer(&nearest, "webhook");
    nearest_offer(&nearest, "alertmanager");
    for (const struct setting *setting = setting_table; setting->key; setting++)
        nearest_offer(&nearest, setting->section);
    if (nearest.distance)
        return ini_fail(ini, section->line, error, "unknown section [%s]; the nearest is [%s]", section->kind,
                        nearest.best);

    if (text_equal(section->kind, "rule"))
        return true;
    if (text_equal(section->kind, "webhook"))
        return add_webhook(ini, section, settings, error);
    if (*section->argument)
        return ini_fail(ini, section->line, error, "the section [%s] takes no name", section->kind);
    if (text_equal(section->kind, "alertmanager"))
        return set_alertmanager(ini, section, &settings->alertmanager, error);
    return ini_apply(ini, section, setting_table, section->kind, settings, error);
}

bool ini_apply_settings(const struct ini *ini, struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < ini->section_count; i++)
        if (!apply_section(ini, &ini->sections[i], settings, error))
            return false;
    return true;
}
