/* Who meets whom in each round of a scan. A partner is computed, never stored, so a schedule takes
 * constant memory at any size. */
#ifndef NETBENCH_CORE_SCHEDULE_H
#define NETBENCH_CORE_SCHEDULE_H

#include "core/base.h"

enum { NO_PARTNER = -1 };

/* A sampled schedule begins with two rounds of neighbours, since schedulers number hosts switch by
 * switch and a random sample would seldom show which hosts share one. */
struct schedule {
    int hosts;
    int rounds; /* in one pass */
    bool sampled;
    uint64_t seed;
};

/* `hosts` is at least 2. `partners` is at least 3, or 0 for all pairs, which it also gives where a
 * sample would save nothing. */
struct schedule schedule_make(int hosts, uint64_t partners, uint64_t seed);

/* NO_PARTNER for a host that sits the round out. No pair meets twice in a pass, and each pass of a
 * sampled schedule goes on to new partners until all have met. */
int schedule_partner(const struct schedule *schedule, uint64_t pass, int round, int host);

/* False if the round's pairs have met in an earlier pass. */
bool schedule_round_is_new(const struct schedule *schedule, uint64_t pass, int round);

static inline uint64_t pairs_among(uint64_t hosts)
{
    return hosts * (hosts - 1) / 2;
}

#endif
