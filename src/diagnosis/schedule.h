/* Which hosts are paired in each round of a scan, and which measure congestion. */
#ifndef NETBENCH_DIAGNOSIS_SCHEDULE_H
#define NETBENCH_DIAGNOSIS_SCHEDULE_H

#include "base/base.h"

struct flow {
    int from, to;
};

/* A sampled schedule begins with two rounds of neighbours, since schedulers number hosts switch by
 * switch and a random sample would seldom show which hosts share one. */
struct schedule {
    int hosts;
    int rounds; /* in one pass */
    bool sampled;
    bool by_switch;
    int *order; /* the hosts around the circle: shuffled, or switch by switch */
    uint64_t seed;
};

/* `hosts` is at least 2. `partners` is at least 3, or 0 for all pairs, which it also gives where a
 * sample would save nothing. False if memory ran out. */
bool schedule_make(struct schedule *schedule, int hosts, uint64_t partners, uint64_t seed);

/* Takes the hosts in this order, switch by switch. Neighbours then share a switch, and in the other
 * rounds all hosts of a switch meet those of another, which spreads them over its uplinks. */
void schedule_follow_switches(struct schedule *schedule, const int *order);

void schedule_free(struct schedule *schedule);

/* Lists a round's pairs, each from its lower host, and returns how many: at most hosts / 2. No pair
 * meets twice in a pass, and each pass of a sampled schedule goes on to new partners until all have
 * met. */
size_t schedule_round(const struct schedule *schedule, uint64_t pass, int round,
                      struct flow *pairs);

/* False if the round's pairs have met in an earlier pass. */
bool schedule_round_is_new(const struct schedule *schedule, uint64_t pass, int round);

static inline uint64_t pairs_among(uint64_t hosts)
{
    return hosts * (hosts - 1) / 2;
}

/* Lists the hosts that measure: an even number, spread evenly, that leaves two or more to load the
 * network. `hosts` is at least 4. Returns how many. */
int congestion_choose(int hosts, double share, int *chosen);

#endif
