/* Explains the paths that are slow alone by the fewest causes.
 *
 * Paths over one bad cable are slow by about the same ratio, and all leave one group or all enter
 * it. So the largest such set is taken first, and confirmed by a few of its paths. */
#include "diagnosis/parts.h"

#include <math.h>
#include <string.h>

/* The pairs that it takes to blame a group's cables, or something that has no place. */
enum { MIN_ROUTE = 3, MIN_UNPLACED_ROUTE = 6, MAX_CAUSES = 1000 };

/* Rates that differ by no more than this may have one cause. */
static const double band = 1.25;

struct search {
    struct diagnosis *diagnosis;
    struct cause *causes;
    size_t count;
    size_t (*crossing)[MAX_LEVELS][2]; /* by group and level: the paths out, and in */
    double *scratch;
};

static double slowdown(const struct diagnosis *diagnosis, const struct suspect *path)
{
    return slowdown_of(path->metric, figure_of(diagnosis, path), path->expected);
}

static void drop_untried(struct diagnosis *diagnosis)
{
    const size_t count = diagnosis->suspect_count;
    diagnosis->suspect_count = 0;
    for (size_t i = 0; i < count; i++)
        if (diagnosis->suspects[i].tries)
            diagnosis->suspects[diagnosis->suspect_count++] = diagnosis->suspects[i];
    diagnosis->results->coverage.unsettled += count - diagnosis->suspect_count;
}

/* Takes the suspects of the band that has the most. Delays add up, so they are all one band. */
static size_t take_band(struct search *search, enum link_metric metric)
{
    struct diagnosis *diagnosis = search->diagnosis;
    double *sorted = search->scratch, middle = NAN;
    size_t count = 0, most = 0;
    for (size_t i = 0; i < diagnosis->suspect_count; i++)
        if (diagnosis->suspects[i].metric == metric)
            sorted[count++] = slowdown(diagnosis, &diagnosis->suspects[i]);
    quantile(sorted, count, 0);
    for (size_t first = 0, end = 0; first < count; first++) {
        while (end < count && sorted[end] <= sorted[first] * sqrt(band))
            end++;
        if (end - first >= most)
            middle = sorted[first + (most = end - first) / 2];
    }
    count = 0;
    for (size_t i = 0; i < diagnosis->suspect_count; i++) {
        struct suspect *one = &diagnosis->suspects[i];
        one->is_taken = one->metric == metric &&
                        (metric == METRIC_LATENCY ||
                         fabs(log(slowdown(diagnosis, one) / middle)) <= log(band) / 2 + 1e-9);
        count += one->is_taken;
    }
    return count;
}

static bool crosses(const struct diagnosis *diagnosis, const struct suspect *path, int level,
                    int group, enum link_metric metric)
{
    const int *group_of = diagnosis->levels[level].group_of;
    return path->tier > level && (path->metric == METRIC_LATENCY) == (metric == METRIC_LATENCY) &&
           ((metric != METRIC_RECEIVE && group_of[path->flow.from] == group) ||
            (metric != METRIC_SEND && group_of[path->flow.to] == group));
}

/* The way out of a group or into one that most of the taken suspects cross; of equals, the highest.
 * Returns how many do. */
static size_t find_side(struct search *search, struct cause *cause, enum link_metric *metric)
{
    const struct diagnosis *diagnosis = search->diagnosis;
    const bool is_latency = *metric == METRIC_LATENCY;
    size_t most = 0;
    memset(search->crossing, 0, (size_t)diagnosis->hosts * sizeof *search->crossing);
    for (size_t i = 0; i < diagnosis->suspect_count; i++) {
        const struct suspect *one = &diagnosis->suspects[i];
        for (int level = 0; one->is_taken && level < one->tier; level++) {
            search->crossing[diagnosis->levels[level].group_of[one->flow.from]][level][0]++;
            search->crossing[diagnosis->levels[level].group_of[one->flow.to]][level][!is_latency]++;
        }
    }
    for (int level = diagnosis->level_count; level-- > 0;)
        for (int at = 0; at < 2 * diagnosis->levels[level].groups; at++)
            if (search->crossing[at / 2][level][at % 2] > most) {
                most = search->crossing[at / 2][level][at % 2];
                *cause = (struct cause){level, at / 2};
                *metric = is_latency ? METRIC_LATENCY : at % 2 ? METRIC_RECEIVE : METRIC_SEND;
            }
    return most;
}

/* Whether every group has about as many of them as the one that find_side chose. */
static bool is_everywhere(const struct search *search, int level, size_t most)
{
    const int groups = search->diagnosis->levels[level].groups;
    int alike = 0;
    for (int group = 0; group < groups; group++)
        alike +=
            5 * max_u64(search->crossing[group][level][0], search->crossing[group][level][1]) >=
            4 * most;
    return groups > 2 && alike == groups;
}

/* How many of the taken suspects begin at this one's source, or end at its destination. */
static size_t count_fan(const struct diagnosis *diagnosis, const struct suspect *path)
{
    size_t from = 0, to = 0;
    for (size_t i = 0; i < diagnosis->suspect_count; i++) {
        const struct suspect *one = &diagnosis->suspects[i];
        from += one->is_taken && one->flow.from == path->flow.from;
        to += one->is_taken && one->flow.to == path->flow.to;
    }
    return max_u64(from, to);
}

/* Leaves taken only the suspects of the likeliest cause: a side, or else all of a band that is
 * large or fans out, or else its worst path. Returns that cause's metric, as its group or its first
 * host sees it. */
static enum link_metric choose_cause(struct search *search, struct cause *cause)
{
    struct diagnosis *diagnosis = search->diagnosis;
    struct suspect *const all = diagnosis->suspects, *const end = all + diagnosis->suspect_count,
                          *worst = all;
    for (struct suspect *one = all; one < end; one++)
        worst = slowdown(diagnosis, one) > slowdown(diagnosis, worst) ? one : worst;
    enum link_metric metric = worst->metric;
    const size_t count = take_band(search, metric);
    const size_t most = find_side(search, cause, &metric);
    const bool has_side = most >= MIN_ROUTE && !is_everywhere(search, cause->level, most);
    if (!has_side)
        *cause = (struct cause){-1};
    if (!has_side && (most >= MIN_ROUTE || count_fan(diagnosis, worst) >= MIN_ROUTE ||
                      count >= MIN_UNPLACED_ROUTE * (size_t)(metric == METRIC_LATENCY ? 1 : 2)))
        return worst->metric;
    for (struct suspect *one = all; one < end; one++)
        one->is_taken =
            has_side ? one->is_taken && crosses(diagnosis, one, cause->level, cause->group, metric)
                     : one == worst;
    return has_side ? metric : worst->metric;
}

static void add_paths(struct diagnosis *diagnosis, struct cause *cause, const struct suspect *paths,
                      size_t count)
{
    struct suspect *all = reserve(diagnosis, cause->count + count, sizeof *all);
    for (size_t i = 0; i < cause->count + count; i++)
        all[i] = i < cause->count ? cause->paths[i] : paths[i - cause->count];
    cause->paths = all;
    cause->count += count;
}

/* Moves the taken suspects to the end, past the count. Returns how many. */
static size_t remove_taken(struct diagnosis *diagnosis)
{
    const size_t before = diagnosis->suspect_count;
    diagnosis->suspect_count = 0;
    for (size_t i = 0; i < before; i++) {
        const struct suspect one = diagnosis->suspects[i];
        if (one.is_taken)
            continue;
        diagnosis->suspects[i] = diagnosis->suspects[diagnosis->suspect_count];
        diagnosis->suspects[diagnosis->suspect_count++] = one;
    }
    return before - diagnosis->suspect_count;
}

static void try_next_cause(struct search *search)
{
    struct diagnosis *diagnosis = search->diagnosis;
    struct cause cause = {-1};
    const enum link_metric metric = choose_cause(search, &cause);
    const size_t count = remove_taken(diagnosis);
    struct suspect *paths = diagnosis->suspects + diagnosis->suspect_count;
    struct best_flows sample = {0};
    double expected = NAN;
    for (size_t i = 0; i < min_u64(count, MAX_BEST_FLOWS); i++) {
        sample.flows[sample.count++] = paths[i].flow;
        expected =
            is_better(metric, expected, paths[i].expected) || !i ? paths[i].expected : expected;
    }
    struct retest *retest = &cause.retests[metric];
    *retest =
        retest_against_controls(diagnosis, metric, &sample,
                                &diagnosis->norms[paths->tier][paths->metric].controls, expected);
    const bool is_marginal = !is_slow(metric, retest->value, expected, 0.9 * diagnosis->threshold);
    bool cleared_one = false;
    for (size_t i = 0; i < sample.count; i++)
        cleared_one |=
            is_good(diagnosis, metric, figure_of(diagnosis, &paths[i]), paths[i].expected);
    if (retest->slow && !is_marginal) {
        add_paths(diagnosis, &cause, paths, count);
        search->causes[search->count++] = cause;
    } else if (cleared_one || diagnosis->out_of_time) {
        diagnosis->suspect_count += count;
    } else if (!is_marginal) {
        /* The controls were slow too. That says nothing of the paths that were not tried. */
        memmove(paths, paths + sample.count, (count - sample.count) * sizeof *paths);
        diagnosis->suspect_count += count - sample.count;
    }
    prune_suspects(diagnosis);
}

/* The slowdown of a cause's latency, or else of its rate. */
static double slowdown_by(const struct cause *cause)
{
    enum link_metric metric = 0;
    while (metric < METRIC_RECEIVE && !cause->retests[metric].slow)
        metric++;
    return slowdown_of(metric, cause->retests[metric].value, cause->retests[metric].normal);
}

static bool are_alike(const struct cause *a, const struct cause *b)
{
    return a->count && b->count && a->paths->metric == b->paths->metric &&
           (a->paths->metric == METRIC_LATENCY ||
            fabs(log(slowdown_by(a) / slowdown_by(b))) <= log(band) * 0.75);
}

static void merge(struct diagnosis *diagnosis, struct cause *into, struct cause *other)
{
    add_paths(diagnosis, into, other->paths, other->count);
    for (size_t i = 0; i < LINK_METRICS; i++)
        into->retests[i] = into->retests[i].slow ? into->retests[i] : other->retests[i];
    other->count = 0;
}

/* Whether all of the other's paths cross this cause's cables, in either direction. */
static bool covers(const struct diagnosis *diagnosis, const struct cause *cause,
                   const struct cause *other, enum link_metric *metric)
{
    for (*metric = 0; cause->level >= 0 && *metric < METRIC_BANDWIDTH; ++*metric) {
        size_t i = 0;
        while (i < other->count &&
               crosses(diagnosis, &other->paths[i], cause->level, cause->group, *metric))
            i++;
        if (i == other->count)
            return true;
    }
    return false;
}

/* One cable's two directions are one cause, with the paths that noise put into another band. */
static void merge_by_group(struct search *search)
{
    struct cause *const end = search->causes + search->count;
    for (struct cause *cause = search->causes; cause < end; cause++)
        for (struct cause *other = search->causes; other < end; other++) {
            enum link_metric metric = METRIC_SEND;
            if (other == cause || other->count > cause->count || !are_alike(cause, other) ||
                !covers(search->diagnosis, cause, other, &metric))
                continue;
            struct retest own = {0};
            for (size_t i = 0; i < LINK_METRICS; i++) {
                own = other->retests[i].slow ? other->retests[i] : own;
                other->retests[i].slow = false;
            }
            other->retests[metric] = own;
            merge(search->diagnosis, cause, other);
        }
}

/* What slows some routes of nearly every group alike lies above them all, as a spine does. */
static void merge_widespread(struct search *search, struct cause *cause)
{
    struct cause *const end = search->causes + search->count;
    const int level = cause->level;
    int alike = 0;
    for (const struct cause *other = cause; other < end; other++)
        alike += other->level == level && are_alike(cause, other);
    if (level < 0 || alike < 3 || 4 * alike < 3 * search->diagnosis->levels[level].groups)
        return;
    for (struct cause *other = search->causes; other < end; other++)
        if (other != cause && are_alike(cause, other) && other->paths->tier > level)
            merge(search->diagnosis, cause, other);
    cause->level = -1;
}

static size_t count_shared(const struct cause *cause, const struct cause *other, bool *is_in)
{
    size_t shared = 0;
    for (size_t i = 0; i < cause->count; i++)
        is_in[cause->paths[i].link] = true;
    for (size_t i = 0; i < other->count; i++)
        shared += is_in[other->paths[i].link];
    for (size_t i = 0; i < cause->count; i++)
        is_in[cause->paths[i].link] = false;
    return shared;
}

/* A long delay also lowers a rate, a low rate adds to a latency, and one cable may have both. Of
 * two causes on the same links, the larger slowdown stays. */
static void drop_side_effects(struct search *search)
{
    struct cause *const end = search->causes + search->count;
    bool *is_in = reserve(search->diagnosis, search->diagnosis->table->count, sizeof *is_in);
    for (struct cause *cause = search->causes; cause < end; cause++)
        for (struct cause *other = search->causes; other < end; other++) {
            if (cause->count < 2 || !other->count || cause->paths->metric == other->paths->metric ||
                5 * count_shared(cause, other, is_in) < 4 * other->count)
                continue;
            const bool swaps = other->count > 1 && slowdown_by(other) > slowdown_by(cause) &&
                               5 * count_shared(other, cause, is_in) >= 4 * cause->count;
            (swaps ? cause : other)->count = 0;
        }
}

/* In a sample, one slow path between switches is far more likely a cable's than its own. */
static void widen_to_route(struct search *search, struct cause *cause)
{
    struct cause *const end = search->causes + search->count;
    if (cause->count != 1 || !cause->paths->tier || !is_sample(search->diagnosis))
        return;
    for (struct cause *other = search->causes; other < end; other++)
        if (other != cause && other->level < 0 && other->count && other->paths->tier &&
            are_alike(cause, other))
            merge(search->diagnosis, cause, other);
    blame_route(search->diagnosis, cause);
    cause->count = 0;
}

/* The other direction's finding, if there is one, is taken along. */
static void blame_link(struct search *search, struct cause *cause)
{
    const uint32_t place = cause->paths->link;
    const struct link *link = &search->diagnosis->table->links[place];
    struct retest retests[LINK_METRICS] = {0};
    for (struct cause *one = cause; one < search->causes + search->count; one++)
        if (one->count == 1 && one->paths->link == place) {
            const enum link_metric metric = one->paths->metric;
            retests[one->paths->flow.from == link->a ? metric : mirrored(metric)] =
                one->retests[metric];
            one->count = 0;
        }
    blame(search->diagnosis, (struct finding){SLOW_LINK, .ends = (int[]){link->a, link->b}, 2},
          retests);
}

void explain_suspects(struct diagnosis *diagnosis)
{
    drop_untried(diagnosis);
    struct search search = {diagnosis, reserve(diagnosis, MAX_CAUSES, sizeof *search.causes), 0,
                            reserve(diagnosis, (size_t)diagnosis->hosts, sizeof *search.crossing),
                            reserve(diagnosis, diagnosis->suspect_count, sizeof *search.scratch)};
    while (diagnosis->suspect_count && search.count < MAX_CAUSES &&
           has_time(diagnosis, CONFIRMING_TIME))
        try_next_cause(&search);
    diagnosis->results->coverage.unsettled += diagnosis->suspect_count;
    merge_by_group(&search);
    for (struct cause *cause = search.causes; cause < search.causes + search.count; cause++)
        merge_widespread(&search, cause);
    drop_side_effects(&search);
    for (struct cause *cause = search.causes; cause < search.causes + search.count; cause++)
        widen_to_route(&search, cause);
    for (struct cause *cause = search.causes; cause < search.causes + search.count; cause++)
        if (cause->count > 1)
            blame_route(diagnosis, cause);
        else if (cause->count)
            blame_link(&search, cause);
}
