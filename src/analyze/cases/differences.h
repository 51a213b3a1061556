/* How a system was set up, as named texts: what `compare` tells apart and `report` lists. */
#ifndef NETBENCH_ANALYZE_CASES_DIFFERENCES_H
#define NETBENCH_ANALYZE_CASES_DIFFERENCES_H

#include "analyze/cases/compare.h"

/* Of the system's first run. Unknown settings are left out. Kept in the results' arena. */
size_t settings_of(struct results *results, const struct system *system,
                   const struct named_text **settings);

const struct run *first_run_of(const struct results *results, const struct system *system);

/* Adds to the warnings how the two systems' set-ups differ. */
void warn_of_differences(struct results *results, const struct comparison *comparison);

#endif
