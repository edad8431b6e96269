#include "validate.h"

#include <string.h>

#include "debug.h"
#include "image.h"

/* Other ABI 0 programs may inline the RCU calls that the bridge relies on intercepting, so they are left alone. */
#define DOTNET_PREFIX "DotNETRuntime"

static bool holds(const struct image *image, const void *pointer, size_t size)
{
    return size == 0 || image_room(image, pointer, PF_R) >= size;
}

static bool holds_string(const struct image *image, const char *string)
{
    size_t room = image_room(image, string, PF_R);
    return room > 0 && strnlen(string, room) < room;
}

static bool is_dotnet_name(const struct image *image, const char *name)
{
    return holds_string(image, name) && strncmp(name, DOTNET_PREFIX, strlen(DOTNET_PREFIX)) == 0;
}

static bool log_level_is_sound(const struct image *image, const int **level)
{
    return !level || (holds(image, level, sizeof *level) && holds(image, *level, sizeof **level));
}

static bool event_is_sound(const struct image *image, const struct abi0_event *event, const char *provider_name)
{
    if (!holds(image, event, sizeof *event) || !holds_string(image, event->name) ||
        !holds_string(image, event->signature) || image_room(image, (const void *)event->probe, PF_X) == 0 ||
        !log_level_is_sound(image, event->log_level) ||
        !holds(image, event->fields, event->field_count * sizeof *event->fields))
        return false;

    for (uint32_t i = 0; i < event->field_count; i++)
        if (!holds_string(image, event->fields[i].name))
            return false;

    size_t length = strlen(provider_name);
    return strncmp(event->name, provider_name, length) == 0 && event->name[length] == ':';
}

bool validate_provider(const struct abi0_provider *provider)
{
    struct image image = image_around(provider);
    if (!holds(&image, provider, sizeof *provider) || !is_dotnet_name(&image, provider->name)) {
        debug("ignoring a provider that is not .NET's");
        return false;
    }
    if (provider->major != ABI0_PROVIDER_MAJOR) {
        debug("ignoring provider %s: unknown version %u", provider->name, provider->major);
        return false;
    }

    bool sound = holds(&image, provider->events, provider->event_count * sizeof *provider->events);
    for (uint32_t i = 0; sound && i < provider->event_count; i++)
        sound = event_is_sound(&image, provider->events[i], provider->name);
    if (!sound)
        debug("ignoring provider %s: unknown descriptor layout", provider->name);
    return sound;
}

/* Returns the lowest site, or NULL unless all lie on the slots of one array of `count` sites. */
static struct abi0_site *find_site_array(const struct image *image, struct abi0_site *const *sites, size_t count)
{
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)sites[i] < lowest)
            lowest = (uintptr_t)sites[i];

    size_t array_size = count * sizeof(struct abi0_site);
    for (size_t i = 0; i < count; i++) {
        size_t offset = (uintptr_t)sites[i] - lowest;
        if (offset >= array_size || offset % sizeof(struct abi0_site) != 0)
            return NULL;
    }
    struct abi0_site *array = (struct abi0_site *)lowest;
    return image_room(image, array, PF_W) >= array_size ? array : NULL;
}

static bool site_is_untouched(const struct abi0_site *site)
{
    return site->state == 0 && !site->hooks && site->spare[0] == 0 && site->spare[1] == 0;
}

bool validate_site_array(const struct abi0_site *array, int count)
{
    struct image image = image_around(array);
    if (count <= 0 || image_room(&image, array, PF_W) < (size_t)count * sizeof *array)
        return false;

    for (const struct abi0_site *site = array; site < array + count; site++) {
        if (!is_dotnet_name(&image, site->name)) {
            debug("ignoring %d sites: not all are .NET's", count);
            return false;
        }
        if (!strchr(site->name, ':') || !holds_string(&image, site->signature) || !site_is_untouched(site)) {
            debug("ignoring %d sites: unknown layout of %s", count, site->name);
            return false;
        }
    }
    return true;
}

struct abi0_site *validate_sites(struct abi0_site *const *sites, int count)
{
    /* A library that only holds probes registers an empty list. */
    if (count <= 0)
        return NULL;

    struct image image = image_around(sites);
    struct abi0_site *array = NULL;
    if (holds(&image, sites, (size_t)count * sizeof *sites))
        array = find_site_array(&image, sites, (size_t)count);
    if (!array) {
        debug("ignoring %d sites: unknown spacing", count);
        return NULL;
    }

    return validate_site_array(array, count) ? array : NULL;
}
