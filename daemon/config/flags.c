#include "config/flags.h"

#include "config/value.h"

bool flags_apply_one(const struct flags *flags, size_t index, struct settings *settings, struct error *error)
{
    const struct given_flag *flag = &flags->items[index];
    bool adds = false;
    for (size_t i = 0; i < index; i++)
        adds |= flags->items[i].setting == flag->setting && flag->setting->type->is_list;
    return setting_parse(flag->setting, settings, flag->text, adds, error);
}

void flags_apply(const struct flags *flags, struct settings *settings)
{
    for (size_t i = 0; i < flags->count; i++)
        flags_apply_one(flags, i, settings, &(struct error){ "" });
}
