/* A scan held against a limit, or against an earlier scan. Either way some links fall short, and
 * those are put down to a host where it has most of them. */
#include "analyze/scan/scans.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 40 };

struct shortfall {
    int end, partner; /* the second is -1 for a host */
    enum link_metric metric;
    double value, wanted;
};

/* `wanted` holds what each link of the scan should reach, in the same order; NAN asks nothing. */
struct shortfall_search {
    const struct scan_results *scan;
    const struct link *wanted;
    double threshold;
    bool (*named)[LINK_METRICS]; /* by end */
    struct shortfall *list;
    size_t count;
};

static double shortfall_ratio(const struct shortfall *shortfall)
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
static size_t short_links(const struct shortfall_search *search, int end, enum link_metric metric,
                          struct shortfall *found, size_t *known)
{
    const struct link_table *table = &search->scan->links;
    size_t count = 0;
    *known = 0;
    for (uint32_t i = 0; i < table->rows[end].count; i++) {
        const struct link_entry entry = table->rows[end].entries[i];
        found[count] = (struct shortfall){end, entry.partner, metric,
                                          link_figure(&table->links[entry.link], end, metric),
                                          link_figure(&search->wanted[entry.link], end, metric)};
        if (isnan(found[count].value - found[count].wanted) ||
            search->named[entry.partner][mirrored(metric)])
            continue;
        ++*known;
        count += is_slow(metric, found[count].value, found[count].wanted, search->threshold);
    }
    return count;
}

/* Hosts are named all together, so that a network that is slow everywhere names them all. */
static void name_hosts(struct shortfall_search *search, bool all_links, struct shortfall *scratch)
{
    const size_t first = search->count;
    for (int end = 0; end < search->scan->scan.ends; end++)
        for (enum link_metric metric = 0; metric < METRIC_BANDWIDTH; metric++) {
            size_t known = 0;
            const size_t count = short_links(search, end, metric, scratch, &known);
            if (search->named[end][metric] || count < 2 ||
                (all_links ? count < known : 2 * count <= known))
                continue;
            qsort(scratch, count, sizeof *scratch, worst_first);
            scratch[count / 2].partner = -1;
            APPEND(search->list, search->count, scratch[count / 2]);
        }
    for (size_t i = first; i < search->count; i++)
        search->named[search->list[i].end][search->list[i].metric] = true;
}

/* Hosts, then the links that no host explains, each worst first. */
static size_t find_shortfalls(struct arena *arena, const struct scan_results *scan,
                              const struct link *wanted, double threshold,
                              const struct shortfall **list)
{
    const size_t ends = (size_t)scan->scan.ends;
    struct shortfall_search search = {scan, wanted, threshold,
                                      arena_array(arena, ends, sizeof *search.named)};
    struct shortfall *scratch = arena_array(arena, ends, sizeof *scratch);
    name_hosts(&search, true, scratch);
    name_hosts(&search, false, scratch);
    for (int end = 0; end < scan->scan.ends; end++)
        for (enum link_metric metric = METRIC_LATENCY; metric <= METRIC_SEND; metric++) {
            size_t known = 0;
            const size_t count = short_links(&search, end, metric, scratch, &known);
            for (size_t i = 0; !search.named[end][metric] && i < count; i++)
                if (metric == METRIC_SEND || end < scratch[i].partner)
                    APPEND(search.list, search.count, scratch[i]);
        }
    if (search.list)
        qsort(search.list, search.count, sizeof *search.list, worst_first);
    *list = arena_copy(arena, search.list, search.count * sizeof *search.list);
    free(search.list);
    return search.count;
}

static size_t failed_links(const struct scan_results *scan)
{
    size_t count = 0;
    for (size_t i = 0; i < scan->findings.count; i++)
        count += scan->findings.items[i].kind == FAILED_LINK;
    return count;
}

/* Links with a figure of zero, or with none of this kind; and hosts with no link. */
static struct tally find_gaps(const struct scan_results *scan, bool of_latency, bool of_rates)
{
    struct tally gaps = {0};
    for (int end = 0; end < scan->scan.ends; end++)
        if (!scan->links.rows[end].count)
            tally_add(&gaps, end_name(&scan->scan, end).text);
    for (size_t i = 0; i < scan->links.count; i++) {
        const struct link *link = &scan->links.links[i];
        if ((of_latency && !(link->latency > 0)) ||
            (of_rates && !(link->rate_ab > 0 && link->rate_ba > 0)))
            tally_add(&gaps, text_of("%.70s to %.70s", end_name(&scan->scan, link->a).text,
                                     end_name(&scan->scan, link->b).text)
                                 .text);
    }
    return gaps;
}

static void describe_misses(struct arena *arena, const struct scan_record *scan,
                            const struct shortfall *misses, size_t count, FILE *out,
                            struct limit_outcome *outcome)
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

static bool judge_links(struct checker *checker, const struct scan_results *scan,
                        struct error *error)
{
    struct arena *arena = &checker->results->arena;
    const struct limit *limit = checker->limit;
    const double bound = eased_bound(checker);
    const bool timed = limit->quantity == QUANTITY_TIME;
    if (limit->size_count || limit->filter_count || limit->statistic != STATISTIC_HEADLINE ||
        limit->quantity > QUANTITY_RATE || limit->upper != timed)
        return FAIL(error,
                    "the limit '%s': one on links reads like 'link < 2us' or 'link > 11GB/s'",
                    limit->text);
    const struct link_table *table = &scan->links;
    struct link *wanted = arena_array(arena, table->count, sizeof *wanted);
    const double latency = timed ? bound : (double)NAN, rate = timed ? (double)NAN : bound;
    struct limit_outcome outcome = {"link", "2 ranks", timed ? 8 : scan->scan.bytes,
                                    2,      NAN,       .failed = failed_links(scan)};
    for (size_t i = 0; i < table->count; i++) {
        const struct link *link = &table->links[i];
        wanted[i] = (struct link){link->a, link->b, latency, rate, rate};
        outcome.value = timed ? fmax(outcome.value, link->latency)
                              : fmin(outcome.value, fmin(link->rate_ab, link->rate_ba));
    }
    if (isnan(outcome.value) && !outcome.failed)
        return FAIL(error, "the limit '%s' is on a figure that no link has", limit->text);
    const struct shortfall *misses = NULL;
    const size_t count =
        find_shortfalls(arena, scan, wanted, limit->inclusive ? 1e-11 : -1e-11, &misses);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    fprintf(out, "%s on the worst of %zu link%s%s",
            format_figure(timed ? METRIC_LATENCY : METRIC_SEND, outcome.value).text, table->count,
            plural(table->count), outcome.failed ? "; wrong data arrived on a link" : "");
    describe_misses(arena, &scan->scan, misses, count, out, &outcome);
    const struct tally gaps = find_gaps(scan, timed, !timed);
    if (gaps.count && !outcome.failed)
        fprintf(out, "; zero or not measured: %s", gaps.names.text);
    outcome.failed = outcome.failed || gaps.count;
    fclose(out);
    outcome.passed = !count && !outcome.failed;
    outcome.finding = arena_text(arena, text);
    free(text);
    add_outcome(checker, outcome);
    return true;
}

enum limit_claim check_links(struct checker *checker, struct error *error)
{
    const struct limit *limit = checker->limit;
    if (strcmp(limit->kernel, "link") != 0 && strcmp(limit->kernel, "links") != 0)
        return LIMIT_NOT_MINE;
    const struct scan_results *scan = scan_of_system(checker->results, checker->system);
    if (!scan)
        error_set(error, "the limit '%s' is on links, and %s has no scan", limit->text,
                  checker->system->name);
    return scan && judge_links(checker, scan, error) ? LIMIT_JUDGED : LIMIT_REFUSED;
}

/* The base's figures for each link of the other, whose hosts may be numbered differently. */
static size_t match_links(struct arena *arena, const struct scan_results *base,
                          const struct scan_results *other, struct link *wanted, struct tally *lost)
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
    bool *is_there = arena_array(arena, (size_t)base->scan.ends, sizeof *is_there);
    for (int end = 0; end < other->scan.ends; end++)
        if (in_base[end] >= 0)
            is_there[in_base[end]] = other->links.rows[end].count;
    for (int end = 0; end < base->scan.ends; end++)
        if (!is_there[end] && base->links.rows[end].count)
            tally_add(lost, end_name(&base->scan, end).text);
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

static struct compared row_of(struct arena *arena, const struct scan_record *scan,
                              const struct shortfall *one)
{
    const bool latency = one->metric == METRIC_LATENCY, host = one->partner < 0;
    const struct row_label label = {
        latency ? "pingpong" : "bandwidth",
        2,
        latency ? QUANTITY_TIME : QUANTITY_RATE,
        true,
        finding_kind_name(host ? SLOW_HOST : SLOW_LINK),
        .metric = link_metric_name(one->metric),
        .hosts = {arena_text(arena, end_name(scan, one->end).text),
                  host ? NULL : arena_text(arena, end_name(scan, one->partner).text)}};
    return (struct compared){arena_copy(arena, &label, sizeof label),
                             latency ? 8 : scan->bytes,
                             false,
                             {1, one->wanted},
                             {1, one->value},
                             shortfall_ratio(one),
                             NAN,
                             NAN,
                             NAN,
                             .evidence = OF_CASE,
                             .verdict = VERDICT_SLOWER,
                             .clear_ratio = shortfall_ratio(one),
                             .least_ratio = shortfall_ratio(one)};
}

/* A second try does not undo what went wrong in a scan that was killed. */
void note_failed_links(struct results *results, struct comparison *comparison)
{
    const struct scan_results *last = scan_of_system(results, comparison->other);
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++) {
        const struct scan_results *scan = scan_of_run(run);
        if (!scan || &results->systems[run->system] != comparison->other ||
            (scan != last && !run->unfinished))
            continue;
        const char *failure = ((const struct scan_part *)run->part)->failure;
        for (size_t i = max_u64(failed_links(scan), failure != NULL); i > 0; i--, failure = NULL)
            note_failure(comparison, "a link", failure ? failure : "wrong data arrived");
    }
}

static void note_lost_figure(struct comparison *comparison, const struct scan_record *scan,
                             const struct link *link, const struct link *wanted)
{
    for (enum link_metric metric = 0; metric < METRIC_BANDWIDTH; metric++) {
        const double value = link_figure(link, link->a, metric);
        if (value > 0 || !(link_figure(wanted, link->a, metric) > 0))
            continue;
        const struct long_text name =
            text_of("the link from %.70s to %.70s", end_name(scan, link->a).text,
                    end_name(scan, link->b).text);
        if (isnan(value))
            tally_add(&comparison->missing, name.text);
        else
            note_failure(comparison, name.text, ZERO_FIGURE);
        return;
    }
}

/* Only what got worse has a row. */
void compare_scans(struct results *results, struct comparison *comparison)
{
    struct arena *arena = &results->arena;
    const struct scan_results *base = scan_of_system(results, comparison->base),
                              *scan = scan_of_system(results, comparison->other);
    if (!base || !scan)
        return;
    /* A link was measured again only if it fell short by the scan's own threshold. */
    comparison->threshold = fmax(comparison->threshold, scan->scan.threshold);
    struct link *wanted = arena_array(arena, scan->links.count, sizeof *wanted);
    comparison->common =
        LINK_METRICS * match_links(arena, base, scan, wanted, &comparison->lost_hosts);
    if (!comparison->common)
        return;
    if (comparison->lost_hosts.count)
        results_warn(results, "hosts of %s are missing from the scan of %s: %s",
                     comparison->base->name, comparison->other->name,
                     comparison->lost_hosts.names.text);
    for (size_t i = 0; i < scan->links.count; i++)
        note_lost_figure(comparison, &scan->scan, &scan->links.links[i], &wanted[i]);
    const struct shortfall *worse = NULL;
    comparison->count = find_shortfalls(arena, scan, wanted, comparison->threshold, &worse);
    comparison->rows = arena_array(arena, comparison->count, sizeof *comparison->rows);
    for (size_t i = 0; i < comparison->count; i++)
        comparison->rows[i] = row_of(arena, &scan->scan, &worse[i]);
    warn_of_setups(results, comparison);
    if (base->scan.bytes != scan->scan.bytes || base->scan.window != scan->scan.window ||
        base->scan.pairs_per_host != scan->scan.pairs_per_host)
        results_warn(results,
                     "the scans of %s and %s differ in --size, --window or --pairs-per-host, "
                     "which moves their rates",
                     comparison->base->name, comparison->other->name);
}
