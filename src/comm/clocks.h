/* Aligning every rank's clock with rank 0's. */
#ifndef NETBENCH_COMM_CLOCKS_H
#define NETBENCH_COMM_CLOCKS_H

#include "base/clock_line.h"
#include "comm/library.h"

/* Collective, in log2(ranks) steps of point-to-point messages with this tag. `now` reads the clock
 * to align, in seconds. The offset is off by at most half the round trips to rank 0. */
struct clock_offset clock_offset_measure(MPI_Comm comm, int tag, double (*now)(void));

#endif
