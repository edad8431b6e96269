/* Gives a parsed metadata block its meaning in a trace. */
#pragma once

#include "ctf/trace.h"

bool ctf_declare(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error);
