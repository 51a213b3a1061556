/* The files that a profile is saved in. */
#ifndef NETBENCH_PROFILE_STATE_OUTPUT_H
#define NETBENCH_PROFILE_STATE_OUTPUT_H

#include "system/results_file.h"

#include <stdio.h>

/* Collective, during MPI_Init. Rank 0 creates the file, so that a long run learns of a bad path at
 * its start, and the program may change its directory afterwards. */
void output_choose(void);

/* Absolute, and the same on every rank. "" if nothing can be saved. */
const char *output_path(void);

/* Removes the file if this process created it and it is still empty. */
void output_abandon(void);

struct profile_output {
    struct results_file file;
    FILE *stream; /* NULL if it is not open */
};

/* For one more run in the job's file. Warns of a failure. */
struct profile_output output_open(void);

/* For this rank's own file beside it, in which the run replaces the one from the last flush. */
struct profile_output output_open_flush(void);

/* False, after a warning, if anything could not be written. False too if it was never open. */
bool output_close(struct profile_output *output);

const char *output_label(void);

#endif
