/* The front end for CTF 1.8: turns TSDL statements into declarations. The trace owns what is declared, and the text is
 * only borrowed. Only the reader's thread calls it. */
#pragma once

#include "ctf/trace.h"

/* Declares the first statement. Its length is set even if that fails, and is 0 if the statement is not whole yet. */
bool tsdl_declare_next(struct ctf_trace *trace, const char *text, size_t size, size_t *ret_length, struct error *error);
