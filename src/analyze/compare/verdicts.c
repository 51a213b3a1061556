/* From launches to verdicts. Noise is shared by a launch, so every test has one value a launch. */
#include "analyze/compare/comparison.h"
#include "analyze/stats/rank_test.h"
#include "analyze/stats/shift.h"

#include <math.h>
#include <stdlib.h>

/* The p-values that count. They are fixed, so that one kernel's verdict needs no other kernel.
 * scripts/benchmarks/gate-power shows what they give. */
static const double case_level = 0.00001, settled_case_level = 0.0005;
static const double range_level = 0.001, suite_level = 0.003;
static const double agreeing_level = 0.005, agreeing_suite_level = 0.025, steady_level = 0.025;
/* Modes seldom move the large messages of a whole suite this far, so less evidence will do. */
static const double gross_ratio = 1.5, gross_level = 0.01;

enum { ENOUGH_LAUNCHES = 10, MANY_LAUNCHES = 16, MIN_SERIES = 3 /* of a suite */ };

struct scores {
    struct repeat *items;
    size_t count;
};

struct tested {
    struct shift all, usual; /* with the odd launches, and without */
    double rank_p_value, runs_p_value;
    double ends; /* the lesser of the differences between the best launches, and the worst */
};

static int by_launch(const void *left, const void *right)
{
    const struct repeat *a = left, *b = right;
    return a->launch != b->launch ? ORDER_OF(a->launch, b->launch) : ORDER_OF(a->value, b->value);
}

/* Leaves one score a launch: the mean of those that it has, or for a suite their median. */
static void merge_launches(struct scores *scores, bool of_suite)
{
    struct repeat *items = scores->items;
    size_t count = 0;
    qsort(items, scores->count, sizeof *items, by_launch);
    for (size_t first = 0, end = 0; first < scores->count; first = end) {
        double sum = 0;
        for (; end < scores->count && items[end].launch == items[first].launch; end++)
            sum += items[end].value;
        const double median =
            (items[(first + end - 1) / 2].value + items[(first + end) / 2].value) / 2;
        if (!of_suite || end - first >= MIN_SERIES)
            items[count++] = (struct repeat){items[first].launch,
                                             of_suite ? median : sum / (double)(end - first)};
    }
    scores->count = count;
}

static bool has_repeats(const struct compared *one)
{
    return one->base.count + one->other.count > 2;
}

static size_t count_repeats(const struct compared *rows, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += rows[i].base.count + rows[i].other.count;
    return total;
}

/* Each launch's mean log time over the rows. A time counts from the middle of its row's two sides,
 * so a launch may lack some sizes. */
static struct scores score_launches(struct arena *arena, const struct compared *rows, size_t count,
                                    size_t side)
{
    struct scores scores = {arena_array(arena, count_repeats(rows, count), sizeof *scores.items)};
    for (const struct compared *one = rows; one < rows + count; one++) {
        const double middle = sqrt(one->base.time) * sqrt(one->other.time);
        for (size_t i = 0; has_repeats(one) && i < (side ? one->other : one->base).count; i++)
            scores.items[scores.count++] = (struct repeat){
                one->repeats[side][i].launch, log(one->repeats[side][i].value / middle)};
    }
    merge_launches(&scores, false);
    return scores;
}

static struct tested test_scores(struct arena *arena, const struct scores *sides)
{
    if (!sides[0].count || !sides[1].count)
        return (struct tested){{.deviation = NAN}, {.deviation = NAN}, 1, 1};
    struct sample samples[2];
    for (size_t side = 0; side < 2; side++) {
        const size_t count = sides[side].count;
        samples[side] = (struct sample){arena_array(arena, count, sizeof(double)), count};
        for (size_t i = 0; i < count; i++)
            samples[side].values[i] = sides[side].items[i].value;
        sort_values(samples[side].values, count);
    }
    double *scratch = arena_array(arena, sides[0].count + sides[1].count, sizeof *scratch);
    const struct shift usual = shift_without_odd(samples[0], samples[1], scratch);
    const struct sample low = samples[usual.difference < 0], high = samples[usual.difference >= 0];
    const double ends =
        fmin(*high.values - *low.values, high.values[high.count - 1] - low.values[low.count - 1]);
    return (struct tested){shift_of(samples[0], samples[1]), usual,
                           rank_test(low.values, low.count, high.values, high.count),
                           runs_test(low.values, low.count, high.values, high.count),
                           copysign(ends, usual.difference)};
}

static struct tested test_rows(struct arena *arena, const struct compared *rows, size_t count)
{
    const struct scores sides[] = {score_launches(arena, rows, count, 0),
                                   score_launches(arena, rows, count, 1)};
    return test_scores(arena, sides);
}

/* How many of the rows, from the first on, are of its series; or of its range of sizes too. */
static size_t span_of(const struct compared *rows, size_t count, bool one_range)
{
    size_t span = 1;
    while (span < count && rows[span].label == rows->label &&
           (!one_range || range_of_size(rows[span].bytes) == range_of_size(rows->bytes)))
        span++;
    return span;
}

/* Credits the rows that moved the same way with a shift that a test found. */
static void bear_out(struct compared *rows, size_t count, struct shift shift, double threshold,
                     enum judgement judgement, enum evidence evidence)
{
    for (struct compared *one = rows; one < rows + count; one++) {
        const double own = log(one->ratio), shown = fmin(fabs(own), fabs(shift.difference));
        if (!has_repeats(one) || own * shift.difference <= 0 ||
            fabs(expm1(shift.difference)) < threshold || shown <= fabs(log(one->clear_ratio)))
            continue;
        one->clear_ratio = exp(copysign(shown, own));
        one->judgement = judgement;
        one->evidence = evidence;
    }
}

/* So few launches may all land in one mode by chance, and those of the other side in another. */
static bool may_be_a_mode(struct shift shift)
{
    return shift.counts[0] + shift.counts[1] < ENOUGH_LAUNCHES &&
           fabs(shift.difference) < log(MAX_MODE_RATIO);
}

/* It asks whether the shift passes half of the threshold, and not only 0. */
static bool passes_t_test(struct shift shift, double level, double threshold)
{
    return shift_p_value(shift, log1p(threshold) / 2) <= (may_be_a_mode(shift) ? level / 5 : level);
}

/* Modes come from where the ranks landed, which large messages feel the least. */
static bool stands_alone(struct shift shift, enum size_range range, double level, double threshold)
{
    return passes_t_test(shift, level, threshold) &&
           (range == LARGE_SIZES || !may_be_a_mode(shift));
}

/* For noise of any kind: the t-test at a strict level, or a test of ranks that can reach that. */
static void test_strictly(struct compared *rows, size_t count, const struct tested *tested,
                          double level, double threshold)
{
    const enum evidence evidence = count > 1 ? OF_RANGE : OF_CASE;
    if (stands_alone(tested->all, range_of_size(rows->bytes), level, threshold))
        bear_out(rows, count, tested->all, threshold, BY_T_TEST, evidence);
    else if (tested->rank_p_value <= level)
        bear_out(rows, count, tested->usual, threshold, BY_RANK_TEST, evidence);
    else if (tested->runs_p_value <= level)
        bear_out(rows, count, (struct shift){tested->ends}, threshold, BY_RANK_TEST, evidence);
}

/* With one launch a side, there are only the intervals within those launches. */
static void judge_lone_row(struct compared *one)
{
    one->judgement = BY_ONE_RUN;
    one->deviation = NAN;
    if (!(one->low <= 1 && one->high >= 1)) {
        one->clear_ratio = one->ratio;
        one->evidence = OF_CASE;
    }
}

/* One series in one range of sizes. */
struct range {
    struct compared *rows;
    size_t count;
    struct tested together, *cases;
    double typical_deviation; /* the median of its cases' */
};

static struct range test_range(struct arena *arena, struct compared *rows, size_t count)
{
    struct tested *cases = arena_array(arena, count, sizeof *cases);
    double *deviations = arena_array(arena, count, sizeof *deviations);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (has_repeats(&rows[i])) {
            cases[i] = test_rows(arena, &rows[i], 1);
            deviations[known++] = cases[i].usual.deviation;
        }
    sort_values(deviations, known);
    return (struct range){rows, count, test_rows(arena, rows, count), cases,
                          sorted_median(deviations, known)};
}

static void judge_case(struct compared *one, struct tested own, const struct range *range,
                       double threshold, bool is_steady)
{
    /* Among many cases, some look quiet by chance. */
    own.all.deviation = fmax(own.all.deviation, range->typical_deviation);
    one->deviation = own.usual.deviation = fmax(own.usual.deviation, range->typical_deviation);
    test_strictly(one, 1, &own, case_level, threshold);
    if (one->base.count + one->other.count >= MANY_LAUNCHES &&
        passes_t_test(own.all, settled_case_level, threshold))
        bear_out(one, 1, own.all, threshold, BY_T_TEST, OF_CASE);
    if (!is_steady)
        return;
    if (shift_p_value(own.usual, log1p(threshold)) <= steady_level / 2)
        bear_out(one, 1, own.usual, threshold, BY_T_TEST, OF_CASE);
    own.usual.deviation = range->typical_deviation;
    one->least_ratio = fmin(one->ratio, fmax(exp(range->together.usual.difference),
                                             one->ratio / exp(2 * standard_error(own.usual))));
}

static void judge_range(const struct range *range, double threshold, bool is_steady)
{
    const struct shift usual = range->together.usual;
    if (is_steady && shift_p_value(usual, 0) <= steady_level &&
        fabs(usual.difference) - standard_error(usual) > log1p(threshold))
        bear_out(range->rows, range->count, usual, threshold, BY_T_TEST,
                 range->count > 1 ? OF_RANGE : OF_CASE);
    test_strictly(range->rows, range->count, &range->together, range_level, threshold);
    for (size_t i = 0; i < range->count; i++)
        if (has_repeats(&range->rows[i]))
            judge_case(&range->rows[i], range->cases[i], range, threshold, is_steady);
        else
            judge_lone_row(&range->rows[i]);
}

/* Whether there are several ranges, and each shows a shift the same way. */
static bool all_agree(const struct shift *shifts, size_t count, double level, double threshold)
{
    bool agree = count > 1;
    for (size_t i = 0; agree && i < count; i++)
        agree = shifts[i].difference * shifts->difference > 0 &&
                passes_t_test(shifts[i], level, threshold);
    return agree;
}

static void judge_series(struct compared *rows, size_t count, double threshold)
{
    struct arena arena = {0};
    struct range ranges[RANGE_COUNT];
    struct shift shifts[RANGE_COUNT] = {{0}};
    struct moments variance = {0};
    size_t used = 0;
    for (size_t first = 0; used < RANGE_COUNT && first < count; first += ranges[used++].count) {
        ranges[used] = test_range(&arena, rows + first, span_of(rows + first, count - first, true));
        shifts[used] = ranges[used].together.all;
        if (isfinite(ranges[used].typical_deviation))
            moments_add(&variance, pow(ranges[used].typical_deviation, 2), 0);
    }
    const bool agree = all_agree(shifts, used, agreeing_level, threshold);
    for (size_t i = 0; i < used; i++) {
        if (agree)
            bear_out(ranges[i].rows, ranges[i].count, shifts[i], threshold, BY_T_TEST, OF_SERIES);
        /* Large messages may be very steady on a machine whose small ones are not. */
        const bool is_steady = sqrt(variance.mean) <= STEADY_DEVIATION ||
                               (range_of_size(ranges[i].rows->bytes) == LARGE_SIZES &&
                                ranges[i].typical_deviation <= STEADY_DEVIATION / 4);
        judge_range(&ranges[i], threshold, is_steady);
    }
    arena_free(&arena);
}

void judge_rows(struct compared *rows, size_t count, double threshold)
{
    for (size_t i = 0; i < count; i++) {
        rows[i].judgement = BY_T_TEST;
        rows[i].clear_ratio = 1;
        rows[i].least_ratio = rows[i].ratio;
    }
    for (size_t first = 0, span = 0; first < count; first += span)
        judge_series(rows + first, span = span_of(rows + first, count - first, false), threshold);
    for (size_t i = 0; i < count; i++)
        rows[i].verdict = fabs(rows[i].ratio - 1) < fmax(threshold, 1e-12) ? VERDICT_SAME
                          : rows[i].evidence == OF_NOTHING                 ? VERDICT_UNCLEAR
                          : rows[i].ratio > 1                              ? VERDICT_SLOWER
                                                                           : VERDICT_FASTER;
}

/* A launch's score is the median of its series', so no one kernel moves it. */
static struct tested test_suite(struct arena *arena, struct comparison *comparison,
                                enum size_range range)
{
    const struct compared *rows = comparison->rows;
    const size_t count = comparison->count, room = count_repeats(rows, count);
    struct scores sides[] = {{arena_array(arena, room, sizeof(struct repeat))},
                             {arena_array(arena, room, sizeof(struct repeat))}};
    for (size_t first = 0, span = 0; first < count; first += span) {
        span = span_of(rows + first, count - first, true);
        for (size_t side = 0; side < 2 && range_of_size(rows[first].bytes) == range; side++) {
            const struct scores own = score_launches(arena, rows + first, span, side);
            for (size_t i = 0; i < own.count; i++)
                sides[side].items[sides[side].count++] = own.items[i];
            comparison->suite[range].series_count += side && own.count;
        }
    }
    merge_launches(&sides[0], true);
    merge_launches(&sides[1], true);
    return test_scores(arena, sides);
}

void judge_suite(struct comparison *comparison)
{
    struct arena arena = {0};
    struct tested tests[RANGE_COUNT];
    struct shift shifts[RANGE_COUNT] = {{0}};
    size_t used = 0;
    for (enum size_range range = 0; range < RANGE_COUNT; range++) {
        tests[range] = test_suite(&arena, comparison, range);
        if (comparison->suite[range].series_count >= MIN_SERIES)
            shifts[used++] = tests[range].usual;
    }
    const double threshold = comparison->threshold;
    const bool agree = all_agree(shifts, used, agreeing_suite_level, threshold);
    for (enum size_range range = 0; range < RANGE_COUNT; range++) {
        struct suite_verdict *verdict = &comparison->suite[range];
        const struct shift all = tests[range].all;
        const bool is_gross = range == LARGE_SIZES && all.difference > log(gross_ratio) &&
                              shift_p_value(all, log1p(threshold)) <= gross_level;
        const bool by_all = is_gross || stands_alone(all, range, suite_level, threshold);
        verdict->ratio = exp((by_all ? all : tests[range].usual).difference);
        verdict->is_slower = verdict->series_count >= MIN_SERIES &&
                             verdict->ratio > 1 + threshold &&
                             (by_all || agree || tests[range].rank_p_value <= suite_level);
    }
    arena_free(&arena);
}
