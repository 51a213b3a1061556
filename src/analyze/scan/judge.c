#include "analyze/scan/judge.h"

#include "records/scan/write.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 40 };

/* `wanted` holds what each link of the scan should reach, in the same order; NAN asks nothing. */
struct trial {
    const struct scan_results *scan;
    const struct link *wanted;
    double threshold;
    bool (*named)[LINK_METRICS]; /* by end */
    struct shortfall *list;
    size_t count;
};

double shortfall_ratio(const struct shortfall *shortfall)
{
    const double ratio = shortfall->value / shortfall->wanted;
    return shortfall->metric == METRIC_LATENCY ? ratio : 1 / ratio;
}

static int worst_first(const void *left, const void *right)
{
    const struct shortfall *a = left, *b = right;
    const double difference = shortfall_ratio(b) - shortfall_ratio(a);
    if ((a->partner < 0) != (b->partner < 0))
        return a->partner < 0 ? -1 : 1;
    if (fabs(difference) > 0)
        return difference > 0 ? 1 : -1;
    return a->end != b->end           ? a->end - b->end
           : a->partner != b->partner ? a->partner - b->partner
                                      : (int)a->metric - (int)b->metric;
}

/* Lists an end's links that fall short, among the `*known` that its partners do not explain. */
static size_t short_links(const struct trial *trial, int end, enum link_metric metric,
                          struct shortfall *found, size_t *known)
{
    const struct link_table *table = &trial->scan->links;
    size_t count = 0;
    *known = 0;
    for (uint32_t i = 0; i < table->rows[end].count; i++) {
        const struct link_entry entry = table->rows[end].entries[i];
        found[count] = (struct shortfall){end, entry.partner, metric,
                                          link_figure(&table->links[entry.link], end, metric),
                                          link_figure(&trial->wanted[entry.link], end, metric)};
        if (isnan(found[count].value - found[count].wanted) ||
            trial->named[entry.partner][mirrored(metric)])
            continue;
        ++*known;
        count += is_slow(metric, found[count].value, found[count].wanted, trial->threshold);
    }
    return count;
}

/* Hosts are named all together, so that a network that is slow everywhere names them all. */
static void name_hosts(struct trial *trial, bool all_links, struct shortfall *scratch)
{
    const size_t first = trial->count;
    for (int end = 0; end < trial->scan->scan.ends; end++)
        for (enum link_metric metric = 0; metric < METRIC_BANDWIDTH; metric++) {
            size_t known = 0;
            const size_t count = short_links(trial, end, metric, scratch, &known);
            if (trial->named[end][metric] || count < 2 ||
                (all_links ? count < known : 2 * count <= known))
                continue;
            qsort(scratch, count, sizeof *scratch, worst_first);
            scratch[count / 2].partner = -1;
            APPEND(trial->list, trial->count, scratch[count / 2]);
        }
    for (size_t i = first; i < trial->count; i++)
        trial->named[trial->list[i].end][trial->list[i].metric] = true;
}

/* Hosts, then the links that no host explains, each worst first. */
static size_t find_shortfalls(struct arena *arena, const struct scan_results *scan,
                              const struct link *wanted, double threshold,
                              const struct shortfall **list)
{
    const size_t ends = (size_t)scan->scan.ends;
    struct trial trial = {scan, wanted, threshold, arena_array(arena, ends, sizeof *trial.named)};
    struct shortfall *scratch = arena_array(arena, ends, sizeof *scratch);
    name_hosts(&trial, true, scratch);
    name_hosts(&trial, false, scratch);
    for (int end = 0; end < scan->scan.ends; end++)
        for (enum link_metric metric = METRIC_LATENCY; metric <= METRIC_SEND; metric++) {
            size_t known = 0;
            const size_t count = short_links(&trial, end, metric, scratch, &known);
            for (size_t i = 0; !trial.named[end][metric] && i < count; i++)
                if (metric == METRIC_SEND || end < scratch[i].partner)
                    APPEND(trial.list, trial.count, scratch[i]);
        }
    *list = NULL;
    if (trial.list) {
        qsort(trial.list, trial.count, sizeof *trial.list, worst_first);
        *list = arena_copy(arena, trial.list, trial.count * sizeof *trial.list);
    }
    free(trial.list);
    return trial.count;
}

bool is_link_limit(const struct limit *limit)
{
    return !strcmp(limit->kernel, "link") || !strcmp(limit->kernel, "links");
}

static void describe_misses(struct arena *arena, const struct scan_record *scan,
                            const struct shortfall *misses, size_t count, FILE *out,
                            struct link_outcome *outcome)
{
    enum { LINK_END = 1, HOST = 2 };
    uint8_t *roles = arena_array(arena, (size_t)scan->ends, sizeof *roles);
    const char **hosts = arena_array(arena, (size_t)scan->ends, sizeof *hosts);
    for (const struct shortfall *miss = misses; miss < misses + count; miss++) {
        roles[miss->end] |= miss->partner < 0 ? HOST : LINK_END;
        roles[miss->partner < 0 ? miss->end : miss->partner] |= LINK_END;
    }
    for (int end = 0, named = 0; end < scan->ends; end++) {
        if (roles[end])
            hosts[outcome->host_count++] = arena_text(arena, end_name(scan, end).text);
        if (roles[end] & HOST)
            fprintf(out, "%s%s",
                    named++ ? "," : "; hosts that miss it: ", end_name(scan, end).text);
    }
    size_t links = 0;
    for (const struct shortfall *miss = misses; miss < misses + count; miss++)
        if (miss->partner >= 0 && links++ < MAX_LISTED)
            fprintf(out, "%s%s to %s",
                    links > 1 ? ", " : "; links that miss it: ", end_name(scan, miss->end).text,
                    end_name(scan, miss->partner).text);
    if (links > MAX_LISTED)
        fprintf(out, " and %zu more", links - MAX_LISTED);
    outcome->hosts = hosts;
}

bool check_links(struct arena *arena, const struct scan_results *scan, const struct limit *limit,
                 double bound, struct link_outcome *outcome, struct error *error)
{
    const bool timed = limit->quantity == QUANTITY_TIME;
    if (limit->size_count || limit->filter_count || limit->statistic != STATISTIC_HEADLINE ||
        limit->quantity > QUANTITY_RATE || limit->upper != timed)
        return FAIL(error,
                    "the limit '%s': one on links reads like 'link < 2us' or 'link > 11GB/s'",
                    limit->text);
    const struct link_table *table = &scan->links;
    struct link *wanted = arena_array(arena, table->count, sizeof *wanted);
    const double latency = timed ? bound : (double)NAN, rate = timed ? (double)NAN : bound;
    *outcome = (struct link_outcome){.worst = NAN};
    for (size_t i = 0; i < table->count; i++) {
        const struct link *link = &table->links[i];
        wanted[i] = (struct link){link->a, link->b, latency, rate, rate};
        outcome->worst = timed ? fmax(outcome->worst, link->latency)
                               : fmin(outcome->worst, fmin(link->rate_ab, link->rate_ba));
    }
    for (size_t i = 0; i < scan->findings.count; i++)
        outcome->corrupt = outcome->corrupt || scan->findings.items[i].kind == FAILED_LINK;
    if (isnan(outcome->worst) && !outcome->corrupt)
        return FAIL(error, "the limit '%s' is on a figure that no link has", limit->text);
    const struct shortfall *misses = NULL;
    const size_t count =
        find_shortfalls(arena, scan, wanted, limit->inclusive ? 1e-11 : -1e-11, &misses);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    fprintf(out, "%s on the worst of %zu link%s%s",
            format_figure(timed ? METRIC_LATENCY : METRIC_SEND, outcome->worst).text, table->count,
            plural(table->count), outcome->corrupt ? "; wrong data arrived on a link" : "");
    if (count)
        describe_misses(arena, &scan->scan, misses, count, out, outcome);
    fclose(out);
    outcome->passed = !count && !outcome->corrupt;
    outcome->finding = arena_text(arena, text);
    free(text);
    return true;
}

/* The base's figures for each link of the other, whose hosts may be numbered differently. */
static size_t match_links(struct arena *arena, const struct scan_results *base,
                          const struct scan_results *other, struct link *wanted)
{
    json_t *numbers = json_object();
    int *in_base = arena_array(arena, (size_t)other->scan.ends, sizeof *in_base);
    for (int end = 0; end < base->scan.ends; end++)
        json_object_set_new_nocheck(numbers, end_name(&base->scan, end).text,
                                    json_integer(end + 1));
    for (int end = 0; end < other->scan.ends; end++)
        in_base[end] =
            (int)json_integer_value(json_object_get(numbers, end_name(&other->scan, end).text)) - 1;
    json_decref(numbers);
    size_t common = 0;
    for (size_t i = 0; i < other->links.count; i++) {
        const struct link *link = &other->links.links[i];
        const int a = in_base[link->a];
        const struct link *old = a < 0 ? NULL : links_find(&base->links, a, in_base[link->b]);
        wanted[i] = (struct link){link->a, link->b, NAN, NAN, NAN};
        for (enum link_metric metric = 0; old && metric < METRIC_BANDWIDTH; metric++)
            link_improve(&wanted[i], link->a, metric, link_figure(old, a, metric));
        common += old != NULL;
    }
    return common;
}

const struct scan_comparison *compare_scans(struct results *results, double threshold)
{
    struct arena *arena = &results->arena;
    struct scan_comparison *list = arena_array(arena, results->system_count, sizeof *list);
    const struct scan_results *base = scan_of_system(results, results->systems);
    for (size_t i = 1; base && i < results->system_count; i++) {
        const struct scan_results *scan = scan_of_system(results, &results->systems[i]);
        struct scan_comparison *one = &list[i - 1];
        if (!scan)
            continue;
        /* A link was measured again only if it fell short by the scan's own threshold. */
        *one = (struct scan_comparison){results->systems, &results->systems[i], scan, 0,
                                        fmax(threshold, scan->scan.threshold)};
        struct link *wanted = arena_array(arena, scan->links.count, sizeof *wanted);
        one->common = match_links(arena, base, scan, wanted);
        one->count = find_shortfalls(arena, scan, wanted, one->threshold, &one->worse);
        if (one->common &&
            (base->scan.bytes != scan->scan.bytes || base->scan.window != scan->scan.window ||
             base->scan.pairs_per_host != scan->scan.pairs_per_host))
            results_warn(results,
                         "the scans of %s and %s differ in --size, --window or --pairs-per-host, "
                         "which moves their rates",
                         one->base->name, one->other->name);
    }
    return list;
}
