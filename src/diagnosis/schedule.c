#include "diagnosis/schedule.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { NEIGHBOR_ROUNDS = 2 };

/* The rounds in which all pairs meet. It is odd, and an even count leaves one seat over. */
static int circle_of(int hosts)
{
    return hosts - 1 + hosts % 2;
}

bool schedule_make(struct schedule *schedule, int hosts, uint64_t partners, uint64_t seed)
{
    const bool sampled = partners > 0 && partners < (uint64_t)hosts - 1;
    *schedule = (struct schedule){hosts, sampled ? (int)partners : circle_of(hosts), sampled,
                                  calloc((size_t)hosts, sizeof(int))};
    for (int seat = 0; schedule->seating && seat < hosts; seat++)
        schedule->seating[seat] = (int)shuffled((uint64_t)seat, (uint64_t)hosts, seed);
    return schedule->seating != NULL;
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->seating);
    schedule->seating = NULL;
}

static uint64_t turn_of(const struct schedule *schedule, uint64_t pass, int round)
{
    const int skipped = schedule->sampled ? NEIGHBOR_ROUNDS : 0;
    return pass * (uint64_t)(schedule->rounds - skipped) + (uint64_t)(round - skipped);
}

/* Seats at the same distance from the round's pivot meet. The pivot itself meets the seat that is
 * left over, if there is one. */
static size_t pair_on_circle(const struct schedule *schedule, uint64_t turn, struct flow *pairs)
{
    const int circle = circle_of(schedule->hosts), pivot = (int)(turn % (uint64_t)circle);
    size_t count = 0;
    for (int step = circle < schedule->hosts ? 0 : 1; step <= circle / 2; step++) {
        const int left = step > pivot ? pivot - step + circle : pivot - step;
        const int right = step >= circle - pivot ? pivot - circle + step : pivot + step;
        const int a = schedule->seating[left], b = schedule->seating[step ? right : circle];
        if (!schedule->sampled || abs(a - b) != 1)
            pairs[count++] = a < b ? (struct flow){a, b} : (struct flow){b, a};
    }
    return count;
}

size_t schedule_round(const struct schedule *schedule, uint64_t pass, int round, struct flow *pairs)
{
    if (!schedule->sampled || round >= NEIGHBOR_ROUNDS)
        return pair_on_circle(schedule, turn_of(schedule, pass, round), pairs);
    size_t count = 0;
    for (int host = round; host + 1 < schedule->hosts; host += 2)
        pairs[count++] = (struct flow){host, host + 1};
    return count;
}

bool schedule_round_is_new(const struct schedule *schedule, uint64_t pass, int round)
{
    if (schedule->sampled && round < NEIGHBOR_ROUNDS)
        return pass == 0;
    return turn_of(schedule, pass, round) < (uint64_t)circle_of(schedule->hosts);
}

int congestion_choose(int hosts, double share, int *chosen)
{
    const int most_pairs = (hosts - 2) / 2;
    const int count = 2 * (int)fmin(fmax(round(hosts * share / 2), 1), most_pairs);
    for (int i = 0; i < count; i++)
        chosen[i] = (int)((int64_t)i * hosts / count);
    return count;
}
