/* One system against a baseline, case by case. docs/comparing.md gives the method. */
#ifndef NETBENCH_ANALYZE_CASES_COMPARE_H
#define NETBENCH_ANALYZE_CASES_COMPARE_H

#include "analyze/model/results.h"

#define DEFAULT_THRESHOLD 0.05

enum verdict { VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_UNCLEAR, VERDICTS };

/* How a verdict was reached, which depends on the number of repeats. */
enum judgement { BY_ONE_RUN, BY_RANGES, BY_RANK_TEST, JUDGEMENTS };

struct compared {
    uint64_t bytes;
    struct estimate base, other;
    double ratio, low, high; /* the other's time over the baseline's; the interval may be NAN */
    double p_value;          /* of a shift this far in its direction, under the rank test */
    bool means;              /* means were compared, since a side is another tool's */
    enum judgement judgement;
    enum verdict verdict;
};

struct series_pair {
    const struct series *base, *other;
    struct compared *cases; /* at the sizes that both measured */
    size_t count;
};

struct comparison {
    const struct system *base, *other;
    struct series_pair *pairs;
    size_t pair_count, case_count;
    size_t verdicts[VERDICTS], judgements[JUDGEMENTS];
    size_t failed; /* cases of the other that failed in some run */
    size_t wanted; /* cases that the baseline measured */
    size_t absent; /* those of them that the other has no record of, not even a skip */
};

/* Compares each further system with the first. The array lasts as long as the results. Ratios
 * within `threshold` of 1 are the same. */
const struct comparison *compare_systems(struct results *results, double threshold);

const char *verdict_name(enum verdict verdict);

#endif
