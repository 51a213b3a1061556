/* The beginning and the end of the output of a command that writes no cases. `format` is one of
 * those of a scan. Both are collective. */
#ifndef NETBENCH_RUN_JOB_RECORD_OUTPUT_H
#define NETBENCH_RUN_JOB_RECORD_OUTPUT_H

#include "run/job/output.h"

bool scan_output_open(struct output *output, struct job *job, const char *typed, int format,
                      struct error *error);

/* Also says where the results are. */
bool scan_output_close(struct output *output, struct job *job, int format, struct error *error);

#endif
