/* Tests that assume nothing about how launch times are distributed. */
#ifndef NETBENCH_ANALYZE_STATS_RANK_TEST_H
#define NETBENCH_ANALYZE_STATS_RANK_TEST_H

#include "base/base.h"

/* Mann and Whitney's one-sided test: the p-value, which is the chance, were both samples from one
 * source, of `high` lying at least this far above `low`. Both are sorted. Exact for small samples;
 * ties count against the difference. */
double rank_test(const double *low, size_t low_count, const double *high, size_t high_count);

/* The least that rank_test can give for these counts. */
double rank_test_floor(size_t low_count, size_t high_count);

/* Benjamini and Hochberg's allowance for `total` tests: the largest p-value that still counts, or
 * 0. The tests not in `p_values`, which it sorts, count as saying nothing. */
double benjamini_hochberg(double *p_values, size_t count, size_t total, double rate);

#endif
