#include "analyze/stats/rank_test.h"
#include "analyze/stats/shift.h"
#include "tests/unit/analyze/trials.h"

#include <criterion/criterion.h>
#include <math.h>

static double failing(enum noise noise, size_t launches, enum slowed slowed, double factor,
                      size_t trials)
{
    return try_gate((struct trial){noise, launches, slowed, factor}, trials).of[OUTCOME_FAIL];
}

Test(gate, equal_systems_seldom_fail_with_three_real_launches)
{
    cr_expect_leq(failing(REAL_NOISE, 3, EVERY_CASE, 1, 1000), 0.05);
}

Test(gate, equal_systems_seldom_fail_with_more)
{
    cr_expect_leq(failing(REAL_NOISE, 5, EVERY_CASE, 1, 100), 0.05);
    cr_expect_leq(failing(REAL_NOISE, 10, EVERY_CASE, 1, 100), 0.05);
}

Test(gate, slowdowns_of_real_launches_are_caught)
{
    cr_expect_geq(failing(REAL_NOISE, 2, EVERY_CASE, 2, 100), 0.65);
    cr_expect_geq(failing(REAL_NOISE, 3, EVERY_CASE, 2, 50), 0.9);
    cr_expect_geq(failing(REAL_NOISE, 5, EVERY_CASE, 1.5, 20), 0.9);
    cr_expect_geq(failing(REAL_NOISE, 10, EVERY_CASE, 1.2, 20), 0.75);
    cr_expect_geq(failing(REAL_NOISE, 10, ONE_KERNEL, 2, 100), 0.9);
}

Test(gate, three_quiet_launches_show_a_tenth_and_pass_equal_systems)
{
    cr_expect_geq(failing(QUIET_NOISE, 3, ONE_KERNEL, 1.1, 100), 0.9);
    const struct shares equal = try_gate((struct trial){QUIET_NOISE, 3, EVERY_CASE, 1}, 100);
    cr_expect_leq(equal.of[OUTCOME_FAIL], 0.05);
    cr_expect_geq(equal.of[OUTCOME_PASS], 0.8);
    cr_expect_leq(failing(ODD_NOISE, 5, EVERY_CASE, 1, 100), 0.05);
}

Test(shift, has_the_tails_of_the_tables)
{
    cr_expect_float_eq(student_tail(12.706, 1), 0.025, 1e-5);
    cr_expect_float_eq(student_tail(7.173, 4), 0.001, 1e-6);
    cr_expect_float_eq(student_tail(3.365, 5), 0.01, 1e-5);
    cr_expect_float_eq(student_tail(-1.725, 20), 0.95, 1e-4);
}

Test(shift, sets_an_odd_launch_aside_but_not_a_mode)
{
    double scratch[10], odd[] = {0, 0, 0, 0, 1}, modes[] = {0, 0, 0, 1, 1},
                        slow[] = {1, 1, 1, 1, 1};
    const struct sample other = {slow, 5};
    cr_expect_float_eq(shift_without_odd((struct sample){odd, 5}, other, scratch).difference, 1,
                       1e-9);
    cr_expect_float_eq(shift_without_odd((struct sample){modes, 5}, other, scratch).difference, 0.6,
                       1e-9);
}

Test(runs_test, counts_orderings_exactly)
{
    const double low[] = {1, 2, 5}, high[] = {3, 4, 6}, far[] = {7, 8, 9}, tied[] = {2, 4, 6};
    cr_expect_float_eq(runs_test(low, 3, far, 3), 1.0 / 20, 1e-12);
    cr_expect_float_eq(runs_test(low, 3, high, 3), 5.0 / 20, 1e-12);
    cr_expect_float_eq(runs_test(high, 3, low, 3), 1, 1e-12);
    cr_expect_float_eq(runs_test(low, 3, tied, 3), 1, 1e-12);
}
