#include "analyze/stats/samples.h"

#include "analyze/stats/rank_test.h"
#include "base/statistics.h"

#include <math.h>

/* The share of comparisons between equal systems that may call some case slower. It is under 5%,
 * so that a count over a few hundred trials stays within that. */
static const double false_alarm_rate = 0.04;

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"same", "faster", "slower", "unclear"};
    return names[verdict];
}

struct estimate estimate_of(double *values, size_t count)
{
    sort_values(values, count);
    struct estimate estimate = {count, sorted_median(values, count), NAN, NAN, NAN};
    if (count > 1) {
        const struct interval interval = sorted_median_interval(values, count);
        estimate.low = isfinite(interval.low) ? interval.low : values[0];
        estimate.high = isfinite(interval.high) ? interval.high : values[count - 1];
    }
    return estimate;
}

static double squared_log_deviations(const double *times, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count && count > 1; i++)
        moments_add(&moments, log(times[i]), 0);
    return moments.squared_deviations;
}

static struct interval range_of(const struct estimate *estimate, const double *times)
{
    return (struct interval){fmin(times[0], estimate->low),
                             fmax(times[estimate->count - 1], estimate->high)};
}

void compare_samples(struct compared *one, const double *base, const double *other)
{
    const size_t n = one->base.count, m = one->other.count;
    one->ratio = one->other.time / one->base.time;
    one->low = one->high = NAN;
    if (isfinite(one->base.low) || isfinite(one->other.low)) {
        one->low = fmin(one->other.low, one->other.time) / fmax(one->base.high, one->base.time);
        one->high = fmax(one->other.high, one->other.time) / fmin(one->base.low, one->base.time);
    }
    one->p_value = n + m == 2       ? (double)NAN
                   : one->ratio > 1 ? rank_test(base, n, other, m)
                                    : rank_test(other, m, base, n);
    const struct interval x = range_of(&one->base, base), y = range_of(&one->other, other);
    const double squares = squared_log_deviations(base, n) + squared_log_deviations(other, m);
    const double freedom = (double)(n + m - 2);
    /* Scaled so that its median, and not its mean, is the true variance (Wilson and Hilferty). */
    one->variance = n + m > 2 ? squares / freedom / pow(1 - 2 / (9 * freedom), 3) : (double)NAN;
    one->apart = x.high < y.low || y.high < x.low;
}

/* The launch-to-launch variance of a typical case, or 0 with too few cases to tell. */
static double typical_variance(const struct compared *list, size_t count, double *scratch)
{
    enum { MIN_CASES = 8 };
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(list[i].variance))
            scratch[known++] = list[i].variance;
    sort_values(scratch, known);
    return known >= MIN_CASES ? sorted_median(scratch, known) : 0;
}

/* Among many cases with few repeats, some ranges part by chance. So the ratio must also stand out
 * from the noise that the other cases show. */
static bool stands_out(const struct compared *one, double variance, size_t cases)
{
    /* A median of a few values varies up to half as much again as their mean. */
    const double spread =
        sqrt(1.5 * variance * (1 / (double)one->base.count + 1 / (double)one->other.count));
    return spread <= 0 ||
           erfc(fabs(log(one->ratio)) / spread / M_SQRT2) / 2 <= false_alarm_rate / (double)cases;
}

static double cutoff_for(const struct compared *list, size_t count, bool slower, double *scratch)
{
    size_t tested = 0;
    for (const struct compared *one = list; one < list + count; one++)
        if (one->judgement == BY_RANK_TEST && (one->ratio > 1) == slower)
            scratch[tested++] = one->p_value;
    return benjamini_hochberg(scratch, tested, count, false_alarm_rate);
}

void judge_samples(struct compared *list, size_t count, double threshold, double *scratch)
{
    for (struct compared *one = list; one < list + count; one++) {
        const size_t n = one->base.count, m = one->other.count;
        const bool enough_repeats = rank_test_floor(n, m) <= false_alarm_rate / (double)count;
        one->judgement = n + m == 2 ? BY_ONE_RUN : enough_repeats ? BY_RANK_TEST : BY_RANGES;
    }
    const double cutoffs[] = {cutoff_for(list, count, false, scratch),
                              cutoff_for(list, count, true, scratch)};
    const double variance = typical_variance(list, count, scratch);
    for (struct compared *one = list; one < list + count; one++) {
        const bool clear =
            one->judgement == BY_RANK_TEST
                ? one->p_value <= cutoffs[one->ratio > 1]
                : one->apart && (one->judgement == BY_ONE_RUN || stands_out(one, variance, count));
        one->verdict = fabs(one->ratio - 1) < fmax(threshold, 1e-12) ? VERDICT_SAME
                       : !clear                                      ? VERDICT_UNCLEAR
                       : one->ratio > 1                              ? VERDICT_SLOWER
                                                                     : VERDICT_FASTER;
    }
}
