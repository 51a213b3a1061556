/* Whether the ranks sit where a measurement can be trusted. */
#ifndef NETBENCH_RUN_PLACEMENT_H
#define NETBENCH_RUN_PLACEMENT_H

#include "run/job.h"

/* Collective. Warns once for each kind of fault, with its remedy, however many ranks have it, and
 * describes the binding in one line. */
void placement_survey(struct job *job, char *description, size_t size);

#endif
