/* What is left once hosts and groups are blamed: links that fall short of their own tier.
 *
 * On a tapered network most links do, for the other pairs' sake, and measuring each alone would
 * take the square of a scan's time. So suspects first run in ever smaller batches, in which most
 * are cleared. */
#include "diagnosis/parts.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_SUSPECTS = 32, FIRST_THINNING = 4 };

struct suspect {
    size_t link;
    enum link_metric metric; /* as its first end sees it */
    double expected;
    double merit; /* below 1; the worst has the least */
    bool taken;
};

struct docket {
    size_t count;
    struct suspect *suspects;
};

static bool is_in_tier(const struct inquiry *inquiry, const struct link *link, int tier)
{
    return is_open(inquiry, link) && tier_of(inquiry, link) == tier;
}

static size_t collect(const struct inquiry *inquiry, int tier, enum link_metric metric,
                      double *values)
{
    const struct link_table *table = inquiry->table;
    size_t count = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++) {
        values[count] = link_figure(link, link->a, metric);
        count += is_in_tier(inquiry, link, tier) && !isnan(values[count]);
    }
    return count;
}

/* Of a few links from the better half, since the worse one may hold the faults. */
static double rate_alone(struct inquiry *inquiry, int tier, double median)
{
    const struct link_table *table = inquiry->table;
    double rates[MAX_WITNESSES];
    size_t count = 0;
    for (size_t i = 0; i < table->count && count < MAX_WITNESSES; i++) {
        const struct link link = table->links[shuffled(i, table->count, 0)];
        if (is_in_tier(inquiry, &link, tier) && link.rate_ab >= median &&
            remeasure(inquiry, METRIC_SEND, &(struct flow){link.a, link.b}, 1, &rates[count]))
            count += isnan(rates[count]) ? 0 : 1;
    }
    return quantile(rates, count, 0.5);
}

static struct tier describe_tier(struct inquiry *inquiry, int number, double *scratch)
{
    struct tier tier = {
        .groups = 1, .largest_group = (uint64_t)inquiry->hosts, .intra_node = inquiry->intra_node};
    if (number < inquiry->level_count) {
        const struct level *level = &inquiry->levels[number];
        tier.groups = (uint64_t)level->groups;
        tier.largest_group = 0;
        for (int group = 0; group < level->groups; group++)
            tier.largest_group = max_u64(tier.largest_group, (uint64_t)level->sizes[group]);
    }
    tier.rate_in_scan = quantile(scratch, collect(inquiry, number, METRIC_SEND, scratch), 0.5);
    tier.rate_alone = rate_alone(inquiry, number, tier.rate_in_scan);
    tier.links = collect(inquiry, number, METRIC_LATENCY, scratch);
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
static bool is_common(const struct inquiry *inquiry, const double *sorted, size_t count,
                      double latency)
{
    const double reach = latency * inquiry->threshold / 2;
    const size_t alike =
        count_below(sorted, count, latency + reach) - count_below(sorted, count, latency - reach);
    return alike >= 3 + (size_t)inquiry->hosts / 4;
}

/* `latencies` are the tier's, sorted. */
static void list_suspects(const struct inquiry *inquiry, int number, const struct tier *tier,
                          const double *latencies, struct docket *docket)
{
    const double rate = fmax(tier->rate_alone, tier->rate_in_scan);
    for (size_t i = 0; i < inquiry->table->count; i++) {
        const struct link *link = &inquiry->table->links[i];
        if (!is_in_tier(inquiry, link, number))
            continue;
        if (is_slow(METRIC_LATENCY, link->latency, tier->latency, inquiry->threshold) &&
            !is_common(inquiry, latencies, tier->links, link->latency))
            docket->suspects[docket->count++] =
                (struct suspect){i, METRIC_LATENCY, tier->latency, tier->latency / link->latency};
        for (enum link_metric metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++) {
            const double figure = link_figure(link, link->a, metric);
            if (is_slow(metric, figure, rate, inquiry->threshold))
                docket->suspects[docket->count++] =
                    (struct suspect){i, metric, rate, figure / rate};
        }
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    if (a->merit != b->merit)
        return a->merit < b->merit ? -1 : 1;
    return a->link != b->link ? (a->link < b->link ? -1 : 1) : (int)a->metric - (int)b->metric;
}

/* Drops those that have shown a good figure or have a blamed end, and puts the worst of the rest
 * first. */
static void review(const struct inquiry *inquiry, struct docket *docket)
{
    size_t kept = 0;
    for (size_t i = 0; i < docket->count; i++) {
        struct suspect suspect = docket->suspects[i];
        const struct link *link = &inquiry->table->links[suspect.link];
        const double figure = link_figure(link, link->a, suspect.metric);
        suspect.merit = fmin(figure / suspect.expected, suspect.expected / figure);
        suspect.taken = false;
        if (is_open(inquiry, link) &&
            is_slow(suspect.metric, figure, suspect.expected, inquiry->threshold))
            docket->suspects[kept++] = suspect;
    }
    docket->count = kept;
    qsort(docket->suspects, kept, sizeof *docket->suspects, worst_first);
}

struct batch {
    size_t thinning; /* one in this many of a group's hosts may use its uplink */
    size_t count;
    struct flow *flows;
    size_t (*crossing)[MAX_LEVELS][2]; /* by group and level: the flows out, and in */
};

/* Counts a flow in, with `change` 1, or out again. Returns whether its uplinks have room for it. */
static bool occupy(struct inquiry *inquiry, struct batch *batch, struct flow flow, int change)
{
    bool room = true;
    inquiry->states[flow.from].suspect = inquiry->states[flow.to].suspect = change > 0;
    for (int i = 0; i < inquiry->level_count; i++) {
        const struct level *level = &inquiry->levels[i];
        const int groups[] = {level->group_of[flow.from], level->group_of[flow.to]};
        for (size_t side = 0; side < 2 && groups[0] != groups[1]; side++) {
            size_t *flows = &batch->crossing[groups[side]][i][side];
            *flows += (size_t)change;
            room =
                room && *flows <= max_u64(1, (size_t)level->sizes[groups[side]] / batch->thinning);
        }
    }
    return room;
}

/* Fills a batch with suspects from `first` on that are of its kind and keep out of each other's
 * way. It looks only so far ahead, or thinning would take the square of their number. */
static void fill_batch(struct inquiry *inquiry, struct docket *docket, size_t first,
                       struct batch *batch)
{
    const size_t hosts = (size_t)inquiry->hosts, end = min_u64(docket->count, first + 64 * hosts);
    const size_t width = hosts / batch->thinning / (inquiry->level_count ? 1 : 2);
    const bool latency = docket->suspects[first].metric == METRIC_LATENCY;
    batch->count = 0;
    for (size_t i = first; i < end && batch->count < max_u64(width, 1); i++) {
        struct suspect *suspect = &docket->suspects[i];
        const struct link *link = &inquiry->table->links[suspect->link];
        const struct flow flow = flow_of(link->a, link->b, suspect->metric);
        if (suspect->taken || (suspect->metric == METRIC_LATENCY) != latency ||
            inquiry->states[link->a].suspect || inquiry->states[link->b].suspect)
            continue;
        suspect->taken = occupy(inquiry, batch, flow, 1);
        if (suspect->taken)
            batch->flows[batch->count++] = flow;
        else
            occupy(inquiry, batch, flow, -1);
    }
    for (size_t i = 0; i < batch->count; i++)
        occupy(inquiry, batch, batch->flows[i], -1);
}

/* It takes at most as long as four scans. */
static void thin_out(struct inquiry *inquiry, struct docket *docket, double *values)
{
    const size_t hosts = (size_t)inquiry->hosts, rounds = 2 * inquiry->table->count / hosts + 1;
    const uint64_t limit = inquiry->measurements + rounds * LINK_METRICS * 4;
    struct batch batch = {FIRST_THINNING, 0, inquiry_allocate(inquiry, hosts, sizeof *batch.flows),
                          inquiry_allocate(inquiry, hosts, sizeof *batch.crossing)};
    for (; batch.flows && batch.crossing && 2 * batch.thinning <= hosts &&
           docket->count > FEW_SUSPECTS;
         batch.thinning *= 2) {
        for (size_t i = 0; i < docket->count && inquiry->measurements < limit; i++) {
            if (docket->suspects[i].taken || inquiry->out_of_time)
                continue;
            fill_batch(inquiry, docket, i, &batch);
            remeasure(inquiry, docket->suspects[i].metric, batch.flows, batch.count, values);
        }
        review(inquiry, docket);
    }
    free(batch.flows);
    free(batch.crossing);
}

/* The best other link of `host` in the same tier, or failing that the tier's best anywhere. */
static void add_control(const struct inquiry *inquiry, const struct link *link, int host,
                        enum link_metric metric, struct witnesses *controls)
{
    const struct link_table *table = inquiry->table;
    const struct link_row *row = &table->rows[host];
    const int tier = tier_of(inquiry, link);
    struct witnesses best = {0};
    for (uint32_t i = 0; i < row->count; i++) {
        const struct link *other = &table->links[row->entries[i].link];
        if (other != link && is_in_tier(inquiry, other, tier))
            witnesses_offer(&best, metric, flow_of(host, row->entries[i].partner, metric),
                            link_figure(other, host, metric));
    }
    for (size_t i = 0, own = best.count; !own && i < table->count; i++) {
        const struct link *other = &table->links[i];
        if (other != link && is_in_tier(inquiry, other, tier))
            witnesses_offer(&best, metric, flow_of(other->a, other->b, metric),
                            link_figure(other, other->a, metric));
    }
    if (best.count)
        witnesses_offer(controls, metric, best.flows[0], best.figures[0]);
}

static struct evidence examine_link(struct inquiry *inquiry, const struct suspect *suspect)
{
    const struct link *link = &inquiry->table->links[suspect->link];
    const enum link_metric metric = suspect->metric;
    const struct witnesses own = {1, {flow_of(link->a, link->b, metric)}};
    struct witnesses controls = {0};
    add_control(inquiry, link, link->a, metric, &controls);
    add_control(inquiry, link, link->b, mirrored(metric), &controls);
    return cross_examine(inquiry, metric, &own, &controls, suspect->expected);
}

/* A link's metrics are examined together, so that they make one finding. */
static void examine_alone(struct inquiry *inquiry, struct docket *docket)
{
    const uint64_t limit = inquiry->measurements + 400 + 2 * (uint64_t)inquiry->hosts;
    for (size_t i = 0; i < docket->count; i++) {
        const size_t place = docket->suspects[i].link;
        struct evidence evidence[LINK_METRICS] = {0};
        if (docket->suspects[i].taken)
            continue;
        if (inquiry->out_of_time || inquiry->measurements >= limit) {
            inquiry->results->coverage.unsettled++;
            continue;
        }
        for (struct suspect *same = &docket->suspects[i]; same < docket->suspects + docket->count;
             same++)
            if (same->link == place) {
                same->taken = true;
                evidence[same->metric] = examine_link(inquiry, same);
            }
        const struct link *link = &inquiry->table->links[place];
        blame(inquiry, SLOW_LINK, (int[]){link->a, link->b}, 2, evidence);
    }
}

void examine_links(struct inquiry *inquiry)
{
    const size_t links = inquiry->table->count;
    struct scan_results *results = inquiry->results;
    double *scratch = inquiry_allocate(inquiry, links + (size_t)inquiry->hosts, sizeof *scratch);
    struct docket docket = {
        0, inquiry_allocate(inquiry, LINK_METRICS * links, sizeof(struct suspect))};
    if (scratch && docket.suspects) {
        for (int number = 0; number <= inquiry->level_count; number++) {
            const struct tier tier = describe_tier(inquiry, number, scratch);
            if (tier.links && results->tier_count < MAX_TIERS)
                results->tiers[results->tier_count++] = tier;
            list_suspects(inquiry, number, &tier, scratch, &docket);
        }
        review(inquiry, &docket);
        thin_out(inquiry, &docket, scratch);
        if (docket.count > FEW_SUSPECTS && !inquiry->intra_node) {
            examine_groups_by_rate(inquiry);
            review(inquiry, &docket);
        }
        examine_alone(inquiry, &docket);
    }
    free(docket.suspects);
    free(scratch);
}
