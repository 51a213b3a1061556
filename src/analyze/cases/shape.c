#include "analyze/cases/shape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool is_clear(const struct compared *one)
{
    return one->verdict == VERDICT_FASTER || one->verdict == VERDICT_SLOWER;
}

double gap_of(const struct compared *one)
{
    return fmax(one->ratio, 1 / one->ratio);
}

/* All of one side's repeats beat all of the other's, in a series where that side clearly leads
 * somewhere. With two or three launches a side, no test can say more of one case. */
bool is_borne_out(const struct series_pair *pair, const struct compared *one)
{
    if (one->verdict != VERDICT_UNCLEAR || !(one->low > 1 || one->high < 1))
        return is_clear(one);
    bool agrees = false;
    for (size_t i = 0; i < pair->count; i++)
        agrees =
            agrees || (is_clear(&pair->cases[i]) && (pair->cases[i].ratio > 1) == (one->ratio > 1));
    return agrees;
}

/* A lone run took ten times as long as it did for a larger message. */
static bool is_a_stall(const struct compared *one, const struct compared *end)
{
    const struct estimate *own = one->ratio > 1 ? &one->other : &one->base;
    for (const struct compared *later = one + 1; later < end && own->count < 2; later++)
        if (own->time > 10 * (one->ratio > 1 ? later->other : later->base).time)
            return true;
    return false;
}

/* The widest gap from `one` on, until the other side leads. */
static double lead_from(const struct compared *one, const struct compared *end)
{
    double lead = 0;
    for (const enum verdict side = one->verdict;
         one < end && (one->verdict == side || !is_clear(one)); one++)
        lead = is_clear(one) && !is_a_stall(one, end) ? fmax(lead, gap_of(one)) : lead;
    return lead;
}

struct shape shape_of(const struct series_pair *pair)
{
    const struct compared *const first = pair->cases + (pair->count > 1 && !pair->cases->bytes),
                                 *const end = pair->cases + pair->count, *previous = NULL;
    struct shape shape = {first, end - 1, NULL, first};
    double lead = 0;
    for (const struct compared *one = first; one < end; one++) {
        shape.small =
            size_distance(one->bytes, 8) < size_distance(shape.small->bytes, 8) ? one : shape.small;
        shape.narrowest = gap_of(one) < gap_of(shape.narrowest) ? one : shape.narrowest;
        shape.has_stall = shape.has_stall || is_a_stall(one, end);
        if (!is_borne_out(pair, one) || is_a_stall(one, end))
            continue;
        shape.widest = !shape.widest || gap_of(one) > gap_of(shape.widest) ? one : shape.widest;
        if (!is_clear(one))
            continue;
        if (!previous || previous->verdict != one->verdict) {
            const double next = lead_from(one, end), weight = fmin(lead, next);
            shape.crossings += previous != NULL;
            if (weight > shape.crossing_weight) {
                shape.before = previous;
                shape.after = one;
                shape.crossing_weight = weight;
            }
            lead = next;
        }
        previous = one;
    }
    return shape;
}

static int by_scale(const void *left, const void *right)
{
    const struct series_pair *a = left, *b = right;
    int order = ORDER_OF(a->other->job_ranks, b->other->job_ranks);
    order = order ? order : ORDER_OF(a->other->ranks, b->other->ranks);
    return order ? order : ORDER_OF(a->cases, b->cases);
}

bool is_aside(const struct series_pair *pairs, size_t index)
{
    const struct case_record *own = pairs[index].other;
    while (index > 0 && !strcmp(pairs[index - 1].other->kernel, own->kernel))
        index--;
    return own->job_ranks && !pairs[index].other->job_ranks;
}

size_t sorted_pairs(const struct comparison *comparison, struct series_pair **pairs)
{
    struct series_pair *all = NULL;
    size_t total = 0, count = 0;
    for (struct series_pair pair = {0}; next_pair(comparison, &pair);)
        APPEND(all, total, pair);
    *pairs = NULL;
    for (size_t i = 0; i < total; i++) {
        if (!all[i].count)
            continue;
        const size_t first = count;
        for (size_t k = i; k < total; k++)
            if (all[k].count && !strcmp(all[k].other->kernel, all[i].other->kernel)) {
                APPEND(*pairs, count, all[k]);
                all[k].count = 0;
            }
        if (*pairs)
            qsort(*pairs + first, count - first, sizeof **pairs, by_scale);
    }
    free(all);
    return count;
}
