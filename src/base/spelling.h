/* "Did you mean": the nearest of some known words to a misspelt one. */
#ifndef NETBENCH_BASE_SPELLING_H
#define NETBENCH_BASE_SPELLING_H

#include "base/base.h"

/* Start from {.typed = WORD}. `nearest` stays NULL while no candidate is plausibly meant. */
struct spelling {
    const char *typed;
    const char *nearest;
    size_t distance;
};

void spelling_consider(struct spelling *spelling, const char *candidate);

#endif
