/* What an expert would point at in one process. docs/findings.md explains each check and its threshold. It reads only a
 * detail, which never changes, so any thread may call it. The caller owns the result. */
#pragma once

#include "tracker/detail.h"

#define FINDING_OF_STORM "generated-code"

struct finding {
    const char *code; /* also its heading in docs/findings.md */
    const char *title;
    char *evidence; /* owned; whole sentences, which may quote names from the process */
};

/* A check whose events are not being recorded. */
struct skipped_check {
    const char *code;
    enum aspect needs;
};

struct findings {
    struct finding *items;
    size_t count;
    struct skipped_check *skipped;
    size_t skipped_count;
};

/* A check whose events were recorded for only a part of the time finds nothing. */
struct findings findings_of(const struct detail *detail);
void findings_clear(struct findings *findings);
