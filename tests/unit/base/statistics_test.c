#include "base/distribution.h"
#include "base/random.h"
#include "base/statistics.h"

#include <criterion/criterion.h>
#include <math.h>

static struct moments moments_of(const double *values, size_t from, size_t to)
{
    struct moments moments = {0};
    for (size_t i = from; i < to; i++)
        moments_add(&moments, values[i], (int64_t)i);
    return moments;
}

Test(statistics, finds_extremes_in_the_middle_of_a_series)
{
    const double values[] = {4, 4, 9, 5, 2, 4, 7, 5};
    const struct moments moments = moments_of(values, 0, LENGTH(values));
    const struct spread spread = moments_spread(&moments);
    cr_assert(spread.min == 2 && spread.min_rank == 4);
    cr_assert(spread.max == 9 && spread.max_rank == 2);
    cr_assert_float_eq(spread.avg, 5, 1e-14);
    cr_assert_float_eq(spread.stddev, 2, 1e-14);
}

Test(statistics, keeps_tiny_noise_on_a_huge_mean)
{
    struct moments moments = {0};
    for (int i = 0; i < 10000; i++)
        moments_add(&moments, 1e9 + (i % 2 ? 0x1p-10 : -0x1p-10), 0);
    cr_assert_float_eq(moments_spread(&moments).stddev / 0x1p-10, 1, 1e-4);
}

Test(statistics, merges_alike_in_any_grouping)
{
    double values[60];
    uint64_t seed = 1;
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = (double)(random_next(&seed) % 7); /* with ties at both extremes */
    const struct moments whole = moments_of(values, 0, LENGTH(values));
    for (size_t first = 0; first <= LENGTH(values); first++)
        for (size_t second = first; second <= LENGTH(values); second++) {
            struct moments merged = moments_of(values, second, LENGTH(values));
            const struct moments left = moments_of(values, 0, first);
            const struct moments middle = moments_of(values, first, second);
            moments_merge(&merged, &left);
            moments_merge(&merged, &middle);
            cr_assert(merged.count == whole.count && merged.min_rank == whole.min_rank &&
                      merged.max_rank == whole.max_rank && fabs(merged.mean - whole.mean) < 1e-12 &&
                      fabs(merged.squared_deviations - whole.squared_deviations) < 1e-10);
        }
}

Test(statistics, one_sample_has_no_spread_and_none_is_unknown)
{
    struct moments moments = {0};
    cr_assert(isnan(moments_spread(&moments).avg) && moments_spread(&moments).max_rank == -1);
    moments_add(&moments, 3.5, 7);
    const struct spread spread = moments_spread(&moments);
    cr_assert(spread.min == 3.5 && spread.avg == 3.5 && spread.max == 3.5 && spread.stddev == 0);
    cr_assert(spread.min_rank == 7 && spread.max_rank == 7);
}

Test(statistics, median_of_an_even_count_is_the_mean_of_the_middle_two)
{
    const double sorted[] = {1, 2, 10, 50};
    cr_assert(sorted_median(sorted, 4) == 6 && sorted_median(sorted, 3) == 2);
    cr_assert(isnan(sorted_median(sorted, 0)));
}

Test(statistics, interval_has_the_order_statistics_of_the_sign_test)
{
    double ranks[2000];
    for (size_t i = 0; i < LENGTH(ranks); i++)
        ranks[i] = (double)i + 1;
    cr_assert(isnan(sorted_median_interval(ranks, 5).low));
    const double known[][3] = {{6, 1, 6},   {8, 1, 8},     {9, 2, 8},
                               {20, 6, 15}, {100, 40, 61}, {2000, 956, 1045}};
    for (size_t i = 0; i < LENGTH(known); i++) {
        const struct interval interval = sorted_median_interval(ranks, (size_t)known[i][0]);
        cr_assert(interval.low == known[i][1] && interval.high == known[i][2], "%g", known[i][0]);
    }
}

static struct distribution microseconds_up_to(uint64_t count)
{
    struct distribution distribution = {0};
    for (uint64_t i = 0; i < count; i++) {
        const double time = (double)(shuffled(i, count, 3) + 1) * 1e-6;
        cr_assert(distribution_add(&distribution, &time, 1));
    }
    return distribution;
}

Test(distribution, gives_exact_percentiles_and_none_that_it_lacks_samples_for)
{
    struct distribution distribution = microseconds_up_to(200);
    struct tail_point points[TAIL_POINTS];
    const struct tail_record tail = distribution_tail(&distribution, points);
    cr_assert_float_eq(tail.p50, 100.5e-6, 1e-15);
    cr_assert_float_eq(tail.p90, 180e-6, 1e-15);
    cr_assert_float_eq(tail.p99, 198e-6, 1e-15);
    cr_assert(isnan(tail.p999) && points[tail.point_count - 1].fraction == 0.995);
    distribution_free(&distribution);
}

Test(distribution, turns_into_a_histogram_that_is_right_to_a_fifth_of_a_percent)
{
    struct distribution distribution = microseconds_up_to(100000);
    cr_assert(distribution.values == NULL && distribution.count == 100000);
    cr_assert_float_eq(distribution_median(&distribution) / 0.05, 1, 0.002);
    cr_assert_float_eq(distribution_percentile(&distribution, 0.999) / 0.0999, 1, 0.002);
    distribution_free(&distribution);
}

Test(random, a_shuffle_is_a_permutation_with_an_inverse)
{
    const uint64_t counts[] = {1, 2, 3, 17, 1000};
    for (size_t i = 0; i < LENGTH(counts); i++)
        for (uint64_t index = 0; index < counts[i]; index++) {
            const uint64_t place = shuffled(index, counts[i], 9);
            cr_assert(place < counts[i] && unshuffled(place, counts[i], 9) == index);
        }
    int firsts[4] = {0};
    for (uint64_t seed = 0; seed < 4000; seed++)
        firsts[shuffled(0, 4, seed)]++;
    for (size_t i = 0; i < LENGTH(firsts); i++)
        cr_assert(firsts[i] > 880 && firsts[i] < 1120);
}
