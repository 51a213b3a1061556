/* Tests that assume nothing about how launch times are distributed. */
#ifndef NETBENCH_ANALYZE_STATS_RANK_TEST_H
#define NETBENCH_ANALYZE_STATS_RANK_TEST_H

#include "base/base.h"

/* Mann and Whitney's one-sided test: the p-value, which is the chance, were both samples from one
 * source, of `high` lying at least this far above `low`. Both are sorted. Exact for small samples;
 * ties count against the difference. */
double rank_test(const double *low, size_t low_count, const double *high, size_t high_count);

/* Wald and Wolfowitz's runs test, for orders that start in `low` and end in `high`: the chance of
 * changing sides as seldom. It finds a shift that is smaller than the gap between two modes. It is
 * 1 for any other order, and with a tie. */
double runs_test(const double *low, size_t low_count, const double *high, size_t high_count);

#endif
