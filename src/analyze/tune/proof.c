/* The proof: the search's winner and the base in pairs of fresh launches, by a paired t-test. */
#include "analyze/tune/race.h"
#include "base/random.h"

#include <math.h>

enum { USUAL_ROUNDS = 5, MANY_ROUNDS = 20, MOST_ROUNDS = 40 };

/* The test is repeated after every pair, so the early ones need more. They need less if one range
 * of sizes has moved the same way beyond doubt. */
static double level_for(const struct race *race, const struct candidate *one, double way,
                        bool is_last)
{
    for (size_t score = FIRST_RANGE; score < FIRST_BAND; score++) {
        struct gap gap = paired_gap(&race->scores, one->proof_heat, race->base, score, NULL);
        gap.difference *= copysign(1, way);
        if (chance_above(gap, log1p(race->threshold)) <= 0.001)
            return 0.025;
    }
    return is_last ? 0.02 : one->proof_rounds >= 10 ? 0.006 : 0.002;
}

static double pair_seconds(const struct race *race, size_t candidate)
{
    return launch_seconds(race, candidate) + launch_seconds(race, race->base);
}

static bool run_pair(struct race *race, size_t candidate, enum phase phase, size_t round)
{
    const size_t order[] = {race->base, candidate, race->base};
    const size_t first = (size_t)(random_next(&race->seed) & 1);
    return race_launch(race, order[first], phase, round) &&
           race_launch(race, order[first + 1], phase, round);
}

struct gap band_gap(const struct race *race, const struct candidate *one, size_t band)
{
    return paired_gap(&race->scores, one->proof_heat, race->base, FIRST_BAND + band, NULL);
}

/* False while a band may be much slower, and more launches could tell. */
static bool settle_bands(const struct race *race, struct candidate *one, bool is_last)
{
    const double most = log1p(race->tolerance);
    double worst = most;
    bool is_settled = true;
    for (size_t band = 0; band < race->scores.band_count; band++) {
        const struct gap gap = band_gap(race, one, band);
        if (!(gap.difference > most) || chance_above(gap, 0) > 0.05)
            continue;
        is_settled = is_settled && is_last;
        if (gap.difference > worst && chance_above(gap, is_last ? 0 : most) <= 0.01) {
            worst = gap.difference;
            one->costly_band = &race->scores.bands[band];
        }
    }
    return is_settled || one->costly_band;
}

/* Returns whether the answer is clear. */
static bool judge(const struct race *race, struct candidate *one, bool is_last)
{
    const struct gap gap = paired_gap(&race->scores, one->proof_heat, race->base, OVERALL, NULL);
    const double level = level_for(race, one, gap.difference, is_last),
                 least = log1p(race->threshold);
    one->ratio = ratio_of(gap);
    one->verdict = fabs(gap.difference) < least ? VERDICT_SAME : VERDICT_UNCLEAR;
    if (one->proof_rounds < (is_last ? LEAST_PROOF_ROUNDS : USUAL_ROUNDS))
        return false;
    if (gap.difference >= least && chance_above(gap, 0) <= level) {
        one->verdict = VERDICT_SLOWER;
        return true;
    }
    if (gap.difference <= -least && chance_below(gap, 0) <= level) {
        const bool is_settled = settle_bands(race, one, is_last);
        one->verdict = is_settled ? VERDICT_FASTER : VERDICT_UNCLEAR;
        return is_settled;
    }
    const bool cannot_gain = chance_above(gap, -least) <= 0.025;
    return race->is_duel ? cannot_gain && chance_below(gap, least) <= 0.025
                         : cannot_gain || (one->proof_rounds >= 10 && gap.difference > 0) ||
                               (one->proof_rounds >= MANY_ROUNDS && chance_below(gap, 0) > 0.15);
}

static void prove(struct race *race, size_t index)
{
    struct candidate *one = &race->candidates[index];
    one->proof_heat = ++race->heat;
    one->costly_band = NULL;
    race->finalist = one;
    for (bool is_last = false; !is_last;) {
        const bool ran = run_pair(race, index, PHASE_PROOF, one->proof_rounds);
        one->proof_rounds += ran;
        const double cold =
            race->can_run_cold && one->proof_rounds >= USUAL_ROUNDS ? 2 * COLD_COST : 0;
        is_last = !ran || one->proof_rounds == MOST_ROUNDS ||
                  race->clock(race) + (1 + cold) * pair_seconds(race, index) > race->budget;
        if (one->proof_rounds && judge(race, one, is_last))
            break;
    }
}

/* Of those that have had no proof: the one that got furthest, and then the fastest. */
static size_t choose_finalist(const struct race *race)
{
    size_t best = race->base;
    for (size_t i = 0; i < race->count; i++) {
        const struct candidate *one = &race->candidates[i], *held = &race->candidates[best];
        const bool seems_faster = one->ratio.value * (1 + race->threshold) < 1;
        const bool may_gain =
            one->progress > OUTRUN ||
            (one->progress == OUTRUN && (seems_faster || race->finalist)) ||
            (one->progress == RACING && (seems_faster || one->launches < USUAL_ROUNDS));
        if (i == race->base || one->failure || one->proof_heat ||
            !(may_gain || (race->is_duel && one->launches)))
            continue;
        if (best == race->base || one->progress > held->progress ||
            (one->progress == held->progress &&
             (one->progress == ADOPTED || one->ratio.value < held->ratio.value)))
            best = i;
    }
    return best;
}

/* Only where the winner gains, since the other cases would add nothing but their noise. */
static void run_cold(struct race *race, size_t index)
{
    struct scores *scores = &race->scores;
    bool *chosen = arena_array(&scores->arena, scores->band_count, sizeof *chosen);
    for (size_t band = 0; band < scores->band_count; band++) {
        const struct gap gap = band_gap(race, race->winner, band);
        chosen[band] = gap.difference < -log1p(race->threshold) && chance_below(gap, 0) <= 0.025;
        race->gaining_cases += chosen[band] ? scores->bands[band].count : 0;
    }
    chosen = race->gaining_cases ? chosen : NULL;
    race->warm = ratio_of(paired_gap(scores, race->heat, race->base, OVERALL, chosen));
    race->heat++;
    for (double pair = COLD_COST * pair_seconds(race, index), start = 0;
         race->cold_rounds < COLD_ROUNDS && (start = race->clock(race)) + pair <= race->budget &&
         run_pair(race, index, PHASE_COLD, race->cold_rounds);
         race->cold_rounds++)
        pair = race->clock(race) - start;
    race->cold = ratio_of(paired_gap(scores, race->heat, race->base, OVERALL, chosen));
}

void race_prove(struct race *race)
{
    for (size_t index = 0; !race->is_stopped && (index = choose_finalist(race)) != race->base;) {
        struct candidate *one = &race->candidates[index];
        if (race->clock(race) + LEAST_PROOF_ROUNDS * pair_seconds(race, index) >
            1.05 * race->budget)
            return;
        prove(race, index);
        /* Another try after a mere lack of evidence would in the end find a gain in noise. */
        if (!one->failure && !one->costly_band) {
            race->winner = one->verdict == VERDICT_FASTER && !race->candidates[race->base].failure
                               ? one
                               : NULL;
            if (race->winner && race->can_run_cold && !race->is_stopped)
                run_cold(race, index);
            race->winner = one->failure ? NULL : race->winner;
            if (!one->failure)
                return;
        }
    }
}
