/* Brings every rank's counts together on the first rank of a communicator of the profiler's own.
 * The number of steps depends on the number of ranks alone. One thread at a time. */
#ifndef NETBENCH_PROFILE_REPORT_MERGE_H
#define NETBENCH_PROFILE_REPORT_MERGE_H

#include "profile/state/calls.h"
#include "profile/state/rows.h"

struct merged {
    bool is_first_rank; /* nothing else here is set on the others */
    int ranks;
    struct profile_summary summary;
    struct call_record categories[CATEGORY_COUNT], calls[CALL_COUNT];
    size_t call_count; /* of the calls that were made */
    /* ROW_BIN: the tally's key, and seconds. ROW_SITE: the tally's key with an offset in the named
     * object, and seconds. ROW_RANK: the rank and its host, seconds profiled and seconds in MPI. */
    struct rows rows;
    struct counter_record *counters;
    size_t counter_count;
};

/* Collective. The result lasts until merge_release. */
struct merged *merge_ranks(MPI_Comm comm);
void merge_release(struct merged *merged);

/* Collective. Calls `visit` on the first rank for each cell of the traffic matrix, which comes one
 * row at a time, since the whole of it can be too large to hold. */
void merge_traffic(MPI_Comm comm, void (*visit)(struct traffic_record cell, void *context),
                   void *context);

#endif
