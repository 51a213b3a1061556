/* The traffic that makes a network busy. It runs without a pause until its controller stops it. */
#ifndef NETBENCH_RUN_CONGESTION_LOAD_H
#define NETBENCH_RUN_CONGESTION_LOAD_H

#include "run/job/team.h"

enum load { LOAD_ALLTOALL, LOAD_INCAST, LOADS };

const char *load_name(enum load load);

/* Collective over the team, which `controller` is not in. Neighbours are on different hosts. */
void load_run(const struct job *job, const struct team *team, enum load load, int controller);

/* On the controller. load_await returns once the load is under way. load_stop returns the total
 * rate that the load reached between hosts. */
void load_await(const struct job *job, const struct team *team);
double load_stop(const struct job *job, const struct team *team);

#endif
