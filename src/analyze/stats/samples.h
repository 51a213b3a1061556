/* Two systems' repeats of a figure, as plain samples. docs/comparing.md gives the method. */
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

/* How a verdict was reached, which depends on the number of repeats. */
enum judgement { BY_ONE_RUN, BY_RANGES, BY_RANK_TEST, JUDGEMENTS };

struct compared {
    const struct row_label *label; /* these three are the caller's, to say what was compared */
    uint64_t bytes;
    bool means; /* and not medians, since a side is another tool's */

    struct estimate base, other;
    double ratio, low, high; /* the other's over the baseline's; the interval may be NAN */
    double p_value;          /* of a shift this far in its direction, under the rank test */
    bool apart;              /* the two sides' ranges do not overlap */
    double variance;         /* of the values' logarithms, within a side */
    enum judgement judgement;
    enum verdict verdict;
};

/* Fills in `ratio` to `variance`, given both estimates and their sorted values. */
void compare_samples(struct compared *one, const double *base, const double *other);

/* Gives the verdicts, allowing for their number. `scratch` has room for `count` values. */
void judge_samples(struct compared *list, size_t count, double threshold, double *scratch);

const char *verdict_name(enum verdict verdict);

#endif
