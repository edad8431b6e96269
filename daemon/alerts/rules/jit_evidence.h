/* Finds the families of methods behind a JIT alert, and what to say of them. The worker that owns the process calls
 * this. */
#pragma once

#include "alerts/alert.h"
#include "alerts/rules/moment.h"

/* Gives the alert its causes, and advice unless the rule has its own. Returns the words that name the largest in a
 * summary, starting with a comma, or NULL if none is known. The caller frees them. */
char *jit_evidence_add(struct alert *alert, const struct moment *moment, const struct rule *rule,
                       const struct reading *reading);
