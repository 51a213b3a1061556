/* What the launcher's environment tells a process before MPI_Init. */
#ifndef NETBENCH_RUN_JOB_LAUNCHER_H
#define NETBENCH_RUN_JOB_LAUNCHER_H

#include "cli/launchers.h"

/* The launcher that started this process, or else the one that comes with the MPI library. */
const struct launcher *launcher_in_use(void);

/* 0 without a launcher. */
int launcher_rank(void);

bool launcher_is_first_rank(void);

/* For a job whose MPI_COMM_WORLD has one rank: false if the launcher says that it started more,
 * which means that it belongs to another MPI library. */
bool launcher_agrees_on_one_rank(struct error *error);

/* Prints the error once a job, not once a rank, and returns EXIT_BAD_INPUT. */
int usage_failure(const struct error *error);

#endif
