#include "diagnosis/schedule.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static struct schedule make(int hosts, uint64_t partners, uint64_t seed)
{
    struct schedule schedule;
    cr_assert(schedule_make(&schedule, hosts, partners, seed));
    return schedule;
}

/* Marks each pair that meets in a pass, and returns how many were new. */
static uint64_t mark_pass(const struct schedule *schedule, uint64_t pass, uint8_t *met,
                          uint64_t *repeats)
{
    const int hosts = schedule->hosts;
    struct flow *pairs = calloc((size_t)hosts / 2, sizeof *pairs);
    int *busy_until = calloc((size_t)hosts, sizeof *busy_until);
    uint64_t fresh = 0, claimed = 0, clashes = 0;
    for (int round = 0; round < schedule->rounds; round++) {
        const size_t count = schedule_round(schedule, pass, round, pairs);
        for (size_t i = 0; i < count; i++) {
            const int a = pairs[i].from, b = pairs[i].to;
            const uint64_t bit = pairs_among((uint64_t)b) + (uint64_t)a;
            clashes += a >= b || busy_until[a] > round || busy_until[b] > round;
            busy_until[a] = busy_until[b] = round + 1;
            *(met[bit / 8] >> bit % 8 & 1 ? repeats : &fresh) += 1;
            met[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
        claimed += schedule_round_is_new(schedule, pass, round) ? count : 0;
    }
    free(pairs);
    free(busy_until);
    cr_assert_eq(clashes, 0, "%d hosts", hosts);
    cr_assert_eq(claimed, fresh, "%d hosts", hosts);
    return fresh;
}

static uint8_t *empty_pair_set(int hosts)
{
    return calloc(pairs_among((uint64_t)hosts) / 8 + 1, 1);
}

static void expect_all_pairs(int hosts)
{
    struct schedule schedule = make(hosts, 0, 7);
    uint8_t *met = empty_pair_set(hosts);
    uint64_t repeats = 0;
    cr_assert_eq(mark_pass(&schedule, 0, met, &repeats), pairs_among((uint64_t)hosts), "%d", hosts);
    cr_assert_eq(repeats, 0);
    cr_assert_eq(schedule.rounds, hosts % 2 ? hosts : hosts - 1);
    free(met);
    schedule_free(&schedule);
}

Test(schedule, has_every_pair_once_and_no_host_twice_in_a_round)
{
    for (int hosts = 2; hosts <= 70; hosts++)
        expect_all_pairs(hosts);
    expect_all_pairs(1024);
}

Test(schedule, holds_at_10001_hosts)
{
    expect_all_pairs(10001);
}

Test(schedule, samples_without_repeats_and_goes_on_to_new_partners)
{
    for (int hosts = 40; hosts <= 41; hosts++) {
        struct schedule schedule = make(hosts, 8, 1);
        uint8_t *met = empty_pair_set(hosts);
        uint64_t repeats = 0, seen = mark_pass(&schedule, 0, met, &repeats);
        cr_assert(schedule.sampled && schedule.rounds == 8);
        cr_assert_eq(repeats, 0);
        cr_assert(seen > (uint64_t)hosts * 7 / 2 && seen <= (uint64_t)hosts * 8 / 2);
        for (uint64_t pass = 1; pass < 8; pass++)
            seen += mark_pass(&schedule, pass, met, &repeats);
        cr_assert_eq(seen, pairs_among((uint64_t)hosts));
        free(met);
        schedule_free(&schedule);
    }
}

Test(schedule, follows_its_seed)
{
    struct flow pairs[3][50];
    for (uint64_t i = 0; i < 3; i++) {
        struct schedule schedule = make(100, 0, i / 2);
        cr_assert_eq(schedule_round(&schedule, 0, 5, pairs[i]), 50);
        schedule_free(&schedule);
    }
    cr_assert_arr_eq(pairs[0], pairs[1], sizeof *pairs);
    cr_assert_arr_neq(pairs[0], pairs[2], sizeof *pairs);
}

Test(schedule, takes_all_pairs_where_a_sample_saves_nothing)
{
    for (int hosts = 9; hosts <= 10; hosts++) {
        struct schedule schedule = make(hosts, 8, 1);
        cr_assert_eq(schedule.sampled, hosts == 10);
        schedule_free(&schedule);
    }
}

Test(congestion, spreads_the_measuring_hosts_and_leaves_two_to_load)
{
    int chosen[100];
    cr_assert_eq(congestion_choose(100, 0.2, chosen), 20);
    cr_assert(chosen[0] == 0 && chosen[1] == 5 && chosen[19] == 95);
    cr_assert_eq(congestion_choose(4, 0.01, chosen), 2);
    cr_assert_eq(congestion_choose(7, 0.99, chosen), 4);
}
