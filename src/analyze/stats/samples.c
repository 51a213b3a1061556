#include "analyze/stats/samples.h"

#include "analyze/stats/rank_test.h"
#include "base/statistics.h"

#include <math.h>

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
}

enum size_range range_of_size(uint64_t bytes)
{
    return bytes <= KIB ? SMALL_SIZES : bytes <= 64 * KIB ? MEDIUM_SIZES : LARGE_SIZES;
}

const char *size_range_name(enum size_range range)
{
    static const char *const names[] = {"up to 1 KiB", "between 1 and 64 KiB", "above 64 KiB"};
    return names[range];
}
