#include "cli/doctor/facts.h"

const char *text_at(const json_t *object, const char *path)
{
    return json_string_value(json_get_path(object, path)) ?: "";
}

bool has_private_session_daemon(const struct facts *facts)
{
    return text_equal(text_at(facts->status, "control.visibility.scope"), "own_user");
}
