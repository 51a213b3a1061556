#include "analyze/stats/rank_test.h"

#include <math.h>

enum { EXACT_LIMIT = 900 }; /* pairs of values */

static double log_chance_of_one_order(size_t low_count, size_t high_count)
{
    const double n = (double)low_count, m = (double)high_count;
    return lgamma(n + 1) + lgamma(m + 1) - lgamma(n + m + 1);
}

/* The orderings with each number of inversions are the coefficients of a Gaussian binomial, the
 * product over i of (1 - q^(m+i)) / (1 - q^i). */
static double exact_p_value(size_t n, size_t m, size_t inversions)
{
    double ways[EXACT_LIMIT + 1];
    for (size_t u = 0; u <= inversions; u++)
        ways[u] = u == 0;
    for (size_t i = 1; i <= n; i++) {
        for (size_t u = inversions; u >= m + i; u--)
            ways[u] -= ways[u - m - i];
        for (size_t u = i; u <= inversions; u++)
            ways[u] += ways[u - i];
    }
    double total = 0;
    for (size_t u = 0; u <= inversions; u++)
        total += ways[u];
    return total * exp(log_chance_of_one_order(n, m));
}

double rank_test(const double *low, size_t low_count, const double *high, size_t high_count)
{
    uint64_t halves = 0; /* an inverted pair is two, and a tie one */
    for (size_t i = 0, below = 0, up_to = 0; i < low_count; i++) {
        while (below < high_count && high[below] < low[i])
            below++;
        while (up_to < high_count && high[up_to] <= low[i])
            up_to++;
        halves += below + up_to;
    }
    const uint64_t inversions = (halves + 1) / 2;
    if (low_count * high_count <= EXACT_LIMIT)
        return exact_p_value(low_count, high_count, inversions);
    const double n = (double)low_count, m = (double)high_count;
    const double z = (n * m / 2 - (double)inversions - 0.5) / sqrt(n * m * (n + m + 1) / 12);
    return inversions ? erfc(z / M_SQRT2) / 2 : exp(log_chance_of_one_order(low_count, high_count));
}

double runs_test(const double *low, size_t low_count, const double *high, size_t high_count)
{
    if (*low >= *high || low[low_count - 1] >= high[high_count - 1])
        return 1;
    size_t low_runs = 1;
    for (size_t i = 1, below = 0; i < low_count; i++) {
        const size_t before = below;
        while (high[below] < low[i])
            below++;
        if (high[below] <= low[i])
            return 1;
        low_runs += below > before;
    }
    /* Each side is cut into k runs in (count - 1 choose k - 1) ways. */
    double total = 0, log_ways = 0;
    for (size_t k = 1; k <= low_runs; k++) {
        total += exp(log_ways + log_chance_of_one_order(low_count, high_count));
        log_ways += log((double)(low_count - k) * (double)(high_count - k) / (double)(k * k));
    }
    return total;
}
