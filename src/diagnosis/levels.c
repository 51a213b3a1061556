/* Infers the network's topology from its links: which hosts are close to each other. */
#include "diagnosis/parts.h"

#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Links at least this good join their hosts into a group. One of the two is NAN. */
struct closeness {
    double latency, rate;
};

static bool is_distant(const struct diagnosis *diagnosis, int host)
{
    return diagnosis->states[host].retests[METRIC_LATENCY].slow;
}

static bool has_usable_latency(const struct diagnosis *diagnosis, const struct link *link)
{
    return in_scope(diagnosis, link->a, link->b) && !isnan(link->latency) &&
           !is_distant(diagnosis, link->a) && !is_distant(diagnosis, link->b);
}

static bool is_usable(const struct diagnosis *diagnosis, const struct link *link,
                      struct closeness limit)
{
    return isnan(limit.rate) ? has_usable_latency(diagnosis, link) : is_candidate(diagnosis, link);
}

static bool is_close(const struct link *link, struct closeness limit)
{
    return link->latency <= limit.latency ||
           (link->rate_ab >= limit.rate && link->rate_ba >= limit.rate);
}

static int find_root(int *parents, int host)
{
    while (parents[host] != host)
        host = parents[host] = parents[parents[host]];
    return host;
}

/* The lower root stays, so that a host's root never comes after it. */
static void join(int *parents, int a, int b)
{
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* A host with a slow latency is close to no one, but may be clearly closest to one group. */
static void join_nearest(const struct diagnosis *diagnosis, int *parents, int host)
{
    const struct link_row *row = &diagnosis->table->rows[host];
    struct best_flows nearest = {0};
    size_t further = 0;
    for (uint32_t i = 0; i < row->count; i++)
        if (in_scope(diagnosis, host, row->entries[i].partner))
            best_flows_add(&nearest, METRIC_LATENCY, (struct flow){host, row->entries[i].partner},
                           diagnosis->table->links[row->entries[i].link].latency);
    for (uint32_t i = 0; nearest.count && i < row->count; i++)
        further += is_slow(METRIC_LATENCY, diagnosis->table->links[row->entries[i].link].latency,
                           nearest.figures[0], diagnosis->threshold / 2);
    if (2 * further > row->count)
        join(parents, host, nearest.flows[0].to);
}

static void form_groups(const struct diagnosis *diagnosis, struct closeness limit,
                        struct level *level)
{
    const struct link_table *table = diagnosis->table;
    int *parents = level->group_of;
    for (int host = 0; host < diagnosis->hosts; host++)
        parents[host] = host;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (is_usable(diagnosis, link, limit) && is_close(link, limit))
            join(parents, link->a, link->b);
    for (int host = 0; isnan(limit.rate) && host < diagnosis->hosts; host++)
        if (is_distant(diagnosis, host))
            join_nearest(diagnosis, parents, host);
    for (int host = 0; host < diagnosis->hosts; host++) {
        level->group_of[host] =
            parents[host] == host ? level->groups++ : level->group_of[parents[host]];
        level->sizes[level->group_of[host]]++;
    }
}

/* Noise, or a torus, chains hosts into groups that are full of far links. */
static bool is_valid_level(const struct diagnosis *diagnosis, struct closeness limit,
                           const struct level *level)
{
    const struct link_table *table = diagnosis->table;
    size_t inside = 0, close = 0, outside = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++) {
        const bool shared = level->group_of[link->a] == level->group_of[link->b];
        if (!is_usable(diagnosis, link, limit))
            continue;
        inside += shared;
        outside += !shared;
        close += shared && is_close(link, limit);
    }
    int several = 0, alone = 0;
    for (int host = 0; host < diagnosis->hosts; host++)
        alone += level->sizes[level->group_of[host]] == 1 && !diagnosis->states[host].blamed;
    for (int group = 0; group < level->groups; group++)
        several += level->sizes[group] > 1;
    /* Contention holds back the rates of many close links, but not their latencies. */
    const double min_share = isnan(limit.rate) ? 0.8 : 0.5;
    return several >= 2 && 2 * alone < diagnosis->hosts && outside > 0 &&
           (double)close >= min_share * (double)inside;
}

static bool add_level(struct diagnosis *diagnosis, struct closeness limit)
{
    struct level level = {0, try_allocate(diagnosis, (size_t)diagnosis->hosts, sizeof(int)),
                          try_allocate(diagnosis, (size_t)diagnosis->hosts, sizeof(int))};
    if (level.group_of && level.sizes) {
        form_groups(diagnosis, limit, &level);
        const bool repeats = isnan(limit.rate) && diagnosis->level_count > 0 &&
                             diagnosis->levels[diagnosis->level_count - 1].groups == level.groups;
        if (!repeats && is_valid_level(diagnosis, limit, &level)) {
            diagnosis->levels[diagnosis->level_count++] = level;
            return true;
        }
    }
    free(level.group_of);
    free(level.sizes);
    return false;
}

/* A level ends at a gap in the sorted latencies, ignoring a few outliers. The gap does not depend
 * on the threshold: a tolerant diagnosis still needs the right tiers. */
void find_levels_by_latency(struct diagnosis *diagnosis)
{
    const double min_gap = 0.04;
    const struct link_table *table = diagnosis->table;
    double *latencies = try_allocate(diagnosis, table->count, sizeof *latencies);
    size_t count = 0;
    if (!latencies)
        return;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (has_usable_latency(diagnosis, link))
            latencies[count++] = link->latency;
    sort_values(latencies, count);
    const size_t outliers = 1 + count / 500;
    for (size_t i = outliers; i + outliers < count && diagnosis->level_count < MAX_LEVELS - 1; i++)
        if (latencies[i + outliers] > latencies[i] * (1 + min_gap)) {
            add_level(diagnosis, (struct closeness){latencies[i] * (1 + min_gap / 2), NAN});
            i += outliers - 1;
        }
    free(latencies);
}

bool find_level_by_rate(struct diagnosis *diagnosis)
{
    return add_level(diagnosis,
                     (struct closeness){NAN, diagnosis->best_rate * (1 - diagnosis->threshold)});
}

static double median_rate(const struct diagnosis *diagnosis, int host, double *scratch)
{
    const struct link_row *row = &diagnosis->table->rows[host];
    size_t count = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        const struct link *link = &diagnosis->table->links[row->entries[i].link];
        scratch[count] = fmin(link->rate_ab, link->rate_ba);
        count += is_candidate(diagnosis, link) && !isnan(scratch[count]);
    }
    return quantile(scratch, count, 0.5);
}

/* Whether the hosts of group 1 are few, and fast among themselves. */
static bool is_small_fast_group(const struct diagnosis *diagnosis, const struct level *level)
{
    const struct link_table *table = diagnosis->table;
    const struct closeness limit = {NAN, diagnosis->best_rate * (1 - diagnosis->threshold)};
    size_t inside = 0, close = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        if (level->group_of[link->a] && level->group_of[link->b]) {
            inside++;
            close += is_close(link, limit);
        }
    return inside > 0 && 5 * close >= 4 * inside && level->sizes[0] >= 2 * level->sizes[1];
}

bool find_level_by_contention(struct diagnosis *diagnosis)
{
    const size_t hosts = (size_t)diagnosis->hosts;
    double *rates = try_allocate(diagnosis, hosts, sizeof *rates);
    struct level level = {2, try_allocate(diagnosis, hosts, sizeof(int)),
                          try_allocate(diagnosis, 2, sizeof(int))};
    bool found = rates && level.group_of && level.sizes;
    for (int host = 0; found && host < diagnosis->hosts; host++) {
        const double median = median_rate(diagnosis, host, rates);
        level.group_of[host] =
            is_slow(METRIC_SEND, median, diagnosis->best_rate, diagnosis->threshold);
        level.sizes[level.group_of[host]]++;
    }
    found = found && is_small_fast_group(diagnosis, &level);
    if (found) {
        diagnosis->levels[diagnosis->level_count++] = level;
    } else {
        free(level.group_of);
        free(level.sizes);
    }
    free(rates);
    return found;
}

int tier_of(const struct diagnosis *diagnosis, const struct link *link)
{
    int tier = 0;
    while (tier < diagnosis->level_count &&
           diagnosis->levels[tier].group_of[link->a] != diagnosis->levels[tier].group_of[link->b])
        tier++;
    return tier;
}
