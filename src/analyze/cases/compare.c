#include "analyze/cases/compare.h"

#include "analyze/stats/rank_test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The share of comparisons between equal systems that may call some case slower. It is under 5%,
 * so that a count over a few hundred trials stays within that. */
static const double false_alarm_rate = 0.04;

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"same", "faster", "slower", "unclear"};
    return names[verdict];
}

static int by_series(const void *a, const void *b)
{
    return series_order(((const struct series_pair *)a)->base->first,
                        ((const struct series_pair *)b)->base->first);
}

/* How well two series of different identity can stand for each other; 0 if not at all. */
static int likeness(const struct case_record *a, const struct case_record *b)
{
    if (strcmp(a->kernel, b->kernel) != 0 || !parameter_of(a, "size") != !parameter_of(b, "size"))
        return 0;
    const int ranks = a->ranks == b->ranks ? 2 : !a->ranks || !b->ranks;
    /* Another tool's log, which does not say, was most likely made across the network. */
    const int placement = a->placement == b->placement ? 2
                                                       : a->placement != PLACEMENT_INTRA_NODE &&
                                                             b->placement != PLACEMENT_INTRA_NODE;
    const bool same_place = !parameter_of(a, "in-place") == !parameter_of(b, "in-place");
    return 1 + 32 * !parameters_order(a, b) + 16 * same_place + 4 * ranks + placement;
}

/* The one candidate that is most like `series`, or `count` on a tie or with none. */
static size_t best_match(const struct series *series, const struct series *candidates,
                         const bool *taken, size_t count)
{
    size_t best = count;
    int best_likeness = 0;
    for (size_t i = 0; i < count; i++) {
        const int score = taken[i] ? 0 : likeness(series->first, candidates[i].first);
        if (score >= best_likeness)
            best = score > best_likeness ? i : count;
        best_likeness = score > best_likeness ? score : best_likeness;
    }
    return best;
}

/* Equal series pair up; of the rest, those that are each other's best_match. Fills `pairs`, which
 * has an element for each series of the baseline. */
static void pair_series(struct arena *scratch, const struct system *base,
                        const struct system *other, struct series_pair *pairs)
{
    enum { SEARCH_LIMIT = 20000000 };
    const size_t count = base->series_count;
    struct series_pair *sorted = arena_array(scratch, count, sizeof *sorted);
    bool *base_taken = arena_array(scratch, count, sizeof(bool));
    bool *other_taken = arena_array(scratch, other->series_count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        sorted[i].base = pairs[i].base = &base->series[i];
    qsort(sorted, count, sizeof *sorted, by_series);
    for (size_t i = 0; i < other->series_count; i++) {
        const struct series_pair key = {.base = &other->series[i]};
        const struct series_pair *found = bsearch(&key, sorted, count, sizeof key, by_series);
        if (found) {
            pairs[found->base - base->series].other = &other->series[i];
            other_taken[i] = base_taken[found->base - base->series] = true;
        }
    }
    for (size_t i = 0, searched = 0; i < count && searched < SEARCH_LIMIT; i++) {
        if (base_taken[i])
            continue;
        searched += count + other->series_count;
        const size_t match =
            best_match(pairs[i].base, other->series, other_taken, other->series_count);
        if (match < other->series_count &&
            best_match(&other->series[match], base->series, base_taken, count) == i)
            pairs[i].other = &other->series[match];
    }
}

/* What judging a case needs beyond what is kept of it. */
struct evidence {
    struct compared *compared;
    bool apart;      /* the two sides' ranges do not overlap */
    double variance; /* of the logarithms of the times, within a side */
};

struct trial {
    struct evidence *cases;
    size_t count;
    double *base_times, *other_times;
};

static double squared_log_deviations(const double *times, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count && count > 1; i++)
        moments_add(&moments, log(times[i]), 0);
    return moments.squared_deviations;
}

static struct interval range_of(const struct estimate *estimate, const double *times)
{
    return (struct interval){fmin(times[0], estimate->low),
                             fmax(times[estimate->count - 1], estimate->high)};
}

static bool compare_points(struct trial *trial, const struct point *base, const struct point *other,
                           struct compared *one)
{
    const double *a = trial->base_times, *b = trial->other_times;
    one->bytes = base->bytes;
    one->means = point_has_means_only(base) || point_has_means_only(other);
    one->base = point_estimate(base, one->means, trial->base_times);
    one->other = point_estimate(other, one->means, trial->other_times);
    const size_t n = one->base.count, m = one->other.count;
    if (!n || !m || base->partial || other->partial)
        return false;
    one->ratio = one->other.time / one->base.time;
    one->low = one->high = NAN;
    if (isfinite(one->base.low) || isfinite(one->other.low)) {
        one->low = fmin(one->other.low, one->other.time) / fmax(one->base.high, one->base.time);
        one->high = fmax(one->other.high, one->other.time) / fmin(one->base.low, one->base.time);
    }
    one->p_value = n + m == 2       ? (double)NAN
                   : one->ratio > 1 ? rank_test(a, n, b, m)
                                    : rank_test(b, m, a, n);
    const struct interval x = range_of(&one->base, a), y = range_of(&one->other, b);
    const double squares = squared_log_deviations(a, n) + squared_log_deviations(b, m);
    const double freedom = (double)(n + m - 2);
    /* Scaled so that its median, and not its mean, is the true variance (Wilson and Hilferty). */
    const double variance =
        n + m > 2 ? squares / freedom / pow(1 - 2 / (9 * freedom), 3) : (double)NAN;
    trial->cases[trial->count++] =
        (struct evidence){one, x.high < y.low || y.high < x.low, variance};
    return true;
}

static void compare_pair(struct arena *arena, struct trial *trial, struct series_pair *pair)
{
    pair->cases =
        arena_array(arena, min_u64(pair->base->count, pair->other->count) + 1, sizeof *pair->cases);
    for (size_t i = 0; i < pair->base->count; i++) {
        const struct point *base = &pair->base->points[i];
        const struct point *other = point_at(pair->other, base->bytes);
        if (other && compare_points(trial, base, other, &pair->cases[pair->count]))
            pair->count++;
    }
}

/* The launch-to-launch variance of a typical case, or 0 with too few cases to tell. */
static double typical_variance(const struct trial *trial, double *scratch)
{
    enum { MIN_CASES = 8 };
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        if (isfinite(trial->cases[i].variance))
            scratch[count++] = trial->cases[i].variance;
    sort_values(scratch, count);
    return count >= MIN_CASES ? sorted_median(scratch, count) : 0;
}

/* Among many cases with few repeats, some ranges part by chance. So the ratio must also stand out
 * from the noise that the other cases show. */
static bool stands_out(const struct compared *one, double variance, size_t cases)
{
    /* A median of a few values varies up to half as much again as their mean. */
    const double spread =
        sqrt(1.5 * variance * (1 / (double)one->base.count + 1 / (double)one->other.count));
    return spread <= 0 ||
           erfc(fabs(log(one->ratio)) / spread / M_SQRT2) / 2 <= false_alarm_rate / (double)cases;
}

static double cutoff_for(const struct trial *trial, bool slower, double *scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct compared *one = trial->cases[i].compared;
        if (one->judgement == BY_RANK_TEST && (one->ratio > 1) == slower)
            scratch[count++] = one->p_value;
    }
    return benjamini_hochberg(scratch, count, trial->count, false_alarm_rate);
}

static void judge(const struct trial *trial, double threshold, double *scratch,
                  struct comparison *comparison)
{
    for (size_t i = 0; i < trial->count; i++) {
        struct compared *one = trial->cases[i].compared;
        const size_t n = one->base.count, m = one->other.count;
        const bool enough_repeats =
            rank_test_floor(n, m) <= false_alarm_rate / (double)trial->count;
        one->judgement = n + m == 2 ? BY_ONE_RUN : enough_repeats ? BY_RANK_TEST : BY_RANGES;
    }
    const double cutoffs[] = {cutoff_for(trial, false, scratch), cutoff_for(trial, true, scratch)};
    const double variance = typical_variance(trial, scratch);
    for (size_t i = 0; i < trial->count; i++) {
        struct compared *one = trial->cases[i].compared;
        const bool clear = one->judgement == BY_RANK_TEST
                               ? one->p_value <= cutoffs[one->ratio > 1]
                               : trial->cases[i].apart && (one->judgement == BY_ONE_RUN ||
                                                           stands_out(one, variance, trial->count));
        one->verdict = fabs(one->ratio - 1) < fmax(threshold, 1e-12) ? VERDICT_SAME
                       : !clear                                      ? VERDICT_UNCLEAR
                       : one->ratio > 1                              ? VERDICT_SLOWER
                                                                     : VERDICT_FASTER;
        comparison->verdicts[one->verdict]++;
        comparison->judgements[one->judgement]++;
    }
}

struct census {
    size_t points, most_repeats, failed;
};

static struct census census_of(const struct system *system)
{
    struct census census = {0};
    for (size_t s = 0; s < system->series_count; s++)
        for (size_t i = 0; i < system->series[s].count; i++) {
            const struct point *point = &system->series[s].points[i];
            census.points++;
            census.most_repeats = max_u64(census.most_repeats, point->measured);
            census.failed += point->measured < point->count &&
                             point->repeats[point->measured]->record.status == CASE_FAILED;
        }
    return census;
}

static void count_wanted(const struct series_pair *pair, struct comparison *comparison)
{
    for (size_t i = 0; i < pair->base->count; i++) {
        const struct point *point = &pair->base->points[i];
        comparison->wanted += point->measured > 0;
        comparison->absent +=
            point->measured && !(pair->other && point_at(pair->other, point->bytes));
    }
}

static struct comparison compare_two(struct arena *arena, const struct system *base,
                                     const struct system *other, double threshold)
{
    struct arena scratch = {0};
    const struct census a = census_of(base), b = census_of(other);
    struct comparison comparison = {.base = base, .other = other, .failed = b.failed};
    struct trial trial = {arena_array(&scratch, a.points, sizeof *trial.cases), 0,
                          arena_array(&scratch, a.most_repeats, sizeof(double)),
                          arena_array(&scratch, b.most_repeats, sizeof(double))};
    comparison.pairs = arena_array(arena, base->series_count, sizeof *comparison.pairs);
    pair_series(&scratch, base, other, comparison.pairs);
    for (size_t i = 0; i < base->series_count; i++) {
        struct series_pair pair = comparison.pairs[i];
        count_wanted(&pair, &comparison);
        if (pair.other)
            compare_pair(arena, &trial, &pair);
        if (pair.count)
            comparison.pairs[comparison.pair_count++] = pair;
    }
    comparison.case_count = trial.count;
    judge(&trial, threshold, arena_array(&scratch, trial.count, sizeof(double)), &comparison);
    arena_free(&scratch);
    return comparison;
}

const struct comparison *compare_systems(struct results *results, double threshold)
{
    struct comparison *list = arena_array(&results->arena, results->system_count, sizeof *list);
    for (size_t i = 1; i < results->system_count; i++)
        list[i - 1] =
            compare_two(&results->arena, results->systems, &results->systems[i], threshold);
    return list;
}
