/* A slow host is slow with every partner, so hosts are compared by their best links. */
#include "diagnosis/parts.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { CONTROL_CANDIDATES = 8, MAX_RINGLEADERS = 8 };

static bool is_near(double value, double other, double threshold)
{
    return fabs(value - other) <= threshold * other;
}

/* A host's best links with partners that are not suspects; unless `latency` is NAN, only those
 * that are about that far away. */
static struct witnesses best_links(const struct inquiry *inquiry, int host, enum link_metric metric,
                                   double latency)
{
    struct witnesses best = {0};
    const struct link_row *row = &inquiry->table->rows[host];
    for (uint32_t i = 0; i < row->count; i++) {
        const int partner = row->entries[i].partner;
        const struct link *link = &inquiry->table->links[row->entries[i].link];
        if (in_scope(inquiry, host, partner) && !inquiry->states[partner].suspect &&
            (isnan(latency) || is_near(link->latency, latency, inquiry->threshold)))
            witnesses_offer(&best, metric, flow_of(host, partner, metric),
                            link_figure(link, host, metric));
    }
    return best;
}

static double best_figure(const struct inquiry *inquiry, int host, enum link_metric metric)
{
    const struct witnesses best = best_links(inquiry, host, metric, NAN);
    return best.count ? best.figures[0] : (double)NAN;
}

/* The median host's best, or the better of the middle two. */
static double typical_best(const struct inquiry *inquiry, enum link_metric metric, double *scratch)
{
    const double sign = metric == METRIC_LATENCY ? 1 : -1;
    size_t count = 0;
    for (int host = 0; host < inquiry->hosts; host++) {
        scratch[count] = sign * best_figure(inquiry, host, metric);
        count += isnan(scratch[count]) ? 0 : 1;
    }
    return sign * quantile(scratch, count, 0.5);
}

/* The best links of some ordinary hosts. */
static struct witnesses choose_controls(const struct inquiry *inquiry, enum link_metric metric,
                                        double typical, double latency)
{
    struct witnesses controls = {0};
    const uint64_t hosts = (uint64_t)inquiry->hosts;
    for (uint64_t i = 0, found = 0; i < hosts && found < CONTROL_CANDIDATES; i++) {
        const int host = (int)shuffled(i, hosts, 0);
        if (inquiry->states[host].suspect ||
            is_slow(metric, typical, best_figure(inquiry, host, metric), inquiry->threshold))
            continue;
        const struct witnesses best = best_links(inquiry, host, metric, latency);
        if (best.count)
            witnesses_offer(&controls, metric, best.flows[0], best.figures[0]);
        found += best.count > 0;
    }
    return controls;
}

static void try_alone(struct inquiry *inquiry, int host, enum link_metric metric, double expected)
{
    const struct link_row *row = &inquiry->table->rows[host];
    double best = best_figure(inquiry, host, metric);
    for (uint32_t i = 0, tries = 0; i < row->count && tries < 2; i++) {
        const int partner = row->entries[shuffled(i, row->count, (uint64_t)host)].partner;
        const struct flow flow = flow_of(host, partner, metric);
        if (!is_slow(metric, best, expected, inquiry->threshold / 2))
            return;
        if (in_scope(inquiry, host, partner))
            tries += remeasure(inquiry, metric, &flow, 1, &best) ? 1 : 2;
    }
}

/* Where even the best links were held back by the other pairs, the scan could not have shown a
 * slow host. Then every host gets a turn alone. */
static void see_past_contention(struct inquiry *inquiry, enum link_metric metric, double typical)
{
    const struct witnesses controls = choose_controls(inquiry, metric, typical, NAN);
    double alone[MAX_WITNESSES];
    size_t count = 0;
    for (size_t i = 0; i < controls.count; i++)
        count += remeasure(inquiry, metric, &controls.flows[i], 1, &alone[count]) &&
                 !isnan(alone[count]);
    const double expected = quantile(alone, count, 0.5);
    if (is_slow(metric, typical, expected, inquiry->threshold / 2))
        for (int host = 0; host < inquiry->hosts; host++)
            try_alone(inquiry, host, metric, expected);
}

/* A host that has a switch to itself has no near partner, but is no further from anyone than
 * healthy hosts are from each other. */
static bool is_only_remote(const struct inquiry *inquiry, int host, double *scratch)
{
    const struct link_table *table = inquiry->table;
    const struct link_row *row = &table->rows[host];
    size_t count = 0, healthy = 0, alike = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        const int partner = row->entries[i].partner;
        scratch[count] = table->links[row->entries[i].link].latency;
        count += in_scope(inquiry, host, partner) && !inquiry->states[partner].suspect &&
                 !isnan(scratch[count]);
    }
    const double furthest = quantile(scratch, count, 0.9);
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (in_scope(inquiry, link->a, link->b) && !inquiry->states[link->a].suspect &&
            !inquiry->states[link->b].suspect) {
            healthy++;
            alike += is_near(link->latency, furthest, inquiry->threshold);
        }
    return alike >= 2 + healthy / 20;
}

static struct evidence examine_host(struct inquiry *inquiry, int host, enum link_metric metric,
                                    double typical)
{
    const struct witnesses own = best_links(inquiry, host, metric, NAN);
    struct witnesses controls = {0};
    if (own.count && metric != METRIC_LATENCY) {
        const struct link *best = links_find(inquiry->table, own.flows[0].from, own.flows[0].to);
        controls = choose_controls(inquiry, metric, typical, best->latency);
    }
    if (controls.count < 2)
        controls = choose_controls(inquiry, metric, typical, NAN);
    return cross_examine(inquiry, metric, &own, &controls, typical);
}

/* Hosts that are fast with each other are not at fault: what they share is. A sample may not have
 * paired them. */
static void acquit_neighbors(struct inquiry *inquiry, enum link_metric metric)
{
    int leaders[MAX_RINGLEADERS];
    size_t leader_count = 0;
    for (int host = 0; host < inquiry->hosts; host++) {
        struct evidence *own = &inquiry->states[host].evidence[metric];
        for (size_t i = 0; own->slow && i < leader_count; i++) {
            const struct flow flow = flow_of(host, leaders[i], metric);
            const struct flow back = flow_of(leaders[i], host, metric);
            double value = NAN;
            if (!in_scope(inquiry, host, leaders[i]) ||
                !remeasure(inquiry, metric, &flow, 1, &value) || isnan(value) ||
                is_slow(metric, value, own->normal, inquiry->threshold) ||
                !is_slow(metric, own->value, value, inquiry->threshold))
                continue;
            own->slow = inquiry->states[leaders[i]].evidence[metric].slow = false;
            remeasure(inquiry, METRIC_LATENCY, &flow, 1, &value);
            remeasure(inquiry, METRIC_SEND, &flow, 1, &value);
            remeasure(inquiry, METRIC_SEND, &back, 1, &value);
        }
        if (own->slow && leader_count < MAX_RINGLEADERS)
            leaders[leader_count++] = host;
    }
}

static void examine_metric(struct inquiry *inquiry, enum link_metric metric, double *scratch)
{
    if (metric != METRIC_LATENCY)
        see_past_contention(inquiry, metric, typical_best(inquiry, metric, scratch));
    const double typical = typical_best(inquiry, metric, scratch);
    if (metric == METRIC_SEND)
        inquiry->best_rate = typical;
    for (int host = 0; host < inquiry->hosts; host++)
        scratch[host] = best_figure(inquiry, host, metric);
    for (int host = 0; host < inquiry->hosts; host++)
        inquiry->states[host].suspect = is_slow(metric, scratch[host], typical, inquiry->threshold);
    for (int host = 0; host < inquiry->hosts; host++)
        if (inquiry->states[host].suspect &&
            !(metric == METRIC_LATENCY && is_only_remote(inquiry, host, scratch)))
            inquiry->states[host].evidence[metric] = examine_host(inquiry, host, metric, typical);
    for (int host = 0; host < inquiry->hosts; host++)
        inquiry->states[host].suspect = false;
    acquit_neighbors(inquiry, metric);
}

void examine_hosts(struct inquiry *inquiry)
{
    double *scratch = inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof *scratch);
    for (int metric = 0; scratch && metric < LINK_METRICS; metric++)
        examine_metric(inquiry, (enum link_metric)metric, scratch);
    for (int host = 0; host < inquiry->hosts; host++)
        for (int metric = 0; metric < LINK_METRICS; metric++)
            inquiry->states[host].blamed |= inquiry->states[host].evidence[metric].slow;
    free(scratch);
}
