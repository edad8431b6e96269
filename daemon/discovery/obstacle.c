#include "discovery/obstacle.h"

#include <stdarg.h>

const char *const obstacle_names[OBSTACLE_KIND_COUNT] = {
#define X(constant, name) [OBSTACLE_##constant] = (name),
    OBSTACLES(X)
#undef X
};

struct obstacle obstacle_new(enum obstacle_kind kind, const char *remedy, const char *format, ...)
{
    va_list arguments;
    char *message;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    return (struct obstacle){ kind, must(length < 0 ? NULL : message), must_strdup(remedy) };
}

void obstacle_clear(struct obstacle *obstacle)
{
    free(obstacle->message);
    free(obstacle->remedy);
    *obstacle = (struct obstacle){ 0 };
}
