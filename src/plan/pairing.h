/* Choosing ranks by the hosts that they are on. Hosts are numbered from 0 in the order of their
 * first ranks. Functions that allocate return a negative count when memory runs out. */
#ifndef NETBENCH_PLAN_PAIRING_H
#define NETBENCH_PLAN_PAIRING_H

#include "base/base.h"

struct host_map {
    int ranks, hosts;
    const int *host_of; /* by rank */
};

/* Ranks with equal keys share a host. Fills `host_of` and returns the number of hosts. */
int number_hosts(const uint64_t *keys, int ranks, int *host_of);

/* Pairs members[i] with members[i + count/2], and returns the count. On several hosts every pair
 * crosses the network, unless `inside` keeps every pair within a host; ranks that cannot be paired
 * so are left out. `members` has room for every rank. */
int choose_pairs(const struct host_map *map, bool inside, int *members);

/* `count` ranks, spread over the hosts as evenly as can be, in rank order. Returns `count`. */
int choose_spread(const struct host_map *map, int count, int *members);

#endif
