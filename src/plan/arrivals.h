/* Which of a kernel's blocks must cross between hosts, whatever the library's algorithm. */
#ifndef NETBENCH_PLAN_ARRIVALS_H
#define NETBENCH_PLAN_ARRIVALS_H

#include "plan/plan.h"

/* Blocks that one rank receives in an operation, by where their data starts. */
struct arrivals {
    uint64_t remote, local; /* on another host; on other ranks of its own */
};

/* `members` are the team's ranks in the job, and `host_of` is by those. A rank that `echoes` gets
 * its own data back from its peer. */
struct arrivals plan_arrivals(const struct pattern *pattern, struct shape shape, bool echoes,
                              const int *members, const int *host_of);

#endif
