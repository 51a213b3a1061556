/* A set of times, for its median and percentiles. They are kept exactly up to a limit, and in a
 * histogram of fixed size from there on, which is right to 0.2%. */
#ifndef NETBENCH_BASE_DISTRIBUTION_H
#define NETBENCH_BASE_DISTRIBUTION_H

#include "base/base.h"

enum { DISTRIBUTION_EXACT_LIMIT = 16384 };

/* Start from all zeros, or with a higher `exact_limit`. */
struct distribution {
    uint64_t exact_limit;
    uint64_t count;
    double *values;
    bool sorted;
    uint32_t *buckets;
    double min, max;
};

/* False if memory ran out. */
bool distribution_add(struct distribution *distribution, const double *times, size_t count);
void distribution_free(struct distribution *distribution);

double distribution_median(struct distribution *distribution);

/* The smallest time that at least `fraction` of them do not pass. NAN if there are too few for
 * even one to lie beyond it. */
double distribution_percentile(struct distribution *distribution, double fraction);

struct tail_point {
    double fraction, seconds; /* this share of the operations took at most this long */
};

/* Of single operations on the slowest rank. A percentile with too few samples is unknown. */
struct tail_record {
    double p50, p90, p99, p999;
    const struct tail_point *curve;
    size_t point_count;
};

enum { TAIL_POINTS = 20 };

/* The record points into `points`. */
struct tail_record distribution_tail(struct distribution *distribution,
                                     struct tail_point points[TAIL_POINTS]);

#endif
