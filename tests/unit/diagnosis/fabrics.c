#include "fabrics.h"

#include "network.h"
#include "tests/unit/base/noise.h"

#include <string.h>

static struct network net;
static uint64_t state;

struct fault {
    enum finding_kind kind;
    enum link_metric metric;
    int host, other, leaf;
    double speed;
};

static int draw(int count)
{
    return (int)(random_next(&state) % (uint64_t)count);
}

static int hosts_under(int leaf)
{
    int count = 0;
    for (int host = 0; host < net.hosts; host++)
        count += leaf_of(&net, host) == leaf;
    return count;
}

/* Returns the number of leaves. Each keeps two hosts. */
static int build_fabric(void)
{
    const int leaves = 2 + draw(15), size = 4 << draw(3),
              drained = draw(2) * draw(leaves * size / 4);
    memset(&net, 0, sizeof net);
    net.leaf = size;
    net.cables = (int)max_u64(2, (uint64_t)(size >> draw(3)));
    net.uplink = net.cables;
    net.by_destination = draw(2);
    net.hop = 0.3;
    net.jitter = net.stalls = 0.03;
    net.seed = random_next(&state);
    for (int slot = 0, kept = 0; slot < leaves * size; slot++) {
        kept = slot % size ? kept : 0;
        if (draw(leaves * size) >= drained || size - slot % size <= 2 - kept) {
            net.slots[net.hosts++] = slot;
            kept++;
        }
    }
    net.partners = net.hosts > 128 ? 32 : 0;
    return leaves;
}

static int paths_over(const struct bad_cable *cable, bool up)
{
    int count = 0;
    for (int from = 0; from < net.hosts; from++)
        for (int to = 0; to < net.hosts; to++)
            count += uses_cable(&net, (struct flow){from, to}, cable, up);
    return count;
}

/* Only a fault that measurements can tell from the others: a switch needs two healthy peers, and
 * a latency that no further level explains; a cable must carry a few paths; and a sample seldom has
 * the one bad link. */
static bool plant(struct fault *fault, size_t number, int leaves, const struct fault *first)
{
    static const enum finding_kind kinds[] = {SLOW_HOST, SLOW_LINK, SLOW_GROUP, SLOW_ROUTE,
                                              SLOW_ROUTE};
    *fault = (struct fault){kinds[draw(LENGTH(kinds))], (enum link_metric)draw(4), draw(net.hosts),
                            draw(net.hosts)};
    fault->leaf = leaf_of(&net, fault->host);
    fault->speed = draw(4) ? 0.1 + 0.7 * random_uniform(&state) : 0.8;
    const bool is_latency = fault->metric == METRIC_LATENCY;
    const double out = !is_latency && fault->metric != METRIC_RECEIVE ? fault->speed : 0,
                 in = !is_latency && fault->metric != METRIC_SEND ? fault->speed : 0,
                 delay = is_latency ? 1.3 * (1 / fault->speed - 1) : 0;
    const struct bad_cable cable = {fault->leaf, draw(net.cables), out, in, 2 * delay};
    if (number && (first->leaf == fault->leaf ||
                   (first->kind == SLOW_LINK && leaf_of(&net, first->other) == fault->leaf) ||
                   (fault->kind == SLOW_LINK && leaf_of(&net, fault->other) == first->leaf)))
        return false;
    if (fault->kind == SLOW_HOST) {
        net.host[fault->host].send = out;
        net.host[fault->host].receive = in;
        net.host[fault->host].latency = 0.5 + delay;
    } else if (fault->kind == SLOW_LINK && fault->host != fault->other && !net.partners) {
        net.bad_links[number] = (struct link){fault->host, fault->other, delay, out, in};
    } else if (fault->kind == SLOW_GROUP && (!is_latency || fault->speed < 0.4) &&
               leaves >= 3 + (number && first->kind == SLOW_GROUP)) {
        net.leaves[fault->leaf].up = out * net.cables;
        net.leaves[fault->leaf].down = in * net.cables;
        net.leaves[fault->leaf].latency = delay;
    } else if (fault->kind == SLOW_ROUTE &&
               paths_over(&cable, fault->metric != METRIC_RECEIVE) >= 3 &&
               paths_over(&cable, fault->metric != METRIC_RECEIVE) <
                   hosts_under(fault->leaf) * (net.hosts - hosts_under(fault->leaf))) {
        net.bad_cables[number] = cable;
    } else {
        return false;
    }
    return true;
}

static bool is_at_fault(const struct fault *fault, int host)
{
    return fault->kind == SLOW_GROUP ? leaf_of(&net, host) == fault->leaf
           : fault->kind == SLOW_ROUTE
               ? false
               : host == fault->host || (fault->kind == SLOW_LINK && host == fault->other);
}

/* Between two leaves, a cable may be at either. */
static bool names(const struct finding *finding, const struct fault *fault, int leaves)
{
    bool fits = finding->kind == fault->kind &&
                (finding->metric == METRIC_LATENCY) == (fault->metric == METRIC_LATENCY);
    for (int host = 0; fits && host < net.hosts; host++) {
        bool is_blamed = false;
        for (size_t i = 0; i < finding->end_count; i++)
            is_blamed = is_blamed || finding->ends[i] == host;
        fits =
            is_blamed == is_at_fault(fault, host) &&
            (fault->kind != SLOW_ROUTE || !!(route_role(finding, host) & ROUTE_BEHIND) ==
                                              (leaves > 2 && leaf_of(&net, host) == fault->leaf));
    }
    return fits;
}

static void tell(FILE *log, uint64_t seed, const struct fault *faults, size_t count,
                 const struct scan_results *results)
{
    fprintf(log, "seed %d: %d hosts, leaves of %d, %d spines, %s; %d unsettled.", (int)seed,
            net.hosts, net.leaf, net.cables, net.by_destination ? "by destination" : "hashed",
            (int)results->coverage.unsettled);
    for (const struct fault *one = faults; one < faults + count; one++)
        fprintf(log, " Planted %s %s %.2f at host %d, leaf %d.", finding_kind_name(one->kind),
                link_metric_name(one->metric), one->speed, one->host, one->leaf);
    fprintf(log, " Found: %s\n", describe_findings(results));
}

static void score_fabric(uint64_t seed, size_t count, FILE *log, struct score *score)
{
    struct fault faults[MAX_BAD];
    state = seed;
    const int leaves = build_fabric();
    for (size_t i = 0; i < count;)
        if (plant(&faults[i], i, leaves, faults))
            i++;
        else if (i && faults->kind == SLOW_LINK && leaves == 2 && !draw(20))
            count = i;
    struct scan_results results = network_scan(&net, 0.1);
    const struct finding *const all = results.findings.items;
    size_t named = 0;
    bool lost = false;
    for (size_t i = 0; i < count; i++) {
        size_t found = 0;
        for (size_t f = 0; f < results.findings.count; f++)
            found += names(&all[f], &faults[i], leaves);
        named += found == 1 || (found && leaves == 2);
    }
    for (size_t f = 0; f < results.findings.count; f++)
        for (size_t at = 0; at < all[f].end_count; at++)
            lost |= !(count > 0 && is_at_fault(&faults[0], all[f].ends[at])) &&
                    !(count > 1 && is_at_fault(&faults[1], all[f].ends[at]));
    const double time = (double)net.calls / (double)net.calls_in_rounds;
    score->with_findings += results.findings.count > 0;
    score->with_unsettled += results.coverage.unsettled > 0;
    score->faults += count;
    score->named += named;
    score->lost_a_host += lost;
    score->longest = fmax(score->longest, time);
    score->typical += (time - score->typical) / (double)++score->fabrics;
    if (log && (named < count || results.findings.count > count || lost || time > 5))
        tell(log, seed, faults, count, &results);
    scan_results_free(&results);
}

struct score score_fabrics(uint64_t first_seed, uint64_t count, size_t faults, FILE *log)
{
    struct score score = {0};
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++)
        score_fabric(seed, min_u64(faults, MAX_BAD), log, &score);
    return score;
}
