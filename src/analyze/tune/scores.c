#include "analyze/tune/scores.h"

#include "analyze/stats/shift.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Each time counts from the first launch's, so a launch may lack some cases. */
static double mean_log(const struct scores *scores, const double *times, size_t first, size_t count)
{
    struct moments logs = {0};
    for (size_t i = first; i < first + count; i++)
        if (times[i] > 0)
            moments_add(&logs, log(times[i] / scores->reference[i]), 0);
    return logs.count ? logs.mean : (double)NAN;
}

void scores_add(struct scores *scores, struct lap lap, const double *times)
{
    if (!scores->reference)
        scores->reference = arena_copy(&scores->arena, times, scores->case_count * sizeof *times);
    double *own = arena_array(&scores->arena, FIRST_BAND + 2 * scores->band_count, sizeof *own);
    double *bands = own + FIRST_BAND, *sorted = bands + scores->band_count;
    own[OVERALL] = mean_log(scores, times, 0, scores->case_count);
    for (size_t i = 0; i < scores->band_count; i++)
        bands[i] = mean_log(scores, times, scores->bands[i].first, scores->bands[i].count);
    /* As in a gate, a range's score is the median of its series', so no one kernel moves it. */
    for (enum size_range range = 0; range < RANGE_COUNT; range++) {
        size_t count = 0;
        for (size_t i = 0; i < scores->band_count; i++)
            if (scores->bands[i].range == range && isfinite(bands[i]))
                sorted[count++] = bands[i];
        sort_values(sorted, count);
        own[FIRST_RANGE + range] = count ? sorted_median(sorted, count) : (double)NAN;
    }
    lap.scores = own;
    APPEND(scores->laps, scores->lap_count, lap);
}

void scores_free(struct scores *scores)
{
    free(scores->laps);
    arena_free(&scores->arena);
}

struct standings standings_of(struct arena *arena, const struct scores *scores, size_t score,
                              size_t candidates)
{
    struct standings all = {arena_array(arena, candidates, sizeof(double)), NAN,
                            arena_array(arena, candidates, sizeof(size_t))};
    double squares = 0;
    for (const struct lap *lap = scores->laps; lap < scores->laps + scores->lap_count; lap++) {
        for (size_t i = 0; lap > scores->laps && lap->heat != lap[-1].heat && i < candidates; i++)
            all.counts[i] = 0;
        if (isnan(lap->scores[score]))
            continue;
        const double count = (double)++all.counts[lap->candidate];
        const double step = lap->scores[score] - all.means[lap->candidate];
        all.means[lap->candidate] += step / count;
        squares += step * step * (count - 1) / count;
        all.freedom += count > 1;
    }
    if (all.freedom)
        all.deviation = fmax(sqrt(squares / (double)all.freedom), MIN_DEVIATION);
    return all;
}

struct gap gap_between(const struct standings *standings, size_t candidate, size_t base)
{
    const struct shift shift = {standings->means[candidate] - standings->means[base],
                                standings->deviation,
                                {standings->counts[candidate], standings->counts[base]}};
    return shift.counts[0] && shift.counts[1]
               ? (struct gap){shift.difference, standard_error(shift), standings->freedom}
               : (struct gap){NAN, NAN};
}

static double chosen_difference(const struct scores *scores, const struct lap *pair,
                                const bool *chosen)
{
    double sum = 0, cases = 0;
    for (size_t i = 0; i < scores->band_count; i++) {
        const double difference = pair[1].scores[FIRST_BAND + i] - pair[0].scores[FIRST_BAND + i];
        if (chosen[i] && isfinite(difference)) {
            sum += difference * (double)scores->bands[i].count;
            cases += (double)scores->bands[i].count;
        }
    }
    return cases > 0 ? sum / cases : (double)NAN;
}

struct gap paired_gap(const struct scores *scores, size_t heat, size_t base, size_t score,
                      const bool *chosen)
{
    struct moments all = {0};
    for (size_t i = 1; i < scores->lap_count; i++) {
        const struct lap *pair = &scores->laps[i - 1];
        if (pair[0].heat != heat || pair[1].heat != heat || pair[0].round != pair[1].round)
            continue;
        const double difference = chosen ? chosen_difference(scores, pair, chosen)
                                         : pair[1].scores[score] - pair[0].scores[score];
        if (isfinite(difference))
            moments_add(&all, pair->candidate == base ? difference : -difference, 0);
    }
    if (all.count < 2)
        return (struct gap){all.count ? all.mean : (double)NAN, NAN};
    const double deviation = sqrt(all.squared_deviations / (double)(all.count - 1));
    return (struct gap){all.mean, fmax(deviation, MIN_DEVIATION) / sqrt((double)all.count),
                        all.count - 1};
}

double chance_above(struct gap gap, double margin)
{
    const double t = (gap.difference - margin) / gap.error;
    return isfinite(t) ? student_tail(t, gap.freedom) : 1;
}

double chance_below(struct gap gap, double margin)
{
    gap.difference = -gap.difference;
    return chance_above(gap, -margin);
}

struct ratio ratio_of(struct gap gap)
{
    double low = 0, high = 20;
    while (gap.freedom && high - low > 1e-4)
        *(student_tail((low + high) / 2, gap.freedom) > 0.025 ? &low : &high) = (low + high) / 2;
    return (struct ratio){exp(gap.difference), exp(gap.difference - high * gap.error),
                          exp(gap.difference + high * gap.error)};
}
