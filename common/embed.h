/* Builds a file into the program. CMake's clrwatch_embed() has to name it too, so that a change to it rebuilds.
 *
 * The bytes are constant and last as long as the program, so any thread may read them.
 */
#pragma once

#include <stddef.h>

/* Declares `const char name[]`, with a NUL after the contents. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares that name */
#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection");           \
    extern const char name[] __attribute__((visibility("hidden"))), name##_end[] __attribute__((visibility("hidden")))
/* NOLINTEND(bugprone-macro-parentheses) */

#define EMBEDDED_SIZE(name) ((size_t)(name##_end - (name)))
