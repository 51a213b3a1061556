/* One system's cases against a baseline's: which series stand for each other, size by size. */
#include "analyze/cases/cases.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

struct series_match {
    const struct series *base, *other;
};

static int by_series(const void *a, const void *b)
{
    return series_order(((const struct series_match *)a)->base->first,
                        ((const struct series_match *)b)->base->first);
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
                        const struct system *other, struct series_match *pairs)
{
    enum { SEARCH_LIMIT = 20000000 };
    const size_t count = base->series_count;
    struct series_match *sorted = arena_array(scratch, count, sizeof *sorted);
    bool *base_taken = arena_array(scratch, count, sizeof(bool));
    bool *other_taken = arena_array(scratch, other->series_count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        sorted[i].base = pairs[i].base = &base->series[i];
    qsort(sorted, count, sizeof *sorted, by_series);
    for (size_t i = 0; i < other->series_count; i++) {
        const struct series_match key = {.base = &other->series[i]};
        const struct series_match *found = bsearch(&key, sorted, count, sizeof key, by_series);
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

static size_t most_repeats(const struct system *system, size_t *points)
{
    size_t most = 0;
    for (size_t s = 0; s < system->series_count; s++)
        for (size_t i = 0; i < system->series[s].count; i++, ++*points)
            most = max_u64(most, system->series[s].points[i].measured);
    return most;
}

void note_failed_cases(struct results *results, struct comparison *comparison)
{
    (void)results;
    const struct system *other = comparison->other;
    for (const struct series *series = other->series; series < other->series + other->series_count;
         series++)
        for (const struct point *point = series->points; point < series->points + series->count;
             point++) {
            const struct case_record *record =
                &point->repeats[point->measured % point->count]->record;
            if (record->status == CASE_FAILED)
                note_failure(
                    comparison,
                    text_of("%s at %s", record->kernel, format_size(point->bytes).text).text,
                    record->reason);
        }
}

/* `times` has room for each side's repeats. */
static void add_rows(struct arena *arena, struct comparison *comparison, struct series_match match,
                     double *const times[2])
{
    const struct case_record *series = match.other->first;
    const struct row_label own = {
        series->kernel,  series->ranks, QUANTITY_TIME, true, .base_series = match.base->first,
        .series = series};
    const struct row_label *label = arena_copy(arena, &own, sizeof own);
    for (const struct point *base = match.base->points;
         base < match.base->points + match.base->count; base++) {
        const struct point *other = point_at(match.other, base->bytes);
        if (!other || base->partial || other->partial)
            continue;
        const bool means = point_has_means_only(base) || point_has_means_only(other);
        struct compared one = {label, base->bytes, means, point_estimate(base, means, times[0]),
                               point_estimate(other, means, times[1])};
        if (!one.base.count || !one.other.count)
            continue;
        compare_samples(&one, times[0], times[1]);
        comparison->rows[comparison->count++] = one;
    }
}

void compare_cases(struct results *results, struct comparison *comparison)
{
    const struct system *base = comparison->base, *other = comparison->other;
    struct arena scratch = {0};
    size_t points = 0;
    double *const times[] = {
        arena_array(&scratch, most_repeats(base, &points), sizeof(double)),
        arena_array(&scratch, most_repeats(other, &(size_t){0}), sizeof(double))};
    struct series_match *matches = arena_array(&scratch, base->series_count, sizeof *matches);
    comparison->rows = arena_array(&results->arena, points, sizeof *comparison->rows);
    pair_series(&scratch, base, other, matches);
    for (size_t s = 0; s < base->series_count; s++) {
        for (size_t i = 0; i < base->series[s].count; i++)
            comparison->wanted += base->series[s].points[i].measured > 0;
        if (matches[s].other)
            add_rows(&results->arena, comparison, matches[s], times);
    }
    comparison->common = comparison->count;
    judge_samples(comparison->rows, comparison->count, comparison->threshold,
                  arena_array(&scratch, comparison->count, sizeof(double)));
    arena_free(&scratch);
    if (comparison->common || comparison->failed)
        warn_of_unlike_cases(results, comparison);
}

bool next_pair(const struct comparison *comparison, struct series_pair *pair)
{
    const struct compared *first = pair->cases ? pair->cases + pair->count : comparison->rows;
    const struct compared *const end = first ? comparison->rows + comparison->count : NULL;
    if (first == end)
        return false;
    *pair = (struct series_pair){first->label->base_series, first->label->series, first};
    while (first + pair->count < end && first[pair->count].label == first->label)
        pair->count++;
    return true;
}
