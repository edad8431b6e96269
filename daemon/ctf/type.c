#include "ctf/type.h"

#include "common/text.h"

enum ctf_role ctf_role_of(const struct ctf_role_word *list, const char *word)
{
    for (; list->word; list++)
        if (text_equal(list->word, word))
            return list->role;
    return ROLE_NONE;
}

enum ctf_role ctf_role_of_context(const char *name)
{
    static const struct ctf_role_word contexts[] = {
        { "cpu_id", ROLE_CPU }, { "vpid", ROLE_PID }, { "vtid", ROLE_TID }, { "pid_ns", ROLE_PID_NS }, { 0 }
    };
    return ctf_role_of(contexts, name);
}
