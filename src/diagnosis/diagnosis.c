#include "diagnosis/parts.h"

#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Latency is the noisier, and the cheaper to measure. */
enum { RATE_TRIALS = 5, LATENCY_TRIALS = 9 };

void *inquiry_allocate(struct inquiry *inquiry, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    inquiry->out_of_memory = inquiry->out_of_memory || !memory;
    return memory;
}

bool in_scope(const struct inquiry *inquiry, int a, int b)
{
    return !inquiry->host_of || (inquiry->host_of[a] == inquiry->host_of[b]) == inquiry->intra_node;
}

bool is_open(const struct inquiry *inquiry, const struct link *link)
{
    return in_scope(inquiry, link->a, link->b) && !inquiry->states[link->a].blamed &&
           !inquiry->states[link->b].blamed;
}

double quantile(double *values, size_t count, double share)
{
    sort_values(values, count);
    return count ? values[(size_t)(share * (double)(count - 1))] : (double)NAN;
}

struct flow flow_of(int end, int partner, enum link_metric metric)
{
    return metric == METRIC_RECEIVE ? (struct flow){partner, end} : (struct flow){end, partner};
}

bool remeasure(struct inquiry *inquiry, enum link_metric metric, const struct flow *flows,
               size_t count, double *values)
{
    const struct prober *prober = inquiry->prober;
    metric = metric == METRIC_LATENCY ? METRIC_LATENCY : METRIC_SEND;
    inquiry->measurements++;
    inquiry->out_of_time =
        inquiry->out_of_time || !prober->measure(prober->context, metric, flows, count, values);
    for (size_t i = 0; !inquiry->out_of_time && i < count; i++) {
        struct link *link = links_find_or_add(inquiry->table, flows[i].from, flows[i].to);
        if (link)
            link_improve(link, flows[i].from, metric, values[i]);
        inquiry->out_of_memory = inquiry->out_of_memory || !link;
    }
    return !inquiry->out_of_time;
}

void witnesses_offer(struct witnesses *witnesses, enum link_metric metric, struct flow flow,
                     double figure)
{
    size_t at = witnesses->count;
    if (isnan(figure))
        return;
    for (; at > 0 && is_better(metric, figure, witnesses->figures[at - 1]); at--)
        if (at < MAX_WITNESSES) {
            witnesses->flows[at] = witnesses->flows[at - 1];
            witnesses->figures[at] = witnesses->figures[at - 1];
        }
    if (at < MAX_WITNESSES) {
        witnesses->flows[at] = flow;
        witnesses->figures[at] = figure;
    }
    witnesses->count += witnesses->count < MAX_WITNESSES;
}

struct evidence cross_examine(struct inquiry *inquiry, enum link_metric metric,
                              const struct witnesses *suspects, const struct witnesses *controls,
                              double expected)
{
    const size_t trials = metric == METRIC_LATENCY ? LATENCY_TRIALS : RATE_TRIALS;
    struct evidence evidence = {false, NAN, NAN, 1};
    double normals[LATENCY_TRIALS];
    size_t known = 0;
    for (size_t trial = 0; suspects->count && controls->count && trial < trials; trial++) {
        double value = NAN;
        if (!remeasure(inquiry, metric, &suspects->flows[trial % suspects->count], 1, &value))
            break;
        if (is_better(metric, value, evidence.value))
            evidence.value = value;
        if (!is_slow(metric, evidence.value, expected, inquiry->threshold))
            return evidence;
        if (remeasure(inquiry, metric, &controls->flows[trial % controls->count], 1, &value) &&
            !isnan(value))
            normals[known++] = value;
    }
    if (known < trials) {
        inquiry->results->coverage.unsettled++;
        return evidence;
    }
    /* The suspect's best must lose to all controls but one, which noise may have struck. */
    evidence.normal = quantile(normals, known, 0.5);
    const double poor = normals[metric == METRIC_LATENCY ? known - 2 : 1];
    evidence.slow = is_slow(metric, evidence.value, poor, inquiry->threshold);
    return evidence;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): a finding's ends are not const */
void blame(struct inquiry *inquiry, enum finding_kind kind, int *ends, size_t count,
           const struct evidence evidence[LINK_METRICS])
{
    const struct evidence *out = &evidence[METRIC_SEND], *in = &evidence[METRIC_RECEIVE];
    const bool alike =
        out->slow && in->slow &&
        fabs(out->value / out->normal - in->value / in->normal) <= inquiry->threshold;
    for (int metric = 0; metric < LINK_METRICS; metric++) {
        const struct evidence *own = &evidence[metric];
        if (!own->slow || (alike && metric == METRIC_RECEIVE))
            continue;
        struct finding finding = {
            kind, (enum link_metric)metric, ends, count, own->value, own->normal, own->flows, 1};
        if (alike && metric == METRIC_SEND)
            finding.metric = METRIC_BANDWIDTH;
        if (!findings_add(&inquiry->results->findings, &finding))
            inquiry->out_of_memory = true;
    }
}

/* Each direction is the only control that the other has. */
static void examine_lone_link(struct inquiry *inquiry)
{
    const struct link link = inquiry->table->links[0];
    const enum link_metric worse = link.rate_ab < link.rate_ba ? METRIC_SEND : METRIC_RECEIVE;
    const double expected = fmax(link.rate_ab, link.rate_ba);
    const struct witnesses suspect = {1, {flow_of(link.a, link.b, worse)}};
    const struct witnesses control = {1, {flow_of(link.b, link.a, worse)}};
    struct evidence evidence[LINK_METRICS] = {0};
    if (is_slow(worse, fmin(link.rate_ab, link.rate_ba), expected, inquiry->threshold))
        evidence[worse] = cross_examine(inquiry, worse, &suspect, &control, expected);
    blame(inquiry, SLOW_LINK, (int[]){link.a, link.b}, 2, evidence);
}

static bool is_one_host(const struct inquiry *inquiry)
{
    for (int end = 1; end < inquiry->hosts; end++)
        if (inquiry->host_of[end] != inquiry->host_of[0])
            return false;
    return true;
}

static bool inquire(struct inquiry inquiry)
{
    inquiry.states = inquiry_allocate(&inquiry, (size_t)inquiry.hosts, sizeof *inquiry.states);
    if (!inquiry.states)
        return false;
    examine_hosts(&inquiry);
    if (!inquiry.intra_node || is_one_host(&inquiry))
        examine_groups(&inquiry);
    for (int host = 0; host < inquiry.hosts; host++)
        blame(&inquiry, SLOW_HOST, &host, 1, inquiry.states[host].evidence);
    examine_links(&inquiry);
    for (int level = 0; level < inquiry.level_count; level++) {
        free(inquiry.levels[level].group_of);
        free(inquiry.levels[level].sizes);
    }
    free(inquiry.states);
    return !inquiry.out_of_memory;
}

bool diagnose(struct link_table *links, const int *host_of, const struct prober *prober,
              struct scan_results *results)
{
    struct inquiry inquiry = {.table = links,
                              .prober = prober,
                              .results = results,
                              .hosts = results->scan.ends,
                              .threshold = results->scan.threshold,
                              .host_of = host_of};
    results->tier_count = 0;
    if (!links_widen(links, inquiry.hosts))
        return false;
    if (inquiry.hosts == 2 && links->count) {
        examine_lone_link(&inquiry);
        return !inquiry.out_of_memory;
    }
    /* Shared memory would hide a slow network port, so each kind is judged by itself. */
    struct inquiry inside = inquiry;
    inside.intra_node = true;
    return (!host_of || inquire(inside)) && inquire(inquiry);
}
