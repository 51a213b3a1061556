/* Two systems' repeats of a figure, as plain samples. docs/gates.md gives the method. */
#ifndef NETBENCH_ANALYZE_STATS_SAMPLES_H
#define NETBENCH_ANALYZE_STATS_SAMPLES_H

#include "base/base.h"

#define DEFAULT_THRESHOLD 0.05

/* A figure over its repeats. Less is better, as with a time. */
struct estimate {
    size_t count;     /* the rest is NAN if this is 0 */
    double time;      /* their median */
    double low, high; /* the 95% interval or else the range; a lone repeat's own interval, or NAN */
    double moved_bytes;
};

/* Sorts the values. */
struct estimate estimate_of(double *values, size_t count);

enum verdict { VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_UNCLEAR, VERDICTS };

/* The test that a verdict rests on. */
enum judgement { BY_ONE_RUN, BY_T_TEST, BY_RANK_TEST, JUDGEMENTS };

/* What was tested: the case alone, its range of sizes, or its whole series. */
enum evidence { OF_NOTHING, OF_CASE, OF_RANGE, OF_SERIES };

/* One launch's figure. Figures that one launch measured have the same `launch`. */
struct repeat {
    uint64_t launch;
    double value;
};

struct compared {
    const struct row_label *label; /* these three are the caller's, to say what was compared */
    uint64_t bytes;
    bool means; /* and not medians, since a side is another tool's */

    struct estimate base, other;
    double ratio, low, high;         /* the other's over the baseline's; the interval may be NAN */
    double p_value;                  /* of a shift this far in its direction, under the rank test */
    const struct repeat *repeats[2]; /* the baseline's and the other's, as many as they count */

    /* judge_rows fills in the rest. */
    enum judgement judgement;
    enum evidence evidence;
    enum verdict verdict;
    double clear_ratio; /* as much of `ratio` as the evidence bears out; 1 for none */
    double
        least_ratio;  /* what its range of sizes and its noise leave of `ratio`, if it is steady */
    double deviation; /* of its logarithm from launch to launch; NAN with one a side */
};

/* Fills in `ratio` to `p_value`, given both estimates and their sorted values. */
void compare_samples(struct compared *one, const double *base, const double *other);

/* Sizes that a network treats alike, and that are evidence for each other. */
enum size_range { SMALL_SIZES, MEDIUM_SIZES, LARGE_SIZES, RANGE_COUNT };
enum size_range range_of_size(uint64_t bytes);
const char *size_range_name(enum size_range range); /* "up to 1 KiB" */

const char *verdict_name(enum verdict verdict);

#endif
