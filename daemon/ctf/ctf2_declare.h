/* The front end for CTF 2: turns the fragments of a JSON text sequence into declarations. The trace owns what is
 * declared, and the text is only borrowed. Only the reader's thread calls it. */
#pragma once

#include "ctf/trace.h"

#define CTF2_SEPARATOR 0x1E /* starts each fragment */
#define CTF2_MAX_FRAGMENT MIB

/* Declares the first fragment. Its length is set even if that fails, and is 0 if the fragment is not whole yet. */
bool ctf2_declare_next(struct ctf_trace *trace, const char *text, size_t size, size_t *ret_length, struct error *error);
