#include "analyze/scan/scans.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    struct results *results;
    struct network_records *network;
    json_t *ends; /* each end's number, by its host's name or its rank */
    const char **hosts;
    int *ranks;
    size_t count;
    bool per_rank;
    struct link_table pass; /* the links of the pass at hand */
    uint64_t pass_number;
    const char *wrong; /* the first field that is not what it should be */
};

/* NAN if it is absent or null. */
static double real_of(struct reading *reading, const json_t *json, const char *key)
{
    const json_t *value = json_object_get(json, key);
    if (json_is_number(value) && json_number_value(value) >= 0)
        return json_number_value(value);
    if (value && !json_is_null(value) && !reading->wrong)
        reading->wrong = key;
    return NAN;
}

static uint64_t count_of(struct reading *reading, const json_t *json, const char *key)
{
    const double value = real_of(reading, json, key);
    return value < 0x1p63 ? (uint64_t)value : 0;
}

static const char *required_text(struct reading *reading, const json_t *json, const char *key)
{
    const char *text = json_string_value(json_object_get(json, key));
    if (!text && !reading->wrong)
        reading->wrong = key;
    return text ? text : "";
}

static int end_of(struct reading *reading, const char *host, const json_t *rank)
{
    char key[32];
    const int number = (int)fmin(fmax(json_number_value(rank), 0), INT_MAX);
    snprintf(key, sizeof key, "%d", number);
    const char *name = reading->per_rank ? key : host;
    const json_t *known = json_object_get(reading->ends, name);
    if (known)
        return (int)json_integer_value(known);
    require_room(
        !json_object_set_new_nocheck(reading->ends, name, json_integer((int)reading->count)));
    size_t count = reading->count;
    APPEND(reading->ranks, count, number);
    APPEND(reading->hosts, reading->count, arena_text(&reading->results->arena, host));
    return (int)count - 1;
}

static void read_link(struct reading *reading, const json_t *json)
{
    static const char *const keys[] = {"latency", "rate_ab", "rate_ba"};
    const uint64_t pass = count_of(reading, json, "pass");
    if (pass != reading->pass_number)
        require_room(links_absorb(&reading->network->scan.links, &reading->pass));
    reading->pass_number = pass;
    const int a =
        end_of(reading, required_text(reading, json, "host_a"), json_object_get(json, "rank_a"));
    const int b =
        end_of(reading, required_text(reading, json, "host_b"), json_object_get(json, "rank_b"));
    if (a == b) {
        reading->wrong = reading->wrong ? reading->wrong : "host_b";
        return;
    }
    struct link *link = links_find_or_add(&reading->pass, a, b);
    require_room(link != NULL);
    for (int metric = 0; link && metric < LINK_METRICS; metric++)
        link_improve(link, a, (enum link_metric)metric, real_of(reading, json, keys[metric]));
}

static void read_finding(struct reading *reading, const json_t *json)
{
    const char *kind = required_text(reading, json, "kind"),
               *metric = required_text(reading, json, "metric");
    const json_t *hosts = json_object_get(json, "hosts"), *ranks = json_object_get(json, "ranks");
    struct finding finding = {.metric = METRIC_BANDWIDTH,
                              .end_count = json_array_size(hosts),
                              .value = real_of(reading, json, "value"),
                              .normal = real_of(reading, json, "normal"),
                              .flows = count_of(reading, json, "flows"),
                              .passes = max_u64(1, count_of(reading, json, "passes"))};
    while (finding.kind < FINDING_KINDS && strcmp(finding_kind_name(finding.kind), kind) != 0)
        finding.kind++;
    for (int known = 0; known < LINK_METRICS; known++)
        if (!strcmp(link_metric_name((enum link_metric)known), metric))
            finding.metric = (enum link_metric)known;
    if (isnan(finding.value / finding.normal)) {
        finding.value = real_of(reading, json, "ratio");
        finding.normal = 1;
    }
    finding.ends = arena_array(&reading->results->arena, finding.end_count, sizeof *finding.ends);
    bool named = finding.end_count > 0;
    for (size_t i = 0; named && i < finding.end_count; i++) {
        const char *host = json_string_value(json_array_get(hosts, i));
        named = host != NULL;
        finding.ends[i] = host ? end_of(reading, host, json_array_get(ranks, i)) : 0;
    }
    if (!named && !reading->wrong)
        reading->wrong = "hosts";
    if (named && finding.kind < FINDING_KINDS)
        require_room(findings_add(&reading->network->scan.findings, &finding));
}

static void read_scan(struct reading *reading, const json_t *json)
{
    struct scan_record *scan = &reading->network->scan.scan;
    reading->per_rank = json_is_true(json_object_get(json, "per_rank"));
    scan->bytes = count_of(reading, json, "bytes");
    scan->window = count_of(reading, json, "window");
    scan->pairs_per_host = count_of(reading, json, "pairs_per_host");
    scan->threshold = real_of(reading, json, "threshold");
}

static void read_tier(struct reading *reading, const json_t *json)
{
    struct scan_results *scan = &reading->network->scan;
    const char *placement = json_string_value(json_object_get(json, "placement"));
    if (scan->tier_count < MAX_TIERS)
        scan->tiers[scan->tier_count++] =
            (struct tier){count_of(reading, json, "links"),
                          count_of(reading, json, "groups"),
                          count_of(reading, json, "largest_group"),
                          real_of(reading, json, "latency"),
                          real_of(reading, json, "rate_alone"),
                          real_of(reading, json, "rate_in_scan"),
                          placement && !strcmp(placement, placement_name(PLACEMENT_INTRA_NODE))};
}

static void read_coverage(struct reading *reading, const json_t *json)
{
    reading->network->scan.coverage =
        (struct coverage){count_of(reading, json, "pairs"),
                          count_of(reading, json, "measured"),
                          count_of(reading, json, "rounds"),
                          count_of(reading, json, "passes"),
                          count_of(reading, json, "rechecks"),
                          count_of(reading, json, "unsettled"),
                          json_is_true(json_object_get(json, "cut_short"))};
}

static struct congestion_times times_of(struct reading *reading, const json_t *json)
{
    return (struct congestion_times){real_of(reading, json, "median"),
                                     real_of(reading, json, "p99"),
                                     count_of(reading, json, "samples")};
}

static void read_congestion(struct reading *reading, const json_t *json)
{
    struct arena *arena = &reading->results->arena;
    const struct congestion_record record = {
        arena_text(arena, required_text(reading, json, "metric")),
        arena_text(arena, required_text(reading, json, "load")),
        count_of(reading, json, "bytes"),
        count_of(reading, json, "measuring_hosts"),
        count_of(reading, json, "loading_hosts"),
        real_of(reading, json, "load_rate"),
        times_of(reading, json_object_get(json, "quiet")),
        times_of(reading, json_object_get(json, "loaded")),
        arena_text(arena, json_string_value(json_object_get(json, "reason")))};
    APPEND(reading->network->congestion, reading->network->congestion_count, record);
}

static const struct record_reader {
    const char *type;
    void (*read)(struct reading *reading, const json_t *json);
} readers[] = {{"link", read_link},
               {"recheck", read_link},
               {"finding", read_finding},
               {"tier", read_tier},
               {"scan", read_scan},
               {"coverage", read_coverage},
               {"congestion", read_congestion}};

static const struct record_reader *reader_for(const char *type)
{
    for (size_t i = 0; i < LENGTH(readers); i++)
        if (!strcmp(readers[i].type, type))
            return &readers[i];
    return NULL;
}

/* Ends are numbered as in the job, which is not the order in which the links name them. */
static void number_ends(struct reading *reading, const struct run *run)
{
    const size_t ranks = min_u64(run->record.ranks, 2 * run->line_count);
    json_t *hosts = json_object();
    for (size_t i = 0; !reading->per_rank && i < run->record.host_count; i++)
        end_of(reading, run->record.hosts[i], NULL);
    for (size_t i = 0; reading->per_rank && i < run->line_count; i++) {
        json_t *json = json_loads(run->lines[i].text, JSON_DECODE_INT_AS_REAL, NULL);
        for (int side = 0; side < 2; side++) {
            char key[32];
            const json_t *rank = json_object_get(json, side ? "rank_b" : "rank_a");
            snprintf(key, sizeof key, "%.0f", json_number_value(rank));
            json_object_set(hosts, key, json_object_get(json, side ? "host_b" : "host_a"));
        }
        json_decref(json);
    }
    for (size_t rank = 0; reading->per_rank && rank < ranks; rank++) {
        char key[32];
        snprintf(key, sizeof key, "%zu", rank);
        const char *host = json_string_value(json_object_get(hosts, key));
        json_t *number = json_real((double)rank);
        end_of(reading, host ? host : "?", number);
        json_decref(number);
    }
    json_decref(hosts);
}

static bool read_run(struct reading *reading, struct run *run, struct error *error)
{
    for (size_t i = 0; i < run->line_count; i++) {
        const struct stored_line *line = &run->lines[i];
        const struct record_reader *reader = reader_for(line->type);
        if (!reader)
            continue;
        if (!run->network) {
            run->network = arena_array(&reading->results->arena, 1, sizeof *run->network);
            run->network->scan.scan.threshold = NAN;
        }
        reading->network = run->network;
        if (!reading->count && (reader->read == read_link || reader->read == read_finding))
            number_ends(reading, run);
        json_t *json = json_loads(line->text, JSON_DECODE_INT_AS_REAL, NULL);
        reader->read(reading, json);
        json_decref(json);
        if (reading->wrong)
            return FAIL(error, "%s: \"%s\" is missing or wrong in this %s record: %.200s",
                        run->path, reading->wrong, line->type, line->text);
    }
    if (!reading->count)
        return true;
    struct arena *arena = &reading->results->arena;
    struct scan_results *scan = &run->network->scan;
    require_room(links_absorb(&reading->network->scan.links, &reading->pass));
    scan->scan.ends = (int)reading->count;
    scan->scan.hosts = arena_copy(arena, reading->hosts, reading->count * sizeof *reading->hosts);
    scan_name_nodes(&scan->scan, &run->record);
    if (reading->per_rank)
        scan->scan.ranks = arena_copy(arena, reading->ranks, reading->count * sizeof(int));
    require_room(links_widen(&scan->links, scan->scan.ends));
    return true;
}

bool scans_read(struct results *results, struct error *error)
{
    bool fine = true;
    for (size_t i = 0; fine && i < results->run_count; i++) {
        struct reading reading = {.results = results, .ends = json_object()};
        fine = read_run(&reading, &results->runs[i], error);
        json_decref(reading.ends);
        links_free(&reading.pass);
        free(reading.hosts);
        free(reading.ranks);
    }
    return fine;
}

void scans_free(struct results *results)
{
    for (size_t i = 0; i < results->run_count; i++)
        if (results->runs[i].network) {
            scan_results_free(&results->runs[i].network->scan);
            free(results->runs[i].network->congestion);
        }
}

const struct scan_results *scan_of_run(const struct run *run)
{
    return run->network && run->network->scan.scan.ends ? &run->network->scan : NULL;
}

const struct scan_results *scan_of_system(const struct results *results,
                                          const struct system *system)
{
    for (size_t i = results->run_count; i-- > 0;)
        if (&results->systems[results->runs[i].system] == system && scan_of_run(&results->runs[i]))
            return scan_of_run(&results->runs[i]);
    return NULL;
}

const char *congestion_hint(const struct results *results, const struct system *system)
{
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++)
        if (run->network && run->network->congestion_count &&
            (!system || &results->systems[run->system] == system))
            return ": only show and report read congestion results";
    return "";
}
