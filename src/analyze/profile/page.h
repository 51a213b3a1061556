/* The parts of the HTML report that are about profiles. */
#ifndef NETBENCH_ANALYZE_PROFILE_PAGE_H
#define NETBENCH_ANALYZE_PROFILE_PAGE_H

#include "analyze/profile/programs.h"

void write_profile_cards(FILE *out, struct programs programs);

/* Charts, the comparison with the first, the prediction for each system with cases, and tables. */
bool write_profile_sections(FILE *out, struct results *results, struct programs programs,
                            struct error *error);

#endif
