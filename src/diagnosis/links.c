/* Finds links that are slower than their own tier, once hosts and groups have been blamed.
 *
 * On a tapered network contention slows most links, and measuring each alone would take the square
 * of a scan's time. So suspects first run in ever smaller batches, which clears most. */
#include "diagnosis/parts.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_SUSPECTS = 32, FIRST_SPARSITY = 4 };

struct suspect {
    size_t link;
    enum link_metric metric; /* as its first end sees it */
    double expected;
    double ratio; /* of its speed to the expected one; below 1 */
    bool taken;
};

struct suspects {
    size_t count;
    struct suspect *items;
};

static bool is_in_tier(const struct diagnosis *diagnosis, const struct link *link, int tier)
{
    return is_candidate(diagnosis, link) && tier_of(diagnosis, link) == tier;
}

static size_t figures_in(const struct diagnosis *diagnosis, int tier, enum link_metric metric,
                         double *values)
{
    const struct link_table *table = diagnosis->table;
    size_t count = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++) {
        values[count] = link_figure(link, link->a, metric);
        count += is_in_tier(diagnosis, link, tier) && !isnan(values[count]);
    }
    return count;
}

/* Uses a few links from the faster half, since the slower half may hold the faults. */
static double rate_alone(struct diagnosis *diagnosis, int tier, double median)
{
    const struct link_table *table = diagnosis->table;
    double rates[MAX_BEST_FLOWS];
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < MAX_BEST_FLOWS; i++) {
        const struct link link = table->links[shuffled(i, table->count, 0)];
        if (is_in_tier(diagnosis, &link, tier) && link.rate_ab >= median &&
            remeasure(diagnosis, METRIC_SEND, &(struct flow){link.a, link.b}, 1, &rates[count]))
            count += isnan(rates[count]) ? 0 : 1;
    }
    return quantile(rates, count, 0.5);
}

static struct tier describe_tier(struct diagnosis *diagnosis, int number, double *scratch)
{
    struct tier tier = {.groups = 1,
                        .largest_group = (uint64_t)diagnosis->hosts,
                        .intra_node = diagnosis->intra_node};
    if (number < diagnosis->level_count) {
        const struct level *level = &diagnosis->levels[number];
        tier.groups = (uint64_t)level->groups;
        tier.largest_group = 0;
        for (int group = 0; group < level->groups; group++)
            tier.largest_group = max_u64(tier.largest_group, (uint64_t)level->sizes[group]);
    }
    tier.rate_in_scan = quantile(scratch, figures_in(diagnosis, number, METRIC_SEND, scratch), 0.5);
    tier.rate_alone = rate_alone(diagnosis, number, tier.rate_in_scan);
    tier.links = figures_in(diagnosis, number, METRIC_LATENCY, scratch);
    tier.latency = quantile(scratch, tier.links, 0.5);
    return tier;
}

static size_t count_below(const double *sorted, size_t count, double limit)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (sorted[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* A latency that many links share is a distance, as on a torus, and not a fault. */
static bool is_common(const struct diagnosis *diagnosis, const double *sorted, size_t count,
                      double latency)
{
    const double reach = latency * diagnosis->threshold / 2;
    const size_t alike =
        count_below(sorted, count, latency + reach) - count_below(sorted, count, latency - reach);
    return alike >= 3 + (size_t)diagnosis->hosts / 4;
}

/* `latencies` are the tier's, sorted. */
static void list_suspects(const struct diagnosis *diagnosis, int number, const struct tier *tier,
                          const double *latencies, struct suspects *suspects)
{
    const double rate = fmax(tier->rate_alone, tier->rate_in_scan);
    for (size_t i = 0; i < diagnosis->table->count; i++) {
        const struct link *link = &diagnosis->table->links[i];
        if (!is_in_tier(diagnosis, link, number))
            continue;
        if (is_slow(METRIC_LATENCY, link->latency, tier->latency, diagnosis->threshold) &&
            !is_common(diagnosis, latencies, tier->links, link->latency))
            suspects->items[suspects->count++] = (struct suspect){i, METRIC_LATENCY, tier->latency};
        for (enum link_metric metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++)
            if (is_slow(metric, link_figure(link, link->a, metric), rate, diagnosis->threshold))
                suspects->items[suspects->count++] = (struct suspect){i, metric, rate};
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    if (a->ratio != b->ratio)
        return a->ratio < b->ratio ? -1 : 1;
    return a->link != b->link ? (a->link < b->link ? -1 : 1) : (int)a->metric - (int)b->metric;
}

/* Drops suspects with a good figure or a blamed end, and sorts the rest, the worst first. */
static void prune_suspects(const struct diagnosis *diagnosis, struct suspects *suspects)
{
    size_t kept = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        struct suspect suspect = suspects->items[i];
        const struct link *link = &diagnosis->table->links[suspect.link];
        const double figure = link_figure(link, link->a, suspect.metric);
        suspect.ratio = fmin(figure / suspect.expected, suspect.expected / figure);
        suspect.taken = false;
        if (is_candidate(diagnosis, link) &&
            is_slow(suspect.metric, figure, suspect.expected, diagnosis->threshold))
            suspects->items[kept++] = suspect;
    }
    suspects->count = kept;
    qsort(suspects->items, kept, sizeof *suspects->items, worst_first);
}

struct flow_batch {
    size_t sparsity; /* one in this many of a group's hosts may use its uplink */
    size_t count;
    struct flow *flows;
    size_t (*crossing)[MAX_LEVELS][2]; /* by group and level: the flows out, and in */
};

/* Adds a flow (`change` 1) or removes it (-1). Returns whether its uplinks have room for it. */
static bool count_flow(struct diagnosis *diagnosis, struct flow_batch *batch, struct flow flow,
                       int change)
{
    bool room = true;
    diagnosis->states[flow.from].suspect = diagnosis->states[flow.to].suspect = change > 0;
    for (int i = 0; i < diagnosis->level_count; i++) {
        const struct level *level = &diagnosis->levels[i];
        const int groups[] = {level->group_of[flow.from], level->group_of[flow.to]};
        for (size_t side = 0; side < 2 && groups[0] != groups[1]; side++) {
            size_t *flows = &batch->crossing[groups[side]][i][side];
            *flows += (size_t)change;
            room =
                room && *flows <= max_u64(1, (size_t)level->sizes[groups[side]] / batch->sparsity);
        }
    }
    return room;
}

/* Fills a batch with suspects of one kind, from `first` on, that share no host and overload no
 * uplink. The look-ahead is limited, to avoid quadratic time. */
static void fill_batch(struct diagnosis *diagnosis, struct suspects *suspects, size_t first,
                       struct flow_batch *batch)
{
    const size_t hosts = (size_t)diagnosis->hosts,
                 end = min_u64(suspects->count, first + 64 * hosts);
    const size_t width = hosts / batch->sparsity / (diagnosis->level_count ? 1 : 2);
    const bool latency = suspects->items[first].metric == METRIC_LATENCY;
    batch->count = 0;
    for (size_t i = first; i < end && batch->count < max_u64(width, 1); i++) {
        struct suspect *suspect = &suspects->items[i];
        const struct link *link = &diagnosis->table->links[suspect->link];
        const struct flow flow = flow_of(link->a, link->b, suspect->metric);
        if (suspect->taken || (suspect->metric == METRIC_LATENCY) != latency ||
            diagnosis->states[link->a].suspect || diagnosis->states[link->b].suspect)
            continue;
        suspect->taken = count_flow(diagnosis, batch, flow, 1);
        if (suspect->taken)
            batch->flows[batch->count++] = flow;
        else
            count_flow(diagnosis, batch, flow, -1);
    }
    for (size_t i = 0; i < batch->count; i++)
        count_flow(diagnosis, batch, batch->flows[i], -1);
}

/* Remeasures suspects in ever sparser batches, for at most as long as four scans. */
static void run_batches(struct diagnosis *diagnosis, struct suspects *suspects, double *values)
{
    const size_t hosts = (size_t)diagnosis->hosts, rounds = 2 * diagnosis->table->count / hosts + 1;
    const uint64_t limit = diagnosis->measurements + rounds * LINK_METRICS * 4;
    struct flow_batch batch = {FIRST_SPARSITY, 0,
                               try_allocate(diagnosis, hosts, sizeof *batch.flows),
                               try_allocate(diagnosis, hosts, sizeof *batch.crossing)};
    for (; batch.flows && batch.crossing && 2 * batch.sparsity <= hosts &&
           suspects->count > FEW_SUSPECTS;
         batch.sparsity *= 2) {
        for (size_t i = 0; i < suspects->count && diagnosis->measurements < limit; i++) {
            if (suspects->items[i].taken || diagnosis->out_of_time)
                continue;
            fill_batch(diagnosis, suspects, i, &batch);
            remeasure(diagnosis, suspects->items[i].metric, batch.flows, batch.count, values);
        }
        prune_suspects(diagnosis, suspects);
    }
    free(batch.flows);
    free(batch.crossing);
}

/* The best other link of `host` in the same tier, or failing that the tier's best anywhere. */
static void add_control(const struct diagnosis *diagnosis, const struct link *link, int host,
                        enum link_metric metric, struct best_flows *controls)
{
    const struct link_table *table = diagnosis->table;
    const struct link_row *row = &table->rows[host];
    const int tier = tier_of(diagnosis, link);
    struct best_flows best = {0};
    for (uint32_t i = 0; i < row->count; i++) {
        const struct link *other = &table->links[row->entries[i].link];
        if (other != link && is_in_tier(diagnosis, other, tier))
            best_flows_add(&best, metric, flow_of(host, row->entries[i].partner, metric),
                           link_figure(other, host, metric));
    }
    for (size_t i = 0, own = best.count; !own && i < table->count; i++) {
        const struct link *other = &table->links[i];
        if (other != link && is_in_tier(diagnosis, other, tier))
            best_flows_add(&best, metric, flow_of(other->a, other->b, metric),
                           link_figure(other, other->a, metric));
    }
    if (best.count)
        best_flows_add(controls, metric, best.flows[0], best.figures[0]);
}

static struct retest retest_link(struct diagnosis *diagnosis, const struct suspect *suspect)
{
    const struct link *link = &diagnosis->table->links[suspect->link];
    const enum link_metric metric = suspect->metric;
    const struct best_flows own = {1, {flow_of(link->a, link->b, metric)}};
    struct best_flows controls = {0};
    add_control(diagnosis, link, link->a, metric, &controls);
    add_control(diagnosis, link, link->b, mirrored(metric), &controls);
    return retest_against_controls(diagnosis, metric, &own, &controls, suspect->expected);
}

/* A link's metrics are retested together, so that they make one finding. */
static void retest_suspects(struct diagnosis *diagnosis, struct suspects *suspects)
{
    const uint64_t limit = diagnosis->measurements + 400 + 2 * (uint64_t)diagnosis->hosts;
    for (size_t i = 0; i < suspects->count; i++) {
        const size_t place = suspects->items[i].link;
        struct retest retests[LINK_METRICS] = {0};
        if (suspects->items[i].taken)
            continue;
        if (diagnosis->out_of_time || diagnosis->measurements >= limit) {
            diagnosis->results->coverage.unsettled++;
            continue;
        }
        for (struct suspect *same = &suspects->items[i]; same < suspects->items + suspects->count;
             same++)
            if (same->link == place) {
                same->taken = true;
                retests[same->metric] = retest_link(diagnosis, same);
            }
        const struct link *link = &diagnosis->table->links[place];
        blame(diagnosis, SLOW_LINK, (int[]){link->a, link->b}, 2, retests);
    }
}

void diagnose_links(struct diagnosis *diagnosis)
{
    const size_t links = diagnosis->table->count;
    struct scan_results *results = diagnosis->results;
    double *scratch = try_allocate(diagnosis, links + (size_t)diagnosis->hosts, sizeof *scratch);
    struct suspects suspects = {
        0, try_allocate(diagnosis, LINK_METRICS * links, sizeof(struct suspect))};
    if (scratch && suspects.items) {
        for (int number = 0; number <= diagnosis->level_count; number++) {
            const struct tier tier = describe_tier(diagnosis, number, scratch);
            if (tier.links && results->tier_count < MAX_TIERS)
                results->tiers[results->tier_count++] = tier;
            list_suspects(diagnosis, number, &tier, scratch, &suspects);
        }
        prune_suspects(diagnosis, &suspects);
        run_batches(diagnosis, &suspects, scratch);
        if (suspects.count > FEW_SUSPECTS && !diagnosis->intra_node) {
            diagnose_groups_by_rate(diagnosis);
            prune_suspects(diagnosis, &suspects);
        }
        retest_suspects(diagnosis, &suspects);
    }
    free(suspects.items);
    free(scratch);
}
