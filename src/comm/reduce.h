/* Statistics across ranks. */
#ifndef NETBENCH_COMM_REDUCE_H
#define NETBENCH_COMM_REDUCE_H

#include "base/statistics.h"
#include "comm/library.h"

/* Collective. Merges each of `count` moments with its counterparts on the other ranks, in place,
 * in one MPI_Allreduce. Returns MPI's code. */
int allreduce_moments(struct moments *moments, size_t count, MPI_Comm comm);

#endif
