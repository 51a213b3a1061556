#include "diagnosis/parts.h"

#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Latency is the noisier, and the cheaper to measure. */
enum { RATE_REPEATS = 5, LATENCY_REPEATS = 9 };

void *try_allocate(struct diagnosis *diagnosis, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    diagnosis->out_of_memory = diagnosis->out_of_memory || !memory;
    return memory;
}

bool in_scope(const struct diagnosis *diagnosis, int a, int b)
{
    return !diagnosis->host_of ||
           (diagnosis->host_of[a] == diagnosis->host_of[b]) == diagnosis->intra_node;
}

bool is_candidate(const struct diagnosis *diagnosis, const struct link *link)
{
    return in_scope(diagnosis, link->a, link->b) && !diagnosis->states[link->a].blamed &&
           !diagnosis->states[link->b].blamed;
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

bool remeasure(struct diagnosis *diagnosis, enum link_metric metric, const struct flow *flows,
               size_t count, double *values)
{
    const struct prober *prober = diagnosis->prober;
    metric = metric == METRIC_LATENCY ? METRIC_LATENCY : METRIC_SEND;
    diagnosis->measurements++;
    diagnosis->out_of_time =
        diagnosis->out_of_time || !prober->measure(prober->context, metric, flows, count, values);
    for (size_t i = 0; !diagnosis->out_of_time && i < count; i++) {
        struct link *link = links_find_or_add(diagnosis->table, flows[i].from, flows[i].to);
        if (link)
            link_improve(link, flows[i].from, metric, values[i]);
        diagnosis->out_of_memory = diagnosis->out_of_memory || !link;
    }
    return !diagnosis->out_of_time;
}

void best_flows_add(struct best_flows *best, enum link_metric metric, struct flow flow,
                    double figure)
{
    size_t at = best->count;
    if (isnan(figure))
        return;
    for (; at > 0 && is_better(metric, figure, best->figures[at - 1]); at--)
        if (at < MAX_BEST_FLOWS) {
            best->flows[at] = best->flows[at - 1];
            best->figures[at] = best->figures[at - 1];
        }
    if (at < MAX_BEST_FLOWS) {
        best->flows[at] = flow;
        best->figures[at] = figure;
    }
    best->count += best->count < MAX_BEST_FLOWS;
}

struct retest retest_against_controls(struct diagnosis *diagnosis, enum link_metric metric,
                                      const struct best_flows *suspects,
                                      const struct best_flows *controls, double expected)
{
    const size_t repeats = metric == METRIC_LATENCY ? LATENCY_REPEATS : RATE_REPEATS;
    struct retest retest = {false, NAN, NAN, 1};
    double control_values[LATENCY_REPEATS];
    size_t known = 0;
    for (size_t i = 0; suspects->count && controls->count && i < repeats; i++) {
        double value = NAN;
        if (!remeasure(diagnosis, metric, &suspects->flows[i % suspects->count], 1, &value))
            break;
        if (is_better(metric, value, retest.value))
            retest.value = value;
        if (!is_slow(metric, retest.value, expected, diagnosis->threshold))
            return retest;
        if (remeasure(diagnosis, metric, &controls->flows[i % controls->count], 1, &value) &&
            !isnan(value))
            control_values[known++] = value;
    }
    if (known < repeats) {
        diagnosis->results->coverage.unsettled++;
        return retest;
    }
    /* The suspect's best must be slower than all controls but one, which may be noise. */
    retest.normal = quantile(control_values, known, 0.5);
    const double second_worst = control_values[metric == METRIC_LATENCY ? known - 2 : 1];
    retest.slow = is_slow(metric, retest.value, second_worst, diagnosis->threshold);
    return retest;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): a finding's ends are not const */
void blame(struct diagnosis *diagnosis, enum finding_kind kind, int *ends, size_t count,
           const struct retest retests[LINK_METRICS])
{
    const struct retest *out = &retests[METRIC_SEND], *in = &retests[METRIC_RECEIVE];
    const bool alike =
        out->slow && in->slow &&
        fabs(out->value / out->normal - in->value / in->normal) <= diagnosis->threshold;
    for (int metric = 0; metric < LINK_METRICS; metric++) {
        const struct retest *own = &retests[metric];
        if (!own->slow || (alike && metric == METRIC_RECEIVE))
            continue;
        struct finding finding = {
            kind, (enum link_metric)metric, ends, count, own->value, own->normal, own->flows, 1};
        if (alike && metric == METRIC_SEND)
            finding.metric = METRIC_BANDWIDTH;
        if (!findings_add(&diagnosis->results->findings, &finding))
            diagnosis->out_of_memory = true;
    }
}

/* Each direction is the only control that the other has. */
static void diagnose_single_link(struct diagnosis *diagnosis)
{
    const struct link link = diagnosis->table->links[0];
    const enum link_metric worse = link.rate_ab < link.rate_ba ? METRIC_SEND : METRIC_RECEIVE;
    const double expected = fmax(link.rate_ab, link.rate_ba);
    const struct best_flows suspect = {1, {flow_of(link.a, link.b, worse)}};
    const struct best_flows control = {1, {flow_of(link.b, link.a, worse)}};
    struct retest retests[LINK_METRICS] = {0};
    if (is_slow(worse, fmin(link.rate_ab, link.rate_ba), expected, diagnosis->threshold))
        retests[worse] = retest_against_controls(diagnosis, worse, &suspect, &control, expected);
    blame(diagnosis, SLOW_LINK, (int[]){link.a, link.b}, 2, retests);
}

static bool is_one_host(const struct diagnosis *diagnosis)
{
    for (int end = 1; end < diagnosis->hosts; end++)
        if (diagnosis->host_of[end] != diagnosis->host_of[0])
            return false;
    return true;
}

static bool run_diagnosis(struct diagnosis diagnosis, bool intra_node)
{
    diagnosis.intra_node = intra_node;
    diagnosis.states = try_allocate(&diagnosis, (size_t)diagnosis.hosts, sizeof *diagnosis.states);
    if (!diagnosis.states)
        return false;
    diagnose_hosts(&diagnosis);
    if (!intra_node || is_one_host(&diagnosis))
        diagnose_groups(&diagnosis);
    for (int host = 0; host < diagnosis.hosts; host++)
        blame(&diagnosis, SLOW_HOST, &host, 1, diagnosis.states[host].retests);
    diagnose_links(&diagnosis);
    for (int level = 0; level < diagnosis.level_count; level++) {
        free(diagnosis.levels[level].group_of);
        free(diagnosis.levels[level].sizes);
    }
    free(diagnosis.states);
    return !diagnosis.out_of_memory;
}

bool diagnose(struct link_table *links, const int *host_of, const struct prober *prober,
              struct scan_results *results)
{
    struct diagnosis diagnosis = {.table = links,
                                  .prober = prober,
                                  .results = results,
                                  .hosts = results->scan.ends,
                                  .threshold = results->scan.threshold,
                                  .host_of = host_of};
    results->tier_count = 0;
    if (!links_widen(links, diagnosis.hosts))
        return false;
    if (diagnosis.hosts == 2 && links->count) {
        diagnose_single_link(&diagnosis);
        return !diagnosis.out_of_memory;
    }
    /* Shared memory would hide a slow network port, so each kind is judged by itself. */
    return (!host_of || run_diagnosis(diagnosis, true)) && run_diagnosis(diagnosis, false);
}
