#include "network.h"

#include "diagnosis/schedule.h"
#include "tests/unit/base/noise.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

static double or_else(double value, double otherwise)
{
    return value > 0 ? value : otherwise;
}

static int switch_of(const struct network *net, int host, int size)
{
    const int slot = net->scattered ? (int)shuffled((uint64_t)host, (uint64_t)net->hosts, 5) : host;
    return size ? slot / size : 0;
}

static bool crosses(const struct network *net, struct flow flow, int size)
{
    return switch_of(net, flow.from, size) != switch_of(net, flow.to, size);
}

static bool is_bad(const struct network *net, int from, int to)
{
    return net->bad_link.a == from && net->bad_link.b == to;
}

static double noise(struct network *net)
{
    const double stall = random_uniform(&net->seed) < net->stalls ? 2 : 1;
    return stall * exp(net->jitter * random_normal(&net->seed));
}

static double latency_of(const struct network *net, struct flow flow)
{
    const bool bad = is_bad(net, flow.from, flow.to) || is_bad(net, flow.to, flow.from);
    const int hops = crosses(net, flow, net->leaf) + crosses(net, flow, net->pod);
    return or_else(net->host[flow.from].latency, 0.5) + or_else(net->host[flow.to].latency, 0.5) +
           (net->flat_latency ? 0 : hops) + (bad ? net->bad_link.latency : 0);
}

/* The flows that cross a cable share it equally. */
static void share_uplinks(const struct network *net, bool pods, const struct flow *flows,
                          size_t count, double *rates)
{
    const int size = pods ? net->pod : net->leaf, cables = pods || !net->cables ? 1 : net->cables;
    const double usual = or_else(pods ? net->core : net->uplink, INFINITY);
    int(*users)[2] = calloc((size_t)net->hosts * (size_t)cables, sizeof *users);
    for (int counted = 0; counted < 2; counted++)
        for (size_t i = 0; i < count; i++) {
            const int from = switch_of(net, flows[i].from, size);
            const int to = switch_of(net, flows[i].to, size);
            const uint64_t hash = random_mix((uint64_t)flows[i].from << 32 | (uint64_t)flows[i].to);
            const int cable = (int)(hash % (uint64_t)cables);
            int *out = &users[from * cables + cable][0], *in = &users[to * cables + cable][1];
            const double up = or_else(pods ? net->pods[from].up : net->leaves[from].up, usual);
            const double down = or_else(pods ? net->pods[to].down : net->leaves[to].down, usual);
            if (from != to && counted)
                rates[i] = fmin(rates[i], fmin(up / *out, down / *in) / cables);
            *out += from != to && !counted;
            *in += from != to && !counted;
        }
    free(users);
}

static void run_flows(struct network *net, enum link_metric metric, const struct flow *flows,
                      size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        const struct flow flow = flows[i];
        const double cap = is_bad(net, flow.from, flow.to)   ? net->bad_link.rate_ab
                           : is_bad(net, flow.to, flow.from) ? net->bad_link.rate_ba
                                                             : 0;
        values[i] = fmin(fmin(or_else(net->host[flow.from].send, 1), or_else(cap, 1)),
                         fmin(or_else(net->host[flow.to].receive, 1),
                              or_else(net->backbone, INFINITY) / (double)count));
    }
    share_uplinks(net, false, flows, count, values);
    share_uplinks(net, true, flows, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] = metric == METRIC_LATENCY ? latency_of(net, flows[i]) * noise(net)
                                             : values[i] / noise(net);
}

static bool measure(void *context, enum link_metric metric, const struct flow *flows, size_t count,
                    double *values)
{
    struct network *net = context;
    bool *busy = calloc((size_t)net->hosts, sizeof *busy), clash = count == 0;
    for (size_t i = 0; i < count; i++) {
        clash = clash || busy[flows[i].from] || busy[flows[i].to] || flows[i].from == flows[i].to;
        busy[flows[i].from] = busy[flows[i].to] = true;
    }
    free(busy);
    if (clash)
        cr_assert_fail("a host is in two flows, or there are none");
    run_flows(net, metric, flows, count, values);
    return ++net->calls < net->max_calls || !net->max_calls;
}

static bool load(void *context, const struct flow *flows, size_t count, double *rate)
{
    double *rates = calloc(count + 1, sizeof *rates);
    const bool in_time = measure(context, METRIC_SEND, flows, count, rates);
    *rate = 0;
    for (size_t i = 0; i < count; i++)
        *rate += rates[i];
    free(rates);
    return in_time;
}

static void run_round(struct network *net, const struct schedule *schedule, int round,
                      struct link_table *table)
{
    static struct flow flows[MAX_HOSTS];
    static double values[MAX_HOSTS];
    const size_t count = schedule_round(schedule, 0, round, flows);
    for (int metric = 0; metric < LINK_METRICS; metric++) {
        for (size_t i = 0; metric == METRIC_RECEIVE && i < count; i++)
            flows[i] = (struct flow){flows[i].to, flows[i].from};
        run_flows(net, (enum link_metric)metric, flows, count, values);
        for (size_t i = 0; i < count; i++)
            link_improve(links_find_or_add(table, flows[i].from, flows[i].to), flows[i].from,
                         metric == METRIC_LATENCY ? METRIC_LATENCY : METRIC_SEND, values[i]);
    }
}

struct scan_results network_scan(struct network *net, double threshold)
{
    struct schedule schedule;
    cr_assert(schedule_make(&schedule, net->hosts, net->partners, net->seed));
    struct scan_results results = {.scan = {.ends = net->hosts, .threshold = threshold}};
    for (int round = 0; round < schedule.rounds; round++)
        run_round(net, &schedule, round, &results.links);
    schedule_free(&schedule);
    net->calls = 0;
    cr_assert(diagnose(&results.links, NULL, &(struct prober){measure, load, net}, &results));
    return results;
}

const char *network_findings(struct network *net)
{
    static struct long_text text;
    struct scan_results results = network_scan(net, 0.1);
    *text.text = 0;
    for (size_t i = 0; i < results.findings.count; i++) {
        const struct finding *finding = &results.findings.items[i];
        const int *ends = finding->ends;
        long_text_add(&text, "; ", "%s", finding_kind_name(finding->kind));
        for (size_t at = 0; at < finding->end_count; at++) {
            const bool follows = finding->kind == SLOW_GROUP && at && ends[at - 1] + 1 == ends[at];
            if (!follows || at + 1 == finding->end_count || ends[at] + 1 != ends[at + 1])
                long_text_add(&text, follows ? "-" : " ", "%d", ends[at]);
        }
        long_text_add(&text, " ", "%s", link_metric_name(finding->metric));
    }
    scan_results_free(&results);
    return text.text;
}
