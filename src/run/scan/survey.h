/* Rank 0's side of a scan: its rounds, their diagnosis, and what is written of both. */
#ifndef NETBENCH_RUN_SCAN_SURVEY_H
#define NETBENCH_RUN_SCAN_SURVEY_H

#include "run/job/output.h"
#include "run/job/scan_options.h"
#include "run/scan/workers.h"

/* `results->scan` must say what the ends are. False if nothing could be measured, or written. */
bool survey_network(struct crew *crew, const struct scan_options *options, struct output *output,
                    struct scan_results *results, struct error *error);

#endif
