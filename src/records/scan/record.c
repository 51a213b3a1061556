#include "records/scan/record.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void scan_name_nodes(struct scan_record *scan, const struct run_record *run)
{
    scan->job_hosts = run->hosts;
    scan->node_names = run->node_names;
    scan->node_count = run->node_names ? run->host_count : 0;
}

const char *scan_node_name(const struct scan_record *scan, int end)
{
    for (size_t i = 0; i < scan->node_count; i++)
        if (!strcmp(scan->job_hosts[i], scan->hosts[end]))
            return scan->node_names[i];
    return scan->hosts[end];
}

static bool is_same(const struct finding *a, const struct finding *b)
{
    return a->kind == b->kind && a->metric == b->metric && a->end_count == b->end_count &&
           !memcmp(a->ends, b->ends, a->end_count * sizeof *a->ends);
}

bool findings_add(struct findings *findings, const struct finding *finding)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *known = &findings->items[i];
        if (!is_same(known, finding))
            continue;
        known->passes += finding->passes;
        if (is_better(known->metric, known->value / known->normal,
                      finding->value / finding->normal)) {
            known->value = finding->value;
            known->normal = finding->normal;
            known->flows = finding->flows;
        }
        return true;
    }
    if (!RESERVE(findings->items, findings->count, 1))
        return false;
    struct finding *items = findings->items;
    int *ends = calloc(finding->end_count, sizeof *ends);
    if (!ends)
        return false;
    items[findings->count] = *finding;
    items[findings->count++].ends = memcpy(ends, finding->ends, finding->end_count * sizeof *ends);
    return true;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].ends);
    free(findings->items);
    *findings = (struct findings){0};
}

void scan_results_free(struct scan_results *results)
{
    links_free(&results->links);
    findings_free(&results->findings);
}

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {"slow-host", "slow-link", "slow-group", "failed-link"};
    return names[kind];
}

const char *link_metric_name(enum link_metric metric)
{
    static const char *const names[] = {"latency", "send", "receive", "bandwidth"};
    return names[metric];
}
