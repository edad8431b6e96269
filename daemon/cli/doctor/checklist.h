/* The lines that `clrwatch doctor` prints, one for each thing that it has checked.
 *
 * The checklist counts the problems, which decide the exit status. The command owns it and lends it to each check.
 * All of `doctor` runs on the main thread.
 */
#pragma once

#include "discovery/obstacle.h"

enum grade { GRADE_OK, GRADE_NOTE, GRADE_PROBLEM };

struct checklist;

struct checklist *checklist_new(void);
void checklist_free(struct checklist *list);

/* Prints one line at once. `mend` is a shell command that puts the matter right, or NULL if there is none. */
void checklist_add(struct checklist *list, enum grade grade, const char *mend, const char *format, ...) PRINTF_LIKE(4);

size_t checklist_problems(const struct checklist *list);
