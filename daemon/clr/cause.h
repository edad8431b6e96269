/* What kind of work a compilation is, and what in the application leads to the kinds that have no end. These have no
 * state, so any thread may call them. */
#pragma once

#include "clr/event.h"

enum jit_class { CLASS_FIRST, CLASS_TIER_UP, CLASS_STUB, CLASS_DYNAMIC, CLASS_GENERATED };

/* name, its public spelling, advice */
#define CAUSES(X)                                                                                                      \
    X(EXPRESSION, "expression",                                                                                        \
      "Cache the delegate that Expression.Compile returns, and pass changing values as parameters, not constants.")    \
    X(REGEX, "regex", "Keep each Regex made with RegexOptions.Compiled in a static field, or use [GeneratedRegex].")   \
    X(XML_SERIALIZER, "xml_serializer",                                                                                \
      "Cache each XmlSerializer: every constructor but (Type) and (Type, String) emits an assembly that stays.")       \
    X(REFLECTION_INVOKE, "reflection_invoke",                                                                          \
      "Keep the MethodInfo or ConstructorInfo that you invoke, or a delegate made from it; each new one emits a "      \
      "stub.")                                                                                                         \
    X(SERIALIZER_ACCESSOR, "serializer_accessor",                                                                      \
      "Reuse one JsonSerializerOptions or contract resolver; each new one emits accessors for every property.")        \
    X(DEPENDENCY_INJECTION, "dependency_injection",                                                                    \
      "Build the service provider once and create scopes from it; each BuildServiceProvider compiles its factories.")  \
    X(GENERATED_ASSEMBLY, "generated_assembly",                                                                        \
      "Generate or load the assembly once and keep it; each new copy of a proxy, script or plug-in is compiled anew.") \
    X(OTHER_DYNAMIC, "other_dynamic", "Search the code for the family's name, and cache the DynamicMethod's delegate.")

enum cause {
#define X(name, ...) CAUSE_##name,
    CAUSES(X)
#undef X
        CAUSE_COUNT
};

const char *cause_name(enum cause cause);
const char *cause_advice(enum cause cause);

#define FAMILY_UNITS 96

/* Names that differ only in their numbers and GUIDs. */
struct family {
    enum cause cause;
    uint32_t length;
    uint16_t units[FAMILY_UNITS]; /* UTF-16 */
};

enum jit_class jit_class_of(const struct clr_method *method, bool module_is_generated);

/* Both names are UTF-16. */
void family_of_method(struct raw_text method_name, struct family *ret);
void family_of_module(struct raw_text module_name, struct family *ret);

static inline struct raw_text family_text(const struct family *family)
{
    return (struct raw_text){ (const uint8_t *)family->units, 2 * family->length, true };
}
