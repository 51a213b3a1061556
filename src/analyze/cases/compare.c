/* One system's cases against a baseline's: the series that match, size by size. */
#include "analyze/cases/cases.h"
#include "base/units.h"

#include <stdlib.h>

static size_t most_repeats(const struct system *system)
{
    size_t most = 0;
    for (size_t s = 0; s < system->series_count; s++)
        for (size_t i = 0; i < system->series[s].count; i++)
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
    double *const times[] = {arena_array(&scratch, most_repeats(base), sizeof(double)),
                             arena_array(&scratch, most_repeats(other), sizeof(double))};
    struct series_match *matches = NULL;
    const size_t count = match_series(results, base, other, &matches);
    for (size_t i = 0; i < count; i++)
        points += matches[i].base->count;
    comparison->rows = arena_array(&results->arena, points, sizeof *comparison->rows);
    for (size_t s = 0; s < base->series_count; s++)
        for (size_t i = 0; i < base->series[s].count; i++)
            comparison->wanted += base->series[s].points[i].measured > 0;
    for (size_t i = 0; i < count; i++)
        add_rows(&results->arena, comparison, matches[i], times);
    free(matches);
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
