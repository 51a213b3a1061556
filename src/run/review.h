/* Holds a run's options against the job that it finds itself in. */
#ifndef NETBENCH_RUN_REVIEW_H
#define NETBENCH_RUN_REVIEW_H

#include "run/job.h"
#include "run/selection.h"

/* Not collective, but the verdict is the same on every rank. Refuses what this job cannot do, takes
 * rank counts that it does not have out of --ranks, and warns of options that will have no effect.
 */
bool review_options(struct job *job, struct run_options *options, const struct selection *selection,
                    struct error *error);

#endif
