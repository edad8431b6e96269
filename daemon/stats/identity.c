#include "stats/identity.h"

#include "common/base.h"
#include "common/hash.h"

#include <inttypes.h>
#include <limits.h>

#define CORE_LIBRARY "System.Private.CoreLib"
#define FRAMEWORK_FOLDER "/Microsoft.NETCore.App/"

void identity_set_id(struct identity *identity, const char *boot_id)
{
    char key[512];
    FORMAT(key, "%s/%s/%" PRIu64 "/%" PRIu32 "/%" PRIu64, boot_id, identity->host, identity->pid_ns, identity->pid,
           identity->first_seen_ns);
    FORMAT(identity->id, "%016" PRIx64, (uint64_t)XXH3_64bits(key, strlen(key)));
}

static void offer_name(struct identity *identity, const char *name, size_t length)
{
    if (!text_starts_with(name, CORE_LIBRARY))
        TEXT_DECODE(identity->name, ((struct raw_text){ .data = (const uint8_t *)name, .size = (uint32_t)length }));
}

static void offer_file(struct identity *identity, const char *path)
{
    const char *name = basename(path);
    offer_name(identity, name, strlen(name) - (text_ends_with(name, ".dll") || text_ends_with(name, ".exe") ? 4 : 0));
}

void identity_name_from_assembly(struct identity *identity, struct raw_text full_name)
{
    char text[512];
    if (*identity->name || !identity->seen_from_start)
        return;
    TEXT_DECODE(text, full_name);
    offer_name(identity, text, strcspn(text, ","));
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
    if (!text_equal(basename(arguments), "dotnet")) {
        offer_file(identity, arguments);
        return;
    }
    for (const char *argument = arguments; argument < arguments + size; argument += strlen(argument) + 1)
        if (text_ends_with(argument, ".dll") || text_ends_with(argument, ".exe")) {
            offer_file(identity, argument);
            return;
        }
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
