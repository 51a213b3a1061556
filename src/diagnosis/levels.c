/* The shape of the network, as far as its links show it: which hosts are close to each other. */
#include "diagnosis/parts.h"

#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Links at least this good join their hosts into a group. One of the two is NAN. */
struct closeness {
    double latency, rate;
};

static bool is_distant(const struct inquiry *inquiry, int host)
{
    return inquiry->states[host].evidence[METRIC_LATENCY].slow;
}

static bool counts_for_latency(const struct inquiry *inquiry, const struct link *link)
{
    return in_scope(inquiry, link->a, link->b) && !isnan(link->latency) &&
           !is_distant(inquiry, link->a) && !is_distant(inquiry, link->b);
}

static bool counts(const struct inquiry *inquiry, const struct link *link, struct closeness limit)
{
    return isnan(limit.rate) ? counts_for_latency(inquiry, link) : is_open(inquiry, link);
}

static bool is_close(const struct link *link, struct closeness limit)
{
    return link->latency <= limit.latency ||
           (link->rate_ab >= limit.rate && link->rate_ba >= limit.rate);
}

static int root_of(int *parents, int host)
{
    while (parents[host] != host)
        host = parents[host] = parents[parents[host]];
    return host;
}

/* The lower root stays, so that a host's root never comes after it. */
static void join(int *parents, int a, int b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* A host with a slow latency is close to no one, but may be clearly closest to one group. */
static void join_nearest(const struct inquiry *inquiry, int *parents, int host)
{
    const struct link_row *row = &inquiry->table->rows[host];
    struct witnesses nearest = {0};
    size_t further = 0;
    for (uint32_t i = 0; i < row->count; i++)
        if (in_scope(inquiry, host, row->entries[i].partner))
            witnesses_offer(&nearest, METRIC_LATENCY, (struct flow){host, row->entries[i].partner},
                            inquiry->table->links[row->entries[i].link].latency);
    for (uint32_t i = 0; nearest.count && i < row->count; i++)
        further += is_slow(METRIC_LATENCY, inquiry->table->links[row->entries[i].link].latency,
                           nearest.figures[0], inquiry->threshold / 2);
    if (2 * further > row->count)
        join(parents, host, nearest.flows[0].to);
}

static void divide(const struct inquiry *inquiry, struct closeness limit, struct level *level)
{
    const struct link_table *table = inquiry->table;
    int *parents = level->group_of;
    for (int host = 0; host < inquiry->hosts; host++)
        parents[host] = host;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (counts(inquiry, link, limit) && is_close(link, limit))
            join(parents, link->a, link->b);
    for (int host = 0; isnan(limit.rate) && host < inquiry->hosts; host++)
        if (is_distant(inquiry, host))
            join_nearest(inquiry, parents, host);
    for (int host = 0; host < inquiry->hosts; host++) {
        level->group_of[host] =
            parents[host] == host ? level->groups++ : level->group_of[parents[host]];
        level->sizes[level->group_of[host]]++;
    }
}

/* Noise, or a torus, chains hosts into groups that are full of far links. */
static bool is_real(const struct inquiry *inquiry, struct closeness limit,
                    const struct level *level)
{
    const struct link_table *table = inquiry->table;
    size_t inside = 0, close = 0, outside = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++) {
        const bool shared = level->group_of[link->a] == level->group_of[link->b];
        if (!counts(inquiry, link, limit))
            continue;
        inside += shared;
        outside += !shared;
        close += shared && is_close(link, limit);
    }
    int several = 0, alone = 0;
    for (int host = 0; host < inquiry->hosts; host++)
        alone += level->sizes[level->group_of[host]] == 1 && !inquiry->states[host].blamed;
    for (int group = 0; group < level->groups; group++)
        several += level->sizes[group] > 1;
    /* Contention holds back the rates of many close links, but not their latencies. */
    const double least_share = isnan(limit.rate) ? 0.8 : 0.5;
    return several >= 2 && 2 * alone < inquiry->hosts && outside > 0 &&
           (double)close >= least_share * (double)inside;
}

static bool add_level(struct inquiry *inquiry, struct closeness limit)
{
    struct level level = {0, inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof(int)),
                          inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof(int))};
    if (level.group_of && level.sizes) {
        divide(inquiry, limit, &level);
        const bool repeats = isnan(limit.rate) && inquiry->level_count > 0 &&
                             inquiry->levels[inquiry->level_count - 1].groups == level.groups;
        if (!repeats && is_real(inquiry, limit, &level)) {
            inquiry->levels[inquiry->level_count++] = level;
            return true;
        }
    }
    free(level.group_of);
    free(level.sizes);
    return false;
}

/* A level ends where the sorted latencies have a gap, which a few strays do not fill. The gap
 * does not follow the threshold: a tolerant diagnosis still needs the right tiers. */
void find_levels_by_latency(struct inquiry *inquiry)
{
    const double least_gap = 0.04;
    const struct link_table *table = inquiry->table;
    double *latencies = inquiry_allocate(inquiry, table->count, sizeof *latencies);
    size_t count = 0;
    if (!latencies)
        return;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (counts_for_latency(inquiry, link))
            latencies[count++] = link->latency;
    sort_values(latencies, count);
    const size_t strays = 1 + count / 500;
    for (size_t i = strays; i + strays < count && inquiry->level_count < MAX_LEVELS - 1; i++)
        if (latencies[i + strays] > latencies[i] * (1 + least_gap)) {
            add_level(inquiry, (struct closeness){latencies[i] * (1 + least_gap / 2), NAN});
            i += strays - 1;
        }
    free(latencies);
}

bool find_level_by_rate(struct inquiry *inquiry)
{
    return add_level(inquiry,
                     (struct closeness){NAN, inquiry->best_rate * (1 - inquiry->threshold)});
}

static double usual_rate(const struct inquiry *inquiry, int host, double *scratch)
{
    const struct link_row *row = &inquiry->table->rows[host];
    size_t count = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        const struct link *link = &inquiry->table->links[row->entries[i].link];
        scratch[count] = fmin(link->rate_ab, link->rate_ba);
        count += is_open(inquiry, link) && !isnan(scratch[count]);
    }
    return quantile(scratch, count, 0.5);
}

/* They must be few, and fast among themselves. */
static bool is_a_crowd(const struct inquiry *inquiry, const struct level *level)
{
    const struct link_table *table = inquiry->table;
    const struct closeness limit = {NAN, inquiry->best_rate * (1 - inquiry->threshold)};
    size_t inside = 0, close = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (level->group_of[link->a] && level->group_of[link->b]) {
            inside++;
            close += is_close(link, limit);
        }
    return inside > 0 && 5 * close >= 4 * inside && level->sizes[0] >= 2 * level->sizes[1];
}

bool find_level_by_crowding(struct inquiry *inquiry)
{
    const size_t hosts = (size_t)inquiry->hosts;
    double *rates = inquiry_allocate(inquiry, hosts, sizeof *rates);
    struct level level = {2, inquiry_allocate(inquiry, hosts, sizeof(int)),
                          inquiry_allocate(inquiry, 2, sizeof(int))};
    bool found = rates && level.group_of && level.sizes;
    for (int host = 0; found && host < inquiry->hosts; host++) {
        const double usual = usual_rate(inquiry, host, rates);
        level.group_of[host] = is_slow(METRIC_SEND, usual, inquiry->best_rate, inquiry->threshold);
        level.sizes[level.group_of[host]]++;
    }
    found = found && is_a_crowd(inquiry, &level);
    if (found) {
        inquiry->levels[inquiry->level_count++] = level;
    } else {
        free(level.group_of);
        free(level.sizes);
    }
    free(rates);
    return found;
}

int tier_of(const struct inquiry *inquiry, const struct link *link)
{
    int tier = 0;
    while (tier < inquiry->level_count &&
           inquiry->levels[tier].group_of[link->a] != inquiry->levels[tier].group_of[link->b])
        tier++;
    return tier;
}
