#include "core/schedule.h"

#include "core/random.h"

#include <stdlib.h>

enum { NEIGHBOR_ROUNDS = 2 };

/* The rounds in which all pairs meet. It is odd, and an even count leaves one seat over. */
static int circle_of(int hosts)
{
    return hosts - 1 + hosts % 2;
}

struct schedule schedule_make(int hosts, uint64_t partners, uint64_t seed)
{
    const bool sampled = partners > 0 && partners < (uint64_t)hosts - 1;
    return (struct schedule){hosts, sampled ? (int)partners : circle_of(hosts), sampled, seed};
}

static uint64_t turn_of(const struct schedule *schedule, uint64_t pass, int round)
{
    const int skipped = schedule->sampled ? NEIGHBOR_ROUNDS : 0;
    return pass * (uint64_t)(schedule->rounds - skipped) + (uint64_t)(round - skipped);
}

/* Seats whose numbers add up to twice the turn meet. The one that would meet itself meets the seat
 * that is left over, if there is one. */
static int partner_on_circle(const struct schedule *schedule, uint64_t turn, int host)
{
    const uint64_t hosts = (uint64_t)schedule->hosts, circle = (uint64_t)circle_of(schedule->hosts);
    const uint64_t seat = shuffled((uint64_t)host, hosts, schedule->seed), pivot = turn % circle;
    const uint64_t other = seat == circle  ? pivot
                           : seat == pivot ? circle
                                           : (2 * pivot + circle - seat) % circle;
    return other < hosts ? (int)unshuffled(other, hosts, schedule->seed) : NO_PARTNER;
}

int schedule_partner(const struct schedule *schedule, uint64_t pass, int round, int host)
{
    if (schedule->sampled && round < NEIGHBOR_ROUNDS) {
        const int neighbor = host % 2 == round ? host + 1 : host - 1;
        return neighbor >= 0 && neighbor < schedule->hosts ? neighbor : NO_PARTNER;
    }
    const int partner = partner_on_circle(schedule, turn_of(schedule, pass, round), host);
    return schedule->sampled && abs(partner - host) == 1 ? NO_PARTNER : partner;
}

bool schedule_round_is_new(const struct schedule *schedule, uint64_t pass, int round)
{
    if (schedule->sampled && round < NEIGHBOR_ROUNDS)
        return pass == 0;
    return turn_of(schedule, pass, round) < (uint64_t)circle_of(schedule->hosts);
}
