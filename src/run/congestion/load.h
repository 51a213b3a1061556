/* The traffic that makes a network busy. It runs without a pause until its master stops it. */
#ifndef NETBENCH_RUN_CONGESTION_LOAD_H
#define NETBENCH_RUN_CONGESTION_LOAD_H

#include "run/job/team.h"

enum load { LOAD_ALLTOALL, LOAD_INCAST, LOADS };

const char *load_name(enum load load);

/* Collective over the team, which `master` is not in. Its neighbours are on different hosts. */
void load_run(const struct job *job, const struct team *team, enum load load, int master);

/* On the master. The first returns once the load is under way. The second returns the rate that all
 * its ranks reached together between hosts. */
void load_await(const struct job *job, const struct team *team);
double load_stop(const struct job *job, const struct team *team);

#endif
