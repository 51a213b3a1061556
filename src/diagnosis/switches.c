/* A whole switch is at fault if every way out of it, or into it, is slow alone. */
#include "diagnosis/parts.h"

#include <math.h>
#include <string.h>

/* With one good cable of two, this many slow routes in a row are a chance of 1 in 65,000. */
enum { TRIES = 16 };

void blame_group(struct diagnosis *diagnosis, const struct level *level, int group,
                 const struct retest retests[LINK_METRICS])
{
    struct finding finding = {SLOW_GROUP,
                              .ends = reserve(diagnosis, (size_t)level->sizes[group], sizeof(int)),
                              .switch_name = level->names[group]};
    for (int host = 0; host < diagnosis->hosts; host++)
        if (level->group_of[host] == group) {
            finding.ends[finding.end_count++] = host;
            diagnosis->states[host].blamed = true;
        }
    blame(diagnosis, finding, retests);
}

static void merge_group(struct diagnosis *diagnosis, const struct level *level, int group)
{
    struct retest best[LINK_METRICS];
    bool any = false;
    for (enum link_metric metric = 0; metric < METRIC_BANDWIDTH; metric++) {
        best[metric] = (struct retest){true, NAN};
        for (int host = 0; host < diagnosis->hosts && best[metric].slow; host++) {
            const struct retest *own = &diagnosis->states[host].retests[metric];
            if (level->group_of[host] == group &&
                (!own->slow || is_better(metric, own->value, best[metric].value)))
                best[metric] = *own;
        }
        for (int host = 0; host < diagnosis->hosts && best[metric].slow; host++)
            if (level->group_of[host] == group)
                diagnosis->states[host].retests[metric].slow = false;
        any = any || best[metric].slow;
    }
    if (any)
        blame_group(diagnosis, level, group, best);
}

/* When every host under a switch is slow, the switch is the likelier fault. */
void merge_slow_hosts(struct diagnosis *diagnosis)
{
    const struct level *level = diagnosis->levels;
    for (int group = 0; diagnosis->level_count && group < level->groups; group++)
        if (level->sizes[group] > 2)
            merge_group(diagnosis, level, group);
}

/* A group's way out, its way in, or its latency to the others. */
struct side {
    size_t flows, good;
    struct best_flows evidence; /* slow alone, and not for the other end's fault */
};

typedef struct side group_sides[LINK_METRICS];

/* Among many slow figures, noise makes one or two look good. */
static bool is_closed(const struct side *side)
{
    return side->good < 3 && 8 * side->good < side->flows;
}

static struct side *side_of(group_sides *sides, const struct level *level, struct flow flow,
                            enum link_metric metric, bool at_source)
{
    return at_source ? &sides[level->group_of[flow.from]][metric]
                     : &sides[level->group_of[flow.to]][mirrored(metric)];
}

/* Only a topology file can say that a group should be no further away than the others. */
static void count_sides(const struct diagnosis *diagnosis, int number, group_sides *sides)
{
    const struct link_table *table = diagnosis->table;
    const struct level *level = &diagnosis->levels[number];
    memset(sides, 0, (size_t)level->groups * sizeof *sides);
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        for (enum link_metric seen = diagnosis->topology->count ? METRIC_LATENCY : METRIC_SEND;
             seen < METRIC_BANDWIDTH && is_candidate(diagnosis, link) &&
             tier_of(diagnosis, link->a, link->b) > number;
             seen++) {
            const struct flow flow = flow_of(link->a, link->b, seen);
            const enum link_metric metric = seen == METRIC_LATENCY ? seen : METRIC_SEND;
            const double figure = link_figure(link, link->a, seen);
            for (int at_source = 0; at_source < 2 && !isnan(figure); at_source++) {
                struct side *side = side_of(sides, level, flow, metric, at_source);
                side->flows++;
                side->good +=
                    is_good(diagnosis, metric, figure, expected_of(diagnosis, flow, metric));
            }
        }
}

/* Measures flows through each closed side, until it opens. */
static bool try_closed_sides(struct diagnosis *diagnosis, int number, group_sides *sides)
{
    const struct level *level = &diagnosis->levels[number];
    struct batch *batch = batch_make(diagnosis);
    for (int turn = 0; turn < TRIES; turn++) {
        count_sides(diagnosis, number, sides);
        for (size_t i = 0; i < diagnosis->suspect_count; i++) {
            struct suspect *one = &diagnosis->suspects[i];
            one->is_taken = one->tries || one->tier <= number || one->metric == METRIC_LATENCY ||
                            !(is_closed(side_of(sides, level, one->flow, METRIC_SEND, true)) ||
                              is_closed(side_of(sides, level, one->flow, METRIC_SEND, false)));
        }
        if (!try_apart(diagnosis, batch))
            break;
        prune_suspects(diagnosis);
    }
    count_sides(diagnosis, number, sides);
    return has_time(diagnosis, CLEARING_TIME);
}

/* A flow that is closed at both ends speaks against the smaller, if that is much the smaller. */
static void gather_evidence(struct diagnosis *diagnosis, int number, group_sides *sides)
{
    const struct level *level = &diagnosis->levels[number];
    const struct link_table *table = diagnosis->table;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        for (int at = 0; at < 2 * LINK_METRICS && is_candidate(diagnosis, link) &&
                         tier_of(diagnosis, link->a, link->b) > number;
             at++) {
            const enum link_metric metric = (enum link_metric)(at / 2);
            const int host = at % 2 ? link->b : link->a, partner = at % 2 ? link->a : link->b,
                      own = level->group_of[host], other = level->group_of[partner];
            const struct flow flow = flow_of(host, partner, metric);
            const enum link_metric kind = metric == METRIC_LATENCY ? metric : METRIC_SEND;
            const double figure = link_figure(link, host, metric);
            if (is_closed(&sides[own][metric]) &&
                !is_good(diagnosis, kind, figure, expected_of(diagnosis, flow, kind)) &&
                (!is_closed(&sides[other][mirrored(metric)]) ||
                 (level->groups == 2 && 2 * level->sizes[own] <= level->sizes[other])))
                best_flows_add(&sides[own][metric].evidence, metric, flow, figure);
        }
}

static void diagnose_level(struct diagnosis *diagnosis, int number)
{
    const struct level *level = &diagnosis->levels[number];
    group_sides *sides = reserve(diagnosis, (size_t)level->groups, sizeof *sides);
    if (!try_closed_sides(diagnosis, number, sides))
        return;
    gather_evidence(diagnosis, number, sides);
    for (int group = 0; group < level->groups; group++) {
        struct retest retests[LINK_METRICS] = {0};
        bool any = false;
        for (enum link_metric metric = 0; metric < METRIC_BANDWIDTH; metric++) {
            const struct best_flows *evidence = &sides[group][metric].evidence;
            const struct flow flow = evidence->flows[0];
            const enum link_metric kind = metric == METRIC_LATENCY ? metric : METRIC_SEND;
            if (evidence->count && has_time(diagnosis, CONFIRMING_TIME))
                retests[metric] = retest_against_controls(
                    diagnosis, metric, evidence,
                    &diagnosis->norms[tier_of(diagnosis, flow.from, flow.to)][kind].controls,
                    expected_of(diagnosis, flow, kind));
            any = any || retests[metric].slow;
        }
        if (any)
            blame_group(diagnosis, level, group, retests);
    }
    prune_suspects(diagnosis);
}

void diagnose_switches(struct diagnosis *diagnosis)
{
    for (int number = diagnosis->level_count; number-- > 0;)
        diagnose_level(diagnosis, number);
}
