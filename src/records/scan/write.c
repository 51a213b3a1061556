#include "records/scan/write.h"

#include "base/csv.h"
#include "records/write_jsonl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void write_scan_jsonl(FILE *out, const struct scan_record *scan)
{
    struct emitter json = emit_record(out, "scan");
    emit_bool(&json, "per_rank", scan->ranks != NULL);
    emit_count(&json, "bytes", scan->bytes);
    emit_count(&json, "window", scan->window);
    emit_count(&json, "pairs_per_host", scan->pairs_per_host);
    emit_real(&json, "threshold", scan->threshold);
    if (scan->parameter_count)
        emit_named_texts(&json, "parameters", scan->parameters, scan->parameter_count);
    emit_record_end(&json);
}

void write_link_jsonl(FILE *out, const struct scan_record *scan, const struct link *link,
                      const struct link_note *note)
{
    struct emitter json = emit_record(out, note->recheck ? "recheck" : "link");
    emit_text(&json, "host_a", scan->hosts[link->a]);
    emit_text(&json, "host_b", scan->hosts[link->b]);
    if (scan->ranks) {
        emit_rank(&json, "rank_a", scan->ranks[link->a]);
        emit_rank(&json, "rank_b", scan->ranks[link->b]);
    }
    emit_real(&json, "latency", link->latency);
    emit_real(&json, "rate_ab", link->rate_ab);
    emit_real(&json, "rate_ba", link->rate_ba);
    if (note->pass)
        emit_count(&json, "pass", note->pass);
    if (note->round)
        emit_count(&json, "round", note->round);
    if (note->at_once)
        emit_count(&json, "at_once", note->at_once);
    if (note->failure)
        emit_text(&json, "reason", note->failure);
    emit_record_end(&json);
}

static void write_tier_jsonl(FILE *out, const struct tier *tier)
{
    struct emitter json = emit_record(out, "tier");
    emit_text(&json, "placement",
              placement_name(tier->intra_node ? PLACEMENT_INTRA_NODE : PLACEMENT_INTER_NODE));
    emit_count(&json, "links", tier->links);
    emit_count(&json, "groups", tier->groups);
    emit_count(&json, "largest_group", tier->largest_group);
    emit_real(&json, "latency", tier->latency);
    emit_real(&json, "rate_alone", tier->rate_alone);
    emit_real(&json, "rate_in_scan", tier->rate_in_scan);
    emit_record_end(&json);
}

static void write_switch_jsonl(FILE *out, const struct scan_results *results, int group)
{
    const struct scan_record *scan = &results->scan;
    const char *name = NULL;
    struct emitter json = emit_record(out, "switch");
    emit_array(&json, "hosts");
    for (int end = 0; end < scan->ends; end++)
        if (results->places[end].group == group) {
            emit_text(&json, NULL, scan->hosts[end]);
            name = results->places[end].name;
        }
    emit_array_end(&json);
    if (scan->ranks) {
        emit_array(&json, "ranks");
        for (int end = 0; end < scan->ends; end++)
            if (results->places[end].group == group)
                emit_rank(&json, NULL, scan->ranks[end]);
        emit_array_end(&json);
    }
    emit_text(&json, "name", name);
    emit_record_end(&json);
}

static void write_places_jsonl(FILE *out, const struct scan_results *results)
{
    const struct scan_record *scan = &results->scan;
    int last = -1;
    for (int end = 0; end < scan->ends; end++)
        last = results->places[end].group > last ? results->places[end].group : last;
    for (int group = 0; group <= last; group++)
        write_switch_jsonl(out, results, group);
    for (int end = 0; end < scan->ends; end++) {
        if (!results->places[end].is_misplaced)
            continue;
        struct emitter json = emit_record(out, "misplaced");
        emit_text(&json, "host", scan->hosts[end]);
        if (scan->ranks)
            emit_rank(&json, "rank", scan->ranks[end]);
        emit_text(&json, "listed", results->places[end].listed);
        emit_text(&json, "measured", results->places[end].name);
        emit_record_end(&json);
    }
}

static void emit_route(struct emitter *json, const struct scan_record *scan,
                       const struct finding *finding)
{
    for (const struct role_keys *keys = route_keys; keys->role; keys++)
        for (int of_ranks = 0; of_ranks <= (scan->ranks != NULL); of_ranks++) {
            emit_array(json, of_ranks ? keys->ranks : keys->hosts);
            for (int end = 0; end < scan->ends; end++)
                if (route_role(finding, end) & keys->role && of_ranks)
                    emit_rank(json, NULL, scan->ranks[end]);
                else if (route_role(finding, end) & keys->role)
                    emit_text(json, NULL, scan->hosts[end]);
            emit_array_end(json);
        }
    emit_count(json, "pairs", finding->pairs);
}

static void write_finding_jsonl(FILE *out, const struct scan_record *scan,
                                const struct finding *finding)
{
    struct emitter json = emit_record(out, "finding");
    emit_text(&json, "kind", finding_kind_name(finding->kind));
    emit_array(&json, "hosts");
    for (size_t i = 0; i < finding->end_count; i++)
        emit_text(&json, NULL, scan->hosts[finding->ends[i]]);
    emit_array_end(&json);
    if (scan->ranks) {
        emit_array(&json, "ranks");
        for (size_t i = 0; i < finding->end_count; i++)
            emit_rank(&json, NULL, scan->ranks[finding->ends[i]]);
        emit_array_end(&json);
    }
    emit_text(&json, "metric", link_metric_name(finding->metric));
    emit_real(&json, "ratio", finding->value / finding->normal);
    emit_real(&json, "value", finding->value);
    emit_real(&json, "normal", finding->normal);
    emit_count(&json, "flows", finding->flows);
    emit_count(&json, "passes", finding->passes);
    if (finding->kind == SLOW_ROUTE || finding->kind == SLOW_GROUP)
        emit_text(&json, "switch", finding->switch_name);
    if (finding->kind == SLOW_ROUTE)
        emit_route(&json, scan, finding);
    emit_evidence(&json, scan, finding->ends, finding->end_count);
    emit_record_end(&json);
}

static void write_faster_jsonl(FILE *out, const struct scan_results *results,
                               enum link_metric metric)
{
    struct faster_ends faster;
    if (find_faster(results, metric, &faster) && faster.count) {
        struct emitter json = emit_record(out, "faster");
        emit_array(&json, "hosts");
        for (size_t i = 0; i < faster.count; i++)
            emit_text(&json, NULL, results->scan.hosts[faster.ends[i]]);
        emit_array_end(&json);
        emit_text(&json, "metric", link_metric_name(metric));
        emit_real(&json, "value", faster.value);
        emit_real(&json, "normal", faster.normal);
        emit_record_end(&json);
    }
    free(faster.ends);
}

void write_diagnosis_jsonl(FILE *out, const struct scan_results *results)
{
    const struct coverage *coverage = &results->coverage;
    for (size_t i = 0; i < results->tier_count; i++)
        write_tier_jsonl(out, &results->tiers[i]);
    if (results->places)
        write_places_jsonl(out, results);
    for (size_t i = 0; i < results->findings.count; i++)
        write_finding_jsonl(out, &results->scan, &results->findings.items[i]);
    write_faster_jsonl(out, results, METRIC_LATENCY);
    write_faster_jsonl(out, results, METRIC_SEND);
    if (!coverage->pairs)
        return;
    struct emitter json = emit_record(out, "coverage");
    emit_count(&json, "pairs", coverage->pairs);
    emit_count(&json, "measured", coverage->measured);
    emit_real(&json, "share", (double)coverage->measured / (double)coverage->pairs);
    emit_count(&json, "rounds", coverage->rounds);
    emit_count(&json, "passes", coverage->passes);
    emit_count(&json, "rechecks", coverage->rechecks);
    emit_count(&json, "unsettled", coverage->unsettled);
    emit_bool(&json, "cut_short", coverage->cut_short);
    emit_real(&json, "round_seconds", coverage->round_seconds);
    emit_real(&json, "diagnosis_seconds", coverage->diagnosis_seconds);
    emit_record_end(&json);
}

static void write_link_csv(FILE *out, unsigned lines, const struct scan_record *scan,
                           const struct link *link)
{
    const struct csv_field fields[] = {
        {"host_a", NAN, scan->hosts[link->a]},
        {"host_b", NAN, scan->hosts[link->b]},
        {"rank_a", known_rank(scan->ranks ? scan->ranks[link->a] : -1)},
        {"rank_b", known_rank(scan->ranks ? scan->ranks[link->b] : -1)},
        {"latency", link->latency},
        {"rate_ab", link->rate_ab},
        {"rate_ba", link->rate_ba}};
    csv_write(out, lines, fields, LENGTH(fields));
}

void write_links_csv(FILE *out, const struct scan_results *results, bool with_header)
{
    if (with_header)
        write_link_csv(out, CSV_HEADER, &results->scan, &(struct link){0});
    for (size_t i = 0; i < results->links.count; i++)
        write_link_csv(out, CSV_ROW, &results->scan, &results->links.links[i]);
}

size_t *count_failed_links(const struct scan_results *results)
{
    size_t *counts = calloc((size_t)results->scan.ends + 1, sizeof *counts);
    for (size_t i = 0; counts && i < results->findings.count; i++) {
        const struct finding *finding = &results->findings.items[i];
        for (size_t at = 0; finding->kind == FAILED_LINK && at < finding->end_count; at++)
            counts[finding->ends[at]]++;
    }
    return counts;
}

/* An end whose one failed link leads to an end with several is not to blame for it. */
static bool is_blamed(const struct finding *finding, size_t at, const size_t *failures)
{
    return finding->kind != FAILED_LINK || finding->end_count != 2 ||
           failures[finding->ends[at]] > 1 || failures[finding->ends[1 - at]] == 1;
}

const char **list_suspect_hosts(const struct scan_results *results, size_t *count)
{
    const struct scan_record *scan = &results->scan;
    size_t *failures = count_failed_links(results);
    const char **names =
        failures ? (const char **)calloc((size_t)scan->ends + 1, sizeof *names) : NULL;
    *count = 0;
    for (size_t i = 0; names && i < results->findings.count; i++)
        for (size_t at = 0; at < results->findings.items[i].end_count; at++)
            if (is_blamed(&results->findings.items[i], at, failures))
                names[results->findings.items[i].ends[at]] = "";
    free(failures);
    for (int end = 0; names && end < scan->ends; end++) {
        if (!names[end])
            continue;
        names[(*count)++] = scan_node_name(scan, end);
        for (int later = end + 1; scan->ranks && later < scan->ends; later++)
            names[later] = strcmp(scan->hosts[later], scan->hosts[end]) ? names[later] : NULL;
    }
    return names;
}

bool write_suspect_hosts(FILE *out, const struct scan_results *results)
{
    size_t count = 0;
    const char **names = list_suspect_hosts(results, &count);
    const bool fine = names != NULL;
    for (size_t i = 0; fine && i < count; i++) {
        write_printable(out, names[i]);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
    free((void *)names);
    return fine;
}

struct long_text end_name(const struct scan_record *scan, int end)
{
    struct long_text name = text_of("%s", scan->hosts[end]);
    if (scan->ranks)
        long_text_add(&name, "/", "%d", scan->ranks[end]);
    return name;
}

struct short_text format_figure(enum link_metric metric, double value)
{
    return metric == METRIC_LATENCY ? format_time(value) : format_rate(value);
}
