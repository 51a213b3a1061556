/* What is odd in a run's curves: cliffs, and collectives that lose to calls that do as much. */
#ifndef NETBENCH_RECORDS_REMARKS_H
#define NETBENCH_RECORDS_REMARKS_H

#include "records/record.h"

/* A rate and the ends of its interval, which may be NAN. */
struct rate_range {
    double rate, low, high;
};

/* How many times the rate falls from one size to the next, or 0 unless that is a cliff: a fall of
 * 1.5 times even between the nearest ends of the two intervals. */
double cliff_between(struct rate_range smaller, struct rate_range larger);

enum { MAX_CLIFFS = 3, KEPT_COLLECTIVES = 14, KEPT_SIZES = 26, MAX_REMARKS = MAX_CLIFFS + 2 };

struct cliff {
    char kernel[40], series[88];
    uint64_t from, to;
    double fall;
};

/* A collective at its most ranks, with a size for each power of two. */
struct kept_curve {
    uint64_t ranks;
    enum placement placement;
    struct kept_time {
        uint32_t bytes;
        float time, low, high;
    } times[KEPT_SIZES];
};

/* All zeros is the empty one. It holds no pointers, so ranks can send it. */
struct remarks {
    struct cliff cliffs[MAX_CLIFFS]; /* the steepest first, one a kernel */
    struct kept_curve collectives[KEPT_COLLECTIVES];
};

/* One series, smallest size first. */
void remarks_add(struct remarks *remarks, const struct case_record *cases, size_t count);

/* Returns how many lines there are. */
size_t remarks_lines(const struct remarks *remarks, struct long_text lines[MAX_REMARKS]);

#endif
