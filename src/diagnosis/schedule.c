#include "diagnosis/schedule.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { NEIGHBOR_ROUNDS = 2 };

/* A round-robin by the circle method. The circle is odd, so an even count leaves one host out. */
static int circle_size(int hosts)
{
    return hosts - 1 + hosts % 2;
}

bool schedule_make(struct schedule *schedule, int hosts, uint64_t partners, uint64_t seed)
{
    const bool sampled = partners > 0 && partners < (uint64_t)hosts - 1;
    *schedule = (struct schedule){hosts, sampled ? (int)partners : circle_size(hosts), sampled,
                                  false, calloc((size_t)hosts, sizeof(int)),           seed};
    for (int position = 0; schedule->order && position < hosts; position++)
        schedule->order[position] = (int)shuffled((uint64_t)position, (uint64_t)hosts, seed);
    return schedule->order != NULL;
}

void schedule_follow_switches(struct schedule *schedule, const int *order)
{
    schedule->by_switch = true;
    for (int position = 0; position < schedule->hosts; position++)
        schedule->order[position] = order[position];
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->order);
    schedule->order = NULL;
}

static uint64_t turn_of(const struct schedule *schedule, uint64_t pass, int round)
{
    const int skipped = schedule->sampled ? NEIGHBOR_ROUNDS : 0;
    return pass * (uint64_t)(schedule->rounds - skipped) + (uint64_t)(round - skipped);
}

static struct flow from_lower(int a, int b)
{
    return a < b ? (struct flow){a, b} : (struct flow){b, a};
}

/* Pairs the positions at the same distance from the round's pivot. The pivot is paired with the
 * host outside the circle, if there is one. */
static size_t pair_on_circle(const struct schedule *schedule, uint64_t turn, struct flow *pairs)
{
    const int circle = circle_size(schedule->hosts);
    turn %= (uint64_t)circle;
    const int pivot =
        (int)(schedule->by_switch ? shuffled(turn, (uint64_t)circle, schedule->seed) : turn);
    size_t count = 0;
    for (int step = circle < schedule->hosts ? 0 : 1; step <= circle / 2; step++) {
        const int left = step > pivot ? pivot - step + circle : pivot - step;
        const int right = step >= circle - pivot ? pivot - circle + step : pivot + step;
        const int other = step ? right : circle, a = schedule->order[left],
                  b = schedule->order[other];
        if (!schedule->sampled || abs(schedule->by_switch ? left - other : a - b) != 1)
            pairs[count++] = from_lower(a, b);
    }
    return count;
}

size_t schedule_round(const struct schedule *schedule, uint64_t pass, int round, struct flow *pairs)
{
    if (!schedule->sampled || round >= NEIGHBOR_ROUNDS)
        return pair_on_circle(schedule, turn_of(schedule, pass, round), pairs);
    size_t count = 0;
    for (int i = round; i + 1 < schedule->hosts; i += 2)
        pairs[count++] = schedule->by_switch
                             ? from_lower(schedule->order[i], schedule->order[i + 1])
                             : (struct flow){i, i + 1};
    return count;
}

bool schedule_round_is_new(const struct schedule *schedule, uint64_t pass, int round)
{
    if (schedule->sampled && round < NEIGHBOR_ROUNDS)
        return pass == 0;
    return turn_of(schedule, pass, round) < (uint64_t)circle_size(schedule->hosts);
}

int congestion_choose(int hosts, double share, int *chosen)
{
    const int max_pairs = (hosts - 2) / 2;
    const int count = 2 * (int)fmin(fmax(round(hosts * share / 2), 1), max_pairs);
    for (int i = 0; i < count; i++)
        chosen[i] = (int)((int64_t)i * hosts / count);
    return count;
}
