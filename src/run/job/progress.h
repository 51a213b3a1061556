/* A progress line on the terminal, when a run goes quiet for a while. It never reaches a log. */
#ifndef NETBENCH_RUN_JOB_PROGRESS_H
#define NETBENCH_RUN_JOB_PROGRESS_H

#include "base/base.h"

/* Until this is called, as it is on rank 0 only, the others do nothing. */
void progress_start(void);

void progress_step(uint64_t done, uint64_t total);

/* Redraws the line, a few times a second at most. `elapsed` is the job's age. */
void progress_show(double elapsed, const char *activity);

/* Takes the line away, ahead of other output. */
void progress_clear(void);

#endif
