/* What kind of work a compilation is, and what in the application leads to the kinds that have no end. These have no
 * state, so any thread may call them. */
#pragma once

#include "clr/event.h"

enum jit_class { CLASS_FIRST, CLASS_TIER_UP, CLASS_STUB, CLASS_DYNAMIC, CLASS_GENERATED };

/* name, its public spelling, advice. These are the causes of dynamic and generated methods. */
#define UNBOUNDED_CAUSES(X)                                                                                            \
    X(EXPRESSION, "expression",                                                                                        \
      "Cache the delegate that Expression.Compile returns, and pass changing values as parameters, not constants.")    \
    X(REGEX, "regex",                                                                                                  \
      "Keep each Regex made with RegexOptions.Compiled in a static field, or use [GeneratedRegex]. The static "        \
      "methods of Regex remember only 15 patterns; for more, raise Regex.CacheSize.")                                  \
    X(XML_SERIALIZER, "xml_serializer",                                                                                \
      "Cache each XmlSerializer: every constructor but (Type) and (Type, String) emits an assembly that stays.")       \
    X(REFLECTION_INVOKE, "reflection_invoke",                                                                          \
      "Keep the MethodInfo or ConstructorInfo that you invoke, or a delegate made from it; each new one emits a "      \
      "stub.")                                                                                                         \
    X(SERIALIZER_ACCESSOR, "serializer_accessor",                                                                      \
      "Reuse one JsonSerializerOptions, with one set of converters and one resolver; each new one emits accessors "    \
      "for every property.")                                                                                           \
    X(DEPENDENCY_INJECTION, "dependency_injection",                                                                    \
      "Build the service provider once and create scopes from it; each BuildServiceProvider compiles its factories.")  \
    X(GENERATED_ASSEMBLY, "generated_assembly",                                                                        \
      "Generate or load the assembly once and keep it; each new copy of a proxy, script or plug-in is compiled anew.") \
    X(CALL_SITE, "call_site",                                                                                          \
      "A call through `dynamic` remembers about 128 types and compiles a binding for each further one, every time. "   \
      "Call through an interface, or keep a delegate for each type.")                                                  \
    X(XSLT, "xslt", "Load each stylesheet into one XslCompiledTransform and share it; Transform is thread-safe.")      \
    X(DAPPER, "dapper",                                                                                                \
      "Dapper emits a reader for each distinct SQL text. Keep the text constant and pass values as parameters; for "   \
      "text that must vary, CommandFlags.NoCache at least stops the cache from growing.")                              \
    X(CONTRACT_RESOLVER, "contract_resolver",                                                                          \
      "Share one Json.NET contract resolver, as in a static field; each new one emits accessors for every property.")  \
    X(PROXY, "proxy",                                                                                                  \
      "Share one ProxyGenerator, and give hooks and selectors an Equals; otherwise each proxy gets a new type.")       \
    X(SCRIPT, "script",                                                                                                \
      "Compile each script once and keep it, as with Roslyn's CreateDelegate; pass changing values as globals or "     \
      "arguments, not in its text.")                                                                                   \
    X(OTHER_DYNAMIC, "other_dynamic", "Search the code for the family's name, and cache the DynamicMethod's delegate.")

/* These are further causes of first compilations that do not die down. */
#define FIRST_CAUSES(X)                                                                                                \
    X(EMITTED_TYPE, "emitted_type",                                                                                    \
      "Emit each type once and keep it in a dictionary; a type that is defined again is compiled again, and stays.")   \
    X(GENERIC_INSTANTIATION, "generic_instantiation",                                                                  \
      "Generic code is compiled anew for each value type, and stays. Limit the types that reach MakeGenericType or "   \
      "MakeGenericMethod, or use reference types; if scripts bring the types, compile each script once.")              \
    X(ORDINARY_METHOD, "ordinary_method",                                                                              \
      "These methods exist on disk, so the work ends when all have run. Publish their assemblies with ReadyToRun.")

#define CAUSES(X) UNBOUNDED_CAUSES(X) FIRST_CAUSES(X)

enum cause {
#define X(name, ...) CAUSE_##name,
    CAUSES(X)
#undef X
        CAUSE_COUNT
};

#define X(...) +1 /* NOLINT(bugprone-macro-parentheses): it counts the rows */
enum { UNBOUNDED_CAUSE_COUNT = 0 UNBOUNDED_CAUSES(X) };
#undef X

/* Whether such code comes in assemblies, and not as dynamic methods. A script can come in either form. */
bool cause_is_assembly(enum cause cause);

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

/* The names are UTF-16. */
void family_of_method(struct raw_text method_name, struct family *ret);
void family_of_module(struct raw_text module_name, struct family *ret);

void family_of_instantiation(const struct clr_method_name *name, struct family *ret);

/* Whether it is named as Json.NET names its accessors. Other libraries do the same, so it is only a hint. */
bool is_named_like_accessor(struct raw_text method_name);

static inline struct raw_text family_text(const struct family *family)
{
    return (struct raw_text){ (const uint8_t *)family->units, 2 * family->length, true };
}
