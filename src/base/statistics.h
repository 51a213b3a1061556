/* Statistics of samples. An unknown result is NAN. */
#ifndef NETBENCH_BASE_STATISTICS_H
#define NETBENCH_BASE_STATISTICS_H

#include "base/base.h"

/* A running summary that merges in any grouping. All zeros is the empty one. It keeps squared
 * deviations from the mean, because a sum of squares cancels when the noise is small. */
struct moments {
    uint64_t count;
    double mean, squared_deviations;
    double min, max;
    int64_t min_rank, max_rank; /* the lowest rank on a tie */
};

void moments_add(struct moments *moments, double value, int64_t rank);
void moments_merge(struct moments *into, const struct moments *other);

/* Moments as records hold them. `stddev` is the population's. An unknown rank is -1. */
struct spread {
    double min, avg, max, stddev;
    int64_t min_rank, max_rank;
};

struct spread moments_spread(const struct moments *moments);
struct spread spread_unknown(void);

void sort_values(double *values, size_t count);

/* The mean of the middle two for an even count. */
double sorted_median(const double *sorted, size_t count);

struct interval {
    double low, high;
};

enum { INTERVAL_MIN_COUNT = 6 };

/* At least 95% confidence for the median of independent values, from their order alone, so for
 * any distribution. Unknown below INTERVAL_MIN_COUNT values. */
struct interval sorted_median_interval(const double *sorted, size_t count);

#endif
