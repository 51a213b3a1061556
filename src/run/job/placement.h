/* Whether the ranks sit where a measurement can be trusted. */
#ifndef NETBENCH_RUN_JOB_PLACEMENT_H
#define NETBENCH_RUN_JOB_PLACEMENT_H

#include "run/job/job.h"

/* How the ranks are bound, for the run record. Only rank 0's has `cpus`. */
struct bindings {
    char summary[256];
    struct named_text *cpus;
    size_t cpu_set_count;
    char *text; /* that `cpus` point into */
};

/* Collective. Warns once for each kind of fault, with its remedy, however many ranks have it. */
void placement_survey(struct job *job, struct bindings *bindings);
void bindings_free(struct bindings *bindings);

#endif
