#include "base/distribution.h"

#include "base/array.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From a nanosecond to a little over an hour. */
enum { BUCKETS_AN_OCTAVE = 192, BUCKETS = 42 * BUCKETS_AN_OCTAVE };
static const double shortest_time = 1e-9;

static void count_in_buckets(uint32_t *buckets, const double *times, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        const double bucket = log2(fmax(times[i] / shortest_time, 1)) * BUCKETS_AN_OCTAVE;
        buckets[(size_t)fmin(bucket, BUCKETS - 1)]++;
    }
}

static bool make_room(struct distribution *distribution, uint64_t needed)
{
    const uint64_t limit = max_u64(distribution->exact_limit, DISTRIBUTION_EXACT_LIMIT);
    if (distribution->buckets)
        return true;
    if (needed <= limit)
        return RESERVE(distribution->values, distribution->count, needed - distribution->count);
    distribution->buckets = calloc(BUCKETS, sizeof *distribution->buckets);
    if (!distribution->buckets)
        return false;
    count_in_buckets(distribution->buckets, distribution->values, distribution->count);
    free(distribution->values);
    distribution->values = NULL;
    return true;
}

bool distribution_add(struct distribution *distribution, const double *times, size_t count)
{
    if (count == 0)
        return true;
    if (!make_room(distribution, distribution->count + count))
        return false;
    if (distribution->count == 0)
        distribution->min = distribution->max = times[0];
    for (size_t i = 0; i < count; i++) {
        distribution->min = fmin(distribution->min, times[i]);
        distribution->max = fmax(distribution->max, times[i]);
    }
    if (distribution->buckets)
        count_in_buckets(distribution->buckets, times, count);
    else
        memcpy(distribution->values + distribution->count, times, count * sizeof *times);
    distribution->count += count;
    distribution->sorted = false;
    return true;
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->values);
    free(distribution->buckets);
    *distribution = (struct distribution){0};
}

/* The time that has `position` others below it. */
static double time_at(struct distribution *distribution, uint64_t position)
{
    if (!distribution->buckets) {
        if (!distribution->sorted)
            sort_values(distribution->values, distribution->count);
        distribution->sorted = true;
        return distribution->values[position];
    }
    size_t bucket = 0;
    for (uint64_t seen = distribution->buckets[0]; seen <= position;)
        seen += distribution->buckets[++bucket];
    const double middle = shortest_time * exp2(((double)bucket + 0.5) / BUCKETS_AN_OCTAVE);
    return fmin(fmax(middle, distribution->min), distribution->max);
}

double distribution_median(struct distribution *distribution)
{
    const uint64_t count = distribution->count;
    if (count == 0)
        return NAN;
    return (time_at(distribution, (count - 1) / 2) + time_at(distribution, count / 2)) / 2;
}

double distribution_percentile(struct distribution *distribution, double fraction)
{
    const uint64_t within = (uint64_t)ceil(fraction * (double)distribution->count - 1e-6);
    if (within == 0 || within >= distribution->count)
        return NAN;
    return time_at(distribution, within - 1);
}

struct tail_record distribution_tail(struct distribution *distribution,
                                     struct tail_point points[TAIL_POINTS])
{
    static const double fractions[TAIL_POINTS] = {
        0.01, 0.1,  0.2,  0.3,   0.4,   0.5,   0.6,    0.7,    0.8,    0.9,
        0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9998, 0.9999, 0.99999};
    struct tail_record tail = {.p50 = distribution_median(distribution),
                               .p90 = distribution_percentile(distribution, 0.9),
                               .p99 = distribution_percentile(distribution, 0.99),
                               .p999 = distribution_percentile(distribution, 0.999),
                               .curve = points};
    for (size_t i = 0; i < TAIL_POINTS; i++) {
        const double seconds = distribution_percentile(distribution, fractions[i]);
        if (!isnan(seconds))
            points[tail.point_count++] = (struct tail_point){fractions[i], seconds};
    }
    return tail;
}
