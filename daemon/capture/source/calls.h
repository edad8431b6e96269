/* Lists the calls in a method's IL, and tells which of them could have led to a frame. The assembly is borrowed, and so
 * are the names, which lie in it. Any thread may call these. */
#pragma once

#include "capture/source/assembly.h"

struct call {
    uint32_t il_offset;
    const char *space, *type, *method; /* empty where unknown; a nested type has no namespace */
};

enum call_effect { EFFECT_UNKNOWN, EFFECT_TAKES_LOCK, EFFECT_WAITS, EFFECT_COMPILES };

/* Moves on through what assembly_method_il() gave. False at its end; the cursor is overrun if the IL is damaged. */
bool calls_next(const struct assembly *assembly, struct cursor *il, struct call *ret);

/* The callee is named as by the runtime: "Shop.Basket`1+Line[System.Int32]" and "Add". */
bool call_may_reach(const struct call *call, const char *callee_type, const char *callee_method);

/* Whether it is one of the framework's methods that have that effect. */
bool call_has_effect(const struct call *call, enum call_effect effect);
