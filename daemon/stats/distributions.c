#include "stats/distributions.h"

#include "common/shared.h"

const struct histogram *distributions_pauses(const struct distributions *distributions, size_t generation)
{
    static const struct histogram empty;
    return distributions->pauses[generation] ?: &empty;
}

struct histogram *distributions_open_pauses(struct distributions *distributions, size_t generation)
{
    const struct histogram *old = distributions->pauses[generation];
    if (old && shared_is_private(old))
        return (struct histogram *)old;
    struct histogram *own = shared_new(sizeof *own, NULL);
    *own = *distributions_pauses(distributions, generation);
    distributions->pauses[generation] = own;
    shared_unref(old);
    return own;
}

struct distributions distributions_share(const struct distributions *distributions)
{
    for (size_t i = 0; i < PAUSE_GENERATIONS; i++)
        shared_ref(distributions->pauses[i]);
    return *distributions;
}

void distributions_clear(struct distributions *distributions)
{
    for (size_t i = 0; i < PAUSE_GENERATIONS; i++) {
        shared_unref(distributions->pauses[i]);
        distributions->pauses[i] = NULL;
    }
}
