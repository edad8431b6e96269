#include "clr/cause.h"

#include "common/base.h"

#define LONG_HEX 8 /* as in a hash code; shorter runs of a to f are words */
#define GUID_DIGITS 32
#define GUID_FIRST_GROUP 8

struct literal {
    const uint16_t *units;
    uint32_t length;
};
#define LITERAL(text)                                                                                                  \
    {                                                                                                                  \
        u##text, COUNT_OF(u##text) - 1                                                                                 \
    }

/* The first match wins. `#` is a folded number. */
static const struct {
    struct literal prefix, suffix;
    enum cause cause;
    struct literal family;
} patterns[] = {
    { LITERAL("lambda_method"), LITERAL(""), CAUSE_EXPRESSION, LITERAL("lambda_method#") },
    { LITERAL("CallSite.Target"), LITERAL(""), CAUSE_CALL_SITE, LITERAL("CallSite.Target") },
    { LITERAL("Regex#_"), LITERAL(""), CAUSE_REGEX, LITERAL("Regex#_*") },
    { LITERAL("Go#"), LITERAL("Go#"), CAUSE_REGEX, LITERAL("Regex#_*") }, /* these three are .NET Core 3.1's */
    { LITERAL("FindFirstChar#"), LITERAL(""), CAUSE_REGEX, LITERAL("Regex#_*") },
    { LITERAL("InitTrackCount#"), LITERAL(""), CAUSE_REGEX, LITERAL("Regex#_*") },
    { LITERAL("InvokeStub_"), LITERAL(""), CAUSE_REFLECTION_INVOKE, LITERAL("InvokeStub_*") },
    { LITERAL("ResolveService"), LITERAL(""), CAUSE_DEPENDENCY_INJECTION, LITERAL("ResolveService") },
    { LITERAL("Deserialize#"), LITERAL("Deserialize#"), CAUSE_DAPPER, LITERAL("Deserialize#") },
    { LITERAL("ParamInfo#"), LITERAL("ParamInfo#"), CAUSE_DAPPER, LITERAL("ParamInfo#") },
    { LITERAL("<ScriptBlock>"), LITERAL(""), CAUSE_SCRIPT, LITERAL("<ScriptBlock>") }, /* PowerShell's */
    { LITERAL(""), LITERAL("Getter"), CAUSE_SERIALIZER_ACCESSOR, LITERAL("*Getter") },
    { LITERAL(""), LITERAL("Setter"), CAUSE_SERIALIZER_ACCESSOR, LITERAL("*Setter") },
};

static const struct {
    struct literal prefix;
    enum cause cause;
} module_patterns[] = {
    { LITERAL("Microsoft.GeneratedCode"), CAUSE_XML_SERIALIZER },
    { LITERAL("System.Xml.Xsl.CompiledQuery"), CAUSE_XSLT },
    { LITERAL("DynamicProxyGenAssembly"), CAUSE_PROXY },
    { LITERAL("\u211b*"), CAUSE_SCRIPT }, /* Roslyn's */
};

static const struct {
    const char *name, *advice;
} causes[CAUSE_COUNT] = {
#define X(name, spelling, advice) { spelling, advice },
    CAUSES(X)
#undef X
};

const char *cause_name(enum cause cause)
{
    return causes[cause].name;
}

const char *cause_advice(enum cause cause)
{
    return causes[cause].advice;
}

bool cause_is_assembly(enum cause cause)
{
    return cause == CAUSE_XML_SERIALIZER || cause == CAUSE_GENERATED_ASSEMBLY || cause == CAUSE_PROXY ||
           cause == CAUSE_SCRIPT;
}

static bool starts_with(struct raw_text text, struct literal prefix)
{
    return text.size >= 2 * prefix.length && memcmp(text.data, prefix.units, 2 * (size_t)prefix.length) == 0;
}

static bool ends_with(struct raw_text text, struct literal suffix)
{
    size_t size = 2 * (size_t)suffix.length;
    return text.size >= size && memcmp(text.data + text.size - size, suffix.units, size) == 0;
}

enum jit_class jit_class_of(const struct clr_method *method, bool module_is_generated)
{
    if (starts_with(method->name.name, (struct literal)LITERAL("IL_STUB_")))
        return CLASS_STUB;
    if (method->flags & METHOD_DYNAMIC)
        return CLASS_DYNAMIC;
    /* Up to .NET 8, a method with AggressiveOptimization starts at tier 1. One with a loop can start instrumented. */
    unsigned tier = clr_method_tier(method->flags);
    if (tier == TIER_OSR || (tier >= TIER_1 && method->is_recompiled))
        return CLASS_TIER_UP;
    return module_is_generated ? CLASS_GENERATED : CLASS_FIRST;
}

/* 0 past the end. */
static uint16_t unit_at(struct raw_text text, size_t index)
{
    uint16_t unit = 0;
    if (2 * index + 1 < text.size)
        memcpy(&unit, text.data + 2 * index, sizeof unit);
    return unit;
}

static bool is_digit(uint16_t unit)
{
    return unit >= '0' && unit <= '9';
}

static bool is_hex(uint16_t unit)
{
    return is_digit(unit) || ((unit | 0x20) >= 'a' && (unit | 0x20) <= 'f');
}

static size_t hex_run(struct raw_text text, size_t at)
{
    size_t end = at;
    while (is_hex(unit_at(text, end)))
        end++;
    return end - at;
}

/* What follows the first group of a GUID written 8-4-4-4-12; 0 if that is not here. */
static size_t guid_rest(struct raw_text text, size_t at)
{
    static const size_t groups[] = { 4, 4, 4, 12 };
    size_t end = at;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if ((unit_at(text, end) != '-' && unit_at(text, end) != '_') || hex_run(text, end + 1) < groups[i])
            return 0;
        end += 1 + groups[i];
    }
    return end - at;
}

static void add_unit(struct family *family, uint16_t unit)
{
    bool repeats = unit == '#' && family->length && family->units[family->length - 1] == '#';
    if (!repeats && family->length < FAMILY_UNITS)
        family->units[family->length++] = unit;
}

/* False for "d12345678", which is the end of a word and a number. */
static bool has_letter_after_digit(struct raw_text name, size_t at, size_t run)
{
    for (size_t i = at + 1; i < at + run; i++)
        if (is_digit(unit_at(name, i - 1)) && !is_digit(unit_at(name, i)))
            return true;
    return false;
}

/* How much at the end of a run of hex is an id. A GUID has a known length, so "Deserialize" keeps its e before one. */
static size_t id_length(struct raw_text name, size_t at, size_t run, bool starts_guid)
{
    if (starts_guid)
        return GUID_FIRST_GROUP;
    if (run >= GUID_DIGITS && run < GUID_DIGITS + LONG_HEX)
        return GUID_DIGITS;
    return run >= LONG_HEX && has_letter_after_digit(name, at, run) ? run : 0;
}

/* False if the name has a run of hex that may be an id. */
static bool fold_digits(struct raw_text name, struct family *ret)
{
    ret->length = 0;
    for (size_t at = 0, run = 0; at < name.size / 2; at++) {
        uint16_t unit = unit_at(name, at);
        run = is_hex(unit) ? run + 1 : 0;
        if (run == LONG_HEX)
            return false;
        add_unit(ret, is_digit(unit) ? '#' : unit);
    }
    return true;
}

/* A GUID, a long run of hex and a run of digits each become one `#`. */
static void fold(struct raw_text name, struct family *ret)
{
    if (fold_digits(name, ret))
        return;
    ret->length = 0;
    for (size_t at = 0; unit_at(name, at) && ret->length < FAMILY_UNITS;) {
        size_t run = hex_run(name, at), rest = run >= GUID_FIRST_GROUP ? guid_rest(name, at + run) : 0;
        size_t id = id_length(name, at, run, rest);
        for (size_t end = at + MAX(run, 1) - id; at < end; at++)
            add_unit(ret, is_digit(unit_at(name, at)) ? '#' : unit_at(name, at));
        if (id)
            add_unit(ret, '#');
        at += id + rest;
    }
}

FUSED static bool match(struct raw_text name, struct family *ret)
{
#pragma GCC unroll 16 /* so that each comparison is of a known length, and takes a load or two */
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (starts_with(name, patterns[i].prefix) && ends_with(name, patterns[i].suffix)) {
            ret->cause = patterns[i].cause;
            ret->length = patterns[i].family.length;
            memcpy(ret->units, patterns[i].family.units, 2 * (size_t)ret->length);
            return true;
        }
    return false;
}

void family_of_method(struct raw_text method_name, struct family *ret)
{
    if (match(method_name, ret)) /* most need no folding to be known */
        return;
    fold(method_name, ret);
    if (!match(family_text(ret), ret))
        ret->cause = CAUSE_OTHER_DYNAMIC;
}

void family_of_module(struct raw_text module_name, struct family *ret)
{
    fold(module_name, ret);
    ret->cause = CAUSE_GENERATED_ASSEMBLY;
    for (size_t i = 0; i < COUNT_OF(module_patterns); i++)
        if (starts_with(module_name, module_patterns[i].prefix))
            ret->cause = module_patterns[i].cause;
}

/* Returns whether it has stopped at a bracket. */
static bool add_up_to_arguments(struct family *family, struct raw_text text)
{
    for (size_t at = 0; unit_at(text, at); at++) {
        if (unit_at(text, at) == '[')
            return true;
        add_unit(family, unit_at(text, at));
    }
    return false;
}

/* The runtime names a type's arguments after the type, and does not name those of a method. */
void family_of_instantiation(const struct clr_method_name *name, struct family *ret)
{
    ret->cause = CAUSE_GENERIC_INSTANTIATION;
    ret->length = 0;
    if (!add_up_to_arguments(ret, name->space)) {
        add_unit(ret, '.');
        add_up_to_arguments(ret, name->name);
    }
    for (const char *unit = "[*]"; *unit; unit++)
        add_unit(ret, (uint16_t)*unit);
}

bool is_named_like_accessor(struct raw_text method_name)
{
    static const struct literal prefixes[] = { LITERAL("Get"), LITERAL("Set"), LITERAL("Create") };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(method_name, prefixes[i]))
            return true;
    return false;
}
