#include "bench/patterns.h"
#include "plan/arrivals.h"

#include <criterion/criterion.h>

/* Six ranks, of which the first four share a host. */
static void expect(const struct pattern *pattern, int rank, bool echoes, uint64_t remote,
                   uint64_t local)
{
    static const int members[] = {0, 1, 2, 3, 4, 5}, host_of[] = {0, 0, 0, 0, 1, 1};
    struct shape shape = {.rank = rank, .ranks = 6, .dims = 1, .threads = 1, .lanes = 64};
    shape_arrange(&shape, pattern);
    const struct arrivals found = plan_arrivals(pattern, shape, echoes, members, host_of);
    cr_assert(found.remote == remote && found.local == local, "rank %d: %d remote, %d local", rank,
              (int)found.remote, (int)found.local);
}

Test(arrivals, blocks_are_counted_by_the_host_where_their_data_starts)
{
    expect(&alltoall_pattern, 1, false, 2, 3);
    expect(&bcast_pattern, 0, false, 0, 0);
    expect(&bcast_pattern, 3, false, 0, 1);
    expect(&bcast_pattern, 5, false, 1, 0);
    expect(&allreduce_pattern, 0, false, 1, 0);
    expect(&scan_pattern, 3, false, 0, 1);
    expect(&stream_pattern, 1, false, 0, 0);
    expect(&stream_pattern, 4, false, 1, 0);
    expect(&echo_pattern, 1, true, 1, 0);
    expect(&echo_pattern, 0, true, 0, 1);
    expect(&empty_pattern, 1, false, 0, 0);
}
