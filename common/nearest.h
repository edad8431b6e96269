/* Finds the valid word that a misspelt one most likely meant.
 *
 * The struct lives on the caller's stack, on any thread, and borrows every word.
 */
#pragma once

#include <stddef.h>

/* Set `typed` and zero the rest, then offer each valid word. */
struct nearest {
    const char *typed;
    const char *best; /* borrowed; NULL until one is offered */
    size_t distance;  /* edits, whatever the letter case */
};

void nearest_offer(struct nearest *nearest, const char *word);
