/* A scan for people to read. */
#include "records/scan/write.h"

#include "base/units.h"
#include "diagnosis/schedule.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINKS_LISTED = 15, MAX_FINDINGS_LISTED = 40, MAX_NAMES_LISTED = 32 };

static const char *noun_of(const struct scan_record *scan)
{
    return scan->ranks ? "rank" : "host";
}

static void write_end(FILE *out, const struct scan_record *scan, int end)
{
    write_printable(out, end_name(scan, end).text);
}

static void write_method(FILE *out, const struct scan_results *results)
{
    const struct scan_record *scan = &results->scan;
    const struct coverage *coverage = &results->coverage;
    const uint64_t pairs = coverage->pairs ? coverage->pairs : pairs_among((uint64_t)scan->ends);
    const uint64_t measured = coverage->pairs ? coverage->measured : results->links.count;
    /* Rounded down, so that 100% means all. */
    const double percent = floor(1000 * (double)measured / (double)max_u64(pairs, 1)) / 10;
    fprintf(out, "\nScan of %d %ss: %" PRIu64 " of %" PRIu64 " pair%s (%g%%)", scan->ends,
            noun_of(scan), measured, pairs, plural(pairs), percent);
    if (coverage->rounds)
        fprintf(out, " in %" PRIu64 " round%s", coverage->rounds, plural(coverage->rounds));
    if (coverage->passes > 1)
        fprintf(out, " and %" PRIu64 " passes", coverage->passes);
    fputs(coverage->cut_short ? ", cut short by --budget\n" : "\n", out);
    if (!scan->bytes)
        return;
    fprintf(out, "Latency at 8 B, bandwidth at %s with a window of %" PRIu64,
            format_size(scan->bytes).text, scan->window);
    if (scan->pairs_per_host > 1)
        fprintf(out, ", summed over %" PRIu64 " pairs a host", scan->pairs_per_host);
    fputc('\n', out);
}

static void write_padded_end(FILE *out, const struct scan_record *scan, int end, int width)
{
    write_end(out, scan, end);
    fprintf(out, "%*s", width - (int)strlen(end_name(scan, end).text), "");
}

static int by_ends(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->a != b->a ? a->a - b->a : a->b - b->b;
}

static void write_each_link(FILE *out, const struct scan_results *results)
{
    const struct scan_record *scan = &results->scan;
    const size_t count = results->links.count;
    struct link links[MAX_LINKS_LISTED];
    memcpy(links, results->links.links, count * sizeof *links);
    qsort(links, count, sizeof *links, by_ends);
    int width = 0;
    for (int end = 0; end < scan->ends; end++)
        width = (int)max_u64((uint64_t)width, strlen(end_name(scan, end).text) + 2);
    fprintf(out, "\n  %-*s%-*s%10s%12s%12s\n", width, "A", width, "B", "latency", "A to B",
            "B to A");
    for (const struct link *link = links; link < links + count; link++) {
        fputs("  ", out);
        write_padded_end(out, scan, link->a, width);
        write_padded_end(out, scan, link->b, width);
        fprintf(out, "%10s%12s%12s\n", format_time(link->latency).text,
                format_rate(link->rate_ab).text, format_rate(link->rate_ba).text);
    }
}

static void write_range(FILE *out, const struct link_table *table, enum link_metric metric,
                        double *values)
{
    const bool latency = metric == METRIC_LATENCY;
    size_t count = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++)
        for (int side = 0; side < (latency ? 1 : 2); side++) {
            values[count] = latency ? link->latency : side ? link->rate_ba : link->rate_ab;
            count += isnan(values[count]) ? 0 : 1;
        }
    if (!count)
        return;
    sort_values(values, count);
    fprintf(out, "  %-12s%12s%12s%12s\n", latency ? "latency" : "bandwidth",
            format_figure(metric, values[latency ? 0 : count - 1]).text,
            format_figure(metric, sorted_median(values, count)).text,
            format_figure(metric, values[latency ? count - 1 : 0]).text);
}

static bool write_ranges(FILE *out, const struct link_table *table)
{
    double *values = calloc(2 * table->count, sizeof *values);
    if (!values)
        return false;
    fprintf(out, "\n  %-12s%12s%12s%12s\n", "", "best", "median", "worst");
    write_range(out, table, METRIC_LATENCY, values);
    write_range(out, table, METRIC_BANDWIDTH, values);
    free(values);
    return true;
}

static struct long_text tier_name(const struct scan_results *results, const struct tier *tier)
{
    struct long_text name = {""};
    const bool follows = tier > results->tiers && tier[-1].intra_node == tier->intra_node;
    if (tier->groups > 1)
        long_text_add(&name, "", "within %" PRIu64 " groups of up to %" PRIu64, tier->groups,
                      tier->largest_group);
    else
        long_text_add(&name, "", "%s",
                      follows            ? "between those groups"
                      : tier->intra_node ? "within a host"
                                         : "between hosts");
    return name;
}

/* A single tier is worth a word only if its pairs got in each other's way. */
static void write_tiers(FILE *out, const struct scan_results *results)
{
    const struct tier *tiers = results->tiers;
    if (results->tier_count < 2 &&
        !(results->tier_count &&
          is_slow(METRIC_SEND, tiers->rate_in_scan, tiers->rate_alone, results->scan.threshold)))
        return;
    fprintf(out, "\n%-32s%8s%10s%12s%14s\n", results->tier_count > 1 ? "Tiers" : "Contention",
            "pairs", "latency", "alone", "among others");
    for (const struct tier *tier = tiers; tier < tiers + results->tier_count; tier++)
        fprintf(out, "  %-30s%8" PRIu64 "%10s%12s%14s\n", tier_name(results, tier).text,
                tier->links, format_time(tier->latency).text, format_rate(tier->rate_alone).text,
                format_rate(tier->rate_in_scan).text);
}

static void write_subject(FILE *out, const struct scan_record *scan, const struct finding *finding)
{
    if (finding->end_count == 2 && (finding->kind == SLOW_LINK || finding->kind == FAILED_LINK)) {
        const bool reversed = finding->metric == METRIC_RECEIVE;
        const bool directed = reversed || finding->metric == METRIC_SEND;
        fprintf(out, "%s link %s ", finding->kind == SLOW_LINK ? "Slow" : "Failed",
                directed ? "from" : "between");
        write_end(out, scan, finding->ends[reversed]);
        fputs(directed ? " to " : " and ", out);
        write_end(out, scan, finding->ends[!reversed]);
        return;
    }
    if (finding->kind == SLOW_HOST)
        fprintf(out, "Slow %s ", noun_of(scan));
    else
        fprintf(out, "Slow group of %zu %ss, ", finding->end_count, noun_of(scan));
    for (size_t i = 0; i < min_u64(finding->end_count, MAX_NAMES_LISTED); i++) {
        fputs(i ? " " : "", out);
        write_end(out, scan, finding->ends[i]);
    }
    fputs(finding->end_count > MAX_NAMES_LISTED ? " ..." : "", out);
}

static void write_finding(FILE *out, const struct scan_results *results,
                          const struct finding *finding)
{
    static const char *const verbs[] = {NULL, "sends", "receives", "sends and receives"};
    const bool latency = finding->metric == METRIC_LATENCY;
    const double ratio = finding->value / finding->normal;
    write_subject(out, &results->scan, finding);
    if (finding->kind == FAILED_LINK)
        fputs(": wrong data arrived", out);
    else if (latency)
        fprintf(out, ": latency is %.2f times normal", ratio);
    else
        fprintf(out, ": %s at %.0f%% of %s",
                finding->kind == SLOW_LINK ? "runs" : verbs[finding->metric], 100 * ratio,
                finding->flows > 1 ? "its peer groups" : "normal");
    if (isfinite(finding->value) && isfinite(finding->normal) && finding->normal != 1) {
        fprintf(out, " (%s against %s", format_figure(finding->metric, finding->value).text,
                format_figure(finding->metric, finding->normal).text);
        if (finding->flows > 1)
            fprintf(out, ", with %" PRIu64 " pairs at once", finding->flows);
        fputc(')', out);
    }
    if (results->coverage.passes > 1)
        fprintf(out, ", in %" PRIu64 " of %" PRIu64 " passes", finding->passes,
                results->coverage.passes);
}

static void write_verdict(FILE *out, const struct scan_results *results)
{
    const struct scan_record *scan = &results->scan;
    const struct findings *findings = &results->findings;
    const struct coverage *coverage = &results->coverage;
    fputs("\nDiagnosis\n", out);
    for (size_t i = 0; i < min_u64(findings->count, MAX_FINDINGS_LISTED); i++) {
        fputs("  ", out);
        write_finding(out, results, &findings->items[i]);
        fputc('\n', out);
    }
    if (findings->count > MAX_FINDINGS_LISTED)
        fprintf(out, "  ... and %zu more findings, which are in the results file\n",
                findings->count - MAX_FINDINGS_LISTED);
    if (scan->ends == 2)
        fprintf(out,
                "  With two %ss, a scan cannot tell which is slow, if either: scan three or more\n",
                noun_of(scan));
    else if (!findings->count && !coverage->pairs)
        fputs("  None is recorded: the scan did not end\n", out);
    else if (!findings->count && coverage->unsettled)
        fputs("  No fault is confirmed\n", out);
    else if (!findings->count)
        fprintf(out, "  No %s, group or %slink is more than %g%% slower than its peers\n",
                noun_of(scan), coverage->measured < coverage->pairs ? "measured " : "",
                100 * scan->threshold);
    if (coverage->unsettled)
        fprintf(out, "  %" PRIu64 " suspect figure%s could not be measured alone, for lack of %s\n",
                coverage->unsettled, plural(coverage->unsettled),
                coverage->cut_short ? "--budget" : "time: the worst went first");
}

bool write_scan_table(FILE *out, const struct scan_results *results)
{
    write_method(out, results);
    if (results->links.count > MAX_LINKS_LISTED && !write_ranges(out, &results->links))
        return false;
    if (results->links.count && results->links.count <= MAX_LINKS_LISTED)
        write_each_link(out, results);
    write_tiers(out, results);
    write_verdict(out, results);
    if (!results->findings.count || results->scan.ends == 2)
        return true;
    fputs("  Hosts to exclude: ", out);
    return write_suspect_hosts(out, results);
}
