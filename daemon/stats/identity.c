#include "stats/identity.h"

#include "clr/assembly_name.h"
#include "common/base.h"
#include "common/hash.h"

#include <inttypes.h>
#include <limits.h>

#define FRAMEWORK_FOLDER "/Microsoft.NETCore.App/"

#define SHORT_CONTAINER_ID 12

static void set_id(struct identity *identity, const char *boot_id, const char *clock, uint64_t start)
{
    char key[512];
    FORMAT(key, "%s/%s/%" PRIu64 "/%" PRIu32 "/%s%" PRIu64, boot_id, identity->host, identity->pid_ns, identity->pid,
           clock, start);
    FORMAT(identity->id, "%016" PRIx64, (uint64_t)XXH3_64bits(key, strlen(key)));
}

void identity_set_id_by_first_event(struct identity *identity, const char *boot_id)
{
    set_id(identity, boot_id, "", identity->first_seen_ns);
}

void identity_set_id(struct identity *identity, const char *boot_id)
{
    if (identity->start_ticks)
        set_id(identity, boot_id, "ticks ", identity->start_ticks);
    else
        identity_set_id_by_first_event(identity, boot_id);
}

const char *identity_service(const struct identity *identity)
{
    return *identity->given_service ? identity->given_service : identity->name;
}

struct instance_name identity_instance(const struct identity *identity)
{
    struct instance_name name;
    if (!*identity->pod && *identity->container)
        FORMAT(name.text, "%.*s", SHORT_CONTAINER_ID, identity->container);
    else
        FORMAT(name.text, "%s", *identity->pod ? identity->pod : identity->unit);
    return name;
}

struct clr_origin clr_origin_of(const struct origin *origin)
{
    return (struct clr_origin){ raw_text_of(origin->application), raw_text_of(origin->service),
                                raw_text_of(origin->version),     raw_text_of(origin->unit),
                                raw_text_of(origin->container),   raw_text_of(origin->pod) };
}

#define FILL_IN(array, raw) ((void)(*(array) || TEXT_DECODE(array, raw)))

void identity_take_origin(struct identity *identity, const struct clr_origin *origin, bool takes_application)
{
    if (takes_application)
        FILL_IN(identity->name, origin->application);
    FILL_IN(identity->given_service, origin->service);
    FILL_IN(identity->version, origin->version);
    FILL_IN(identity->unit, origin->unit);
    FILL_IN(identity->container, origin->container);
    FILL_IN(identity->pod, origin->pod);
}

static void offer_name(struct identity *identity, const char *name, size_t length)
{
    if (!text_starts_with(name, CORE_LIBRARY))
        TEXT_DECODE(identity->name, ((struct raw_text){ .data = (const uint8_t *)name, .size = (uint32_t)length }));
}

static void offer_file(struct identity *identity, const char *path)
{
    const char *name = text_file_name(path);
    offer_name(identity, name, strlen(name) - (text_ends_with(name, ".dll") || text_ends_with(name, ".exe") ? 4 : 0));
}

void identity_name_from_assembly(struct identity *identity, struct raw_text full_name)
{
    char text[512];
    bool needs_version = !*identity->version && !origin_is_script_host(identity->name);
    if (!identity->seen_from_start || (*identity->name && !needs_version))
        return;
    TEXT_DECODE(text, full_name);
    struct assembly_name name = assembly_name_parse(text);
    if (!*identity->name)
        offer_name(identity, name.simple, strlen(name.simple));
    if (!*identity->version && *identity->name && strcasecmp(name.simple, identity->name) == 0 &&
        !origin_is_script_host(identity->name))
        TEXT_DECODE(identity->version, raw_text_of(name.version));
}

void identity_name_from_module(struct identity *identity, struct raw_text path)
{
    char text[PATH_MAX];
    if (*identity->name || !identity->seen_from_start)
        return;
    TEXT_DECODE(text, path);
    offer_file(identity, text);
}

void identity_name_from_command(struct identity *identity, const char *arguments, size_t size)
{
    struct origin origin = { 0 };
    origin_take_command(&origin, arguments, size);
    TEXT_DECODE(identity->name, raw_text_of(origin.application));
}

bool identity_version_from_path(struct identity *identity, const char *library_path)
{
    const char *version = strstr(library_path, FRAMEWORK_FOLDER);
    if (!version)
        return false;
    version += strlen(FRAMEWORK_FOLDER);
    TEXT_DECODE(identity->runtime_version,
                ((struct raw_text){ .data = (const uint8_t *)version, .size = (uint32_t)strcspn(version, "/") }));
    return true;
}

uint64_t identity_age_ns(const struct identity *identity, uint64_t now_ns)
{
    return identity->started_ns ? minus_or_zero(now_ns, identity->started_ns) : UINT64_MAX;
}

unsigned identity_runtime_major(const struct identity *identity)
{
    return (unsigned)strtoul(identity->runtime_version, NULL, 10);
}
