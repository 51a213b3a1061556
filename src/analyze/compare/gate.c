#include "analyze/compare/gate.h"

#include "analyze/stats/shift.h"

#include <math.h>

static bool is_past(const struct gate *gate, double ratio)
{
    return ratio > (1 + gate->share) * (1 + 1e-12);
}

/* Two launches or more, and a third of them, are further from the whole baseline than a mode is. */
static bool is_erratic(const struct gate *gate, const struct compared *one)
{
    double slowest = 0;
    size_t far = 0;
    for (size_t i = 0; one->repeats[0] && i < one->base.count; i++)
        slowest = fmax(slowest, one->repeats[0][i].value);
    for (size_t i = 0; slowest > 0 && i < one->other.count; i++)
        far += one->repeats[1][i].value > MAX_MODE_RATIO * slowest + gate->slack &&
               is_past(gate, one->repeats[1][i].value / slowest);
    return far >= 2 && 3 * far >= one->other.count;
}

enum standing standing_of(const struct gate *gate, const struct comparison *comparison,
                          const struct compared *one)
{
    const struct suite_verdict *suite = &comparison->suite[range_of_size(one->bytes)];
    if (!one->label->is_gated)
        return ROW_WITHIN;
    if (!is_past(gate, one->ratio) ||
        (one->label->quantity == QUANTITY_TIME && one->other.time - one->base.time <= gate->slack))
        return is_erratic(gate, one) ? ROW_ERRATIC : ROW_WITHIN;
    if (is_past(gate, one->clear_ratio) || (suite->is_slower && is_past(gate, suite->ratio)))
        return ROW_SLOWER;
    return is_past(gate, one->least_ratio) ? ROW_OPEN
           : is_erratic(gate, one)         ? ROW_ERRATIC
                                           : ROW_IN_NOISE;
}

/* The usual size of a sample for a t-test, at the level of a range of sizes and a power of 80%. */
static double launches_for(const struct compared *one)
{
    const double deviates = 3.3 + 0.84, have = (double)min_u64(one->base.count, one->other.count);
    const double need = 2 * pow(deviates * one->deviation / log(one->ratio), 2) + 2;
    return fmin(MAX_LAUNCHES, ceil(fmax(need, have + 2)));
}

struct gate_result apply_gate(const struct gate *gate, const struct comparison *comparison,
                              const struct run *unfinished)
{
    struct gate_result result = {.failed = comparison->failed,
                                 .missing =
                                     comparison->missing.count + comparison->lost_hosts.count,
                                 .unfinished = unfinished};
    struct arena arena = {0};
    double *launches = arena_array(&arena, comparison->count, sizeof *launches);
    for (size_t i = 0; i < comparison->count; i++) {
        const enum standing standing = standing_of(gate, comparison, &comparison->rows[i]);
        if (standing == ROW_OPEN)
            launches[result.rows[ROW_OPEN]] = launches_for(&comparison->rows[i]);
        result.rows[standing]++;
    }
    const size_t open = result.rows[ROW_OPEN],
                 misses = result.rows[ROW_SLOWER] + comparison->lost_hosts.count;
    sort_values(launches, open);
    result.outcome =
        misses > gate->allowed || result.failed || unfinished ? OUTCOME_FAIL
        : misses + open + result.rows[ROW_ERRATIC] > gate->allowed || comparison->missing.count
            ? OUTCOME_UNDECIDED
            : OUTCOME_PASS;
    if (open && result.outcome == OUTCOME_UNDECIDED)
        result.launches = (uint64_t)launches[(open - 1) / 2];
    arena_free(&arena);
    return result;
}

void merge_results(struct gate_result *into, const struct gate_result *one)
{
    into->outcome = one->outcome > into->outcome ? one->outcome : into->outcome;
    for (size_t i = 0; i < STANDINGS; i++)
        into->rows[i] += one->rows[i];
    into->failed += one->failed;
    into->missing += one->missing;
    into->unfinished = into->unfinished ? into->unfinished : one->unfinished;
    into->launches = max_u64(into->launches, one->launches);
}
