/* What the MPI library at hand cannot do, or is known to do wrongly. */
#ifndef NETBENCH_RUN_SUITE_DEFECTS_H
#define NETBENCH_RUN_SUITE_DEFECTS_H

#include "run/job/job.h"
#include "run/measure/series.h"

/* Skips the series, with the reason, if the library lacks its calls or, unless `try_defective`,
 * would corrupt, abort or hang it. */
void skip_what_library_cannot(const struct job *job, struct series_plan *series,
                              bool try_defective);

#endif
