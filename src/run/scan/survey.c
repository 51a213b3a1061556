#include "run/scan/survey.h"

#include "diagnosis/schedule.h"
#include "plan/sampler.h"
#include "records/scan/write.h"
#include "run/job/progress.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What it takes to confirm one slow host. A budget keeps room for that many figures, and this
 * share of itself at least, for measuring suspects again. */
enum { FIGURES_TO_CONFIRM = 32 };
static const double reserved_share = 0.3;

struct survey {
    struct crew *crew;
    const struct scan_options *options;
    struct output *output;
    struct scan_results *results;
    struct schedule schedule;
    struct link_table links;  /* of the pass at hand */
    struct findings failures; /* likewise, so that each counts once a pass */
    uint64_t pass;
    double budget;                        /* INFINITY for none */
    double longest_round, longest_figure; /* in seconds, so far */
    struct flow *flows;                   /* room for a round */
    struct outcome *outcomes[LINK_METRICS];
    bool refused; /* a measurement was skipped, as `error` says */
    struct error *error;
};

static double elapsed(const struct survey *survey)
{
    return MPI_Wtime() - survey->crew->job->started;
}

static bool is_stopped(const struct survey *survey)
{
    return survey->refused || survey->output->broken;
}

static bool has_time(struct survey *survey, double seconds, double limit)
{
    const bool enough = elapsed(survey) + seconds <= limit;
    survey->results->coverage.cut_short |= !enough;
    return enough && !is_stopped(survey);
}

static void note_failure(struct survey *survey, struct flow flow)
{
    int ends[] = {flow.from < flow.to ? flow.from : flow.to,
                  flow.from < flow.to ? flow.to : flow.from};
    const struct finding finding = {FAILED_LINK, METRIC_BANDWIDTH, ends, 2, NAN, NAN, 1, 1};
    const size_t known = survey->failures.count;
    require_memory(findings_add(&survey->failures, &finding));
    if (survey->failures.count > known)
        require_memory(findings_add(&survey->results->findings, &finding));
}

static void measure(struct survey *survey, enum task task, const struct flow *flows, size_t count,
                    struct outcome *outcomes)
{
    const double before = elapsed(survey);
    crew_measure(survey->crew, task, flows, count, outcomes);
    survey->longest_figure = fmax(survey->longest_figure, elapsed(survey) - before);
    for (size_t i = 0; i < (task == TASK_LOAD ? 1 : count); i++)
        if (outcomes[i].status == CASE_SKIPPED)
            survey->refused =
                !FAIL(survey->error, "scan: a message %s: lower --size", outcomes[i].reason);
        else if (outcomes[i].status == CASE_FAILED && task != TASK_LOAD)
            note_failure(survey, flows[i]);
}

static void write_link(const struct survey *survey, struct pages *pages, const struct link *link,
                       const struct link_note *note)
{
    const struct scan_record *scan = &survey->results->scan;
    write_link_jsonl(pages->streams[TO_FILE], scan, link, note);
    if (survey->options->format == FORMAT_JSONL)
        write_link_jsonl(pages->streams[TO_SCREEN], scan, link, note);
}

static bool probe_flows(void *context, enum link_metric metric, const struct flow *flows,
                        size_t count, double *values)
{
    struct survey *survey = context;
    struct outcome *outcomes = survey->outcomes[0];
    if (!has_time(survey, survey->longest_figure, survey->budget))
        return false;
    measure(survey, metric == METRIC_LATENCY ? TASK_LATENCY : TASK_RATE, flows, count, outcomes);
    struct pages pages;
    pages_open(&pages);
    for (size_t i = 0; i < count; i++) {
        struct link link = {flows[i].from, flows[i].to, NAN, NAN, NAN};
        values[i] = outcomes[i].value;
        link_improve(&link, link.a, metric, values[i]);
        write_link(survey, &pages, &link,
                   &(struct link_note){survey->pass + 1, 0, count, true,
                                       *outcomes[i].reason ? outcomes[i].reason : NULL});
    }
    pages_seal(&pages);
    output_write(survey->output, &pages);
    survey->results->coverage.rechecks += count;
    return true;
}

static bool probe_load(void *context, const struct flow *flows, size_t count, double *rate)
{
    struct survey *survey = context;
    /* The flows may all share one link. */
    if (!has_time(survey, survey->longest_figure * sqrt((double)count), survey->budget))
        return false;
    measure(survey, TASK_LOAD, flows, count, survey->outcomes[0]);
    *rate = survey->outcomes[0]->value;
    survey->results->coverage.rechecks += count;
    return true;
}

static double median_of(const struct outcome *outcomes, size_t count)
{
    double *values = allocate(count, sizeof *values);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].status == CASE_OK)
            values[known++] = outcomes[i].value;
    sort_values(values, known);
    const double median = known ? sorted_median(values, known) : (double)NAN;
    free(values);
    return median;
}

/* All links get one size and one window, so that their rates compare. A trial run chooses the
 * least that lets the acknowledgement vanish in a window, and that the budget allows. */
static void choose_recipe(struct survey *survey)
{
    const struct scan_options *options = survey->options;
    const double windows_a_figure = 8; /* to validate, calibrate and take one sample */
    const uint64_t least_bytes = 16 * KIB;
    struct recipe *recipe = &survey->crew->recipe;
    const size_t count = schedule_round(&survey->schedule, 0, 0, survey->flows);
    uint64_t bytes = options->size ? options->size : MIB;
    *recipe = (struct recipe){min_u64(bytes, 256 * KIB), 1, 1, INFINITY};
    measure(survey, TASK_LATENCY, survey->flows, count, survey->outcomes[0]);
    const double round_trip = 2 * median_of(survey->outcomes[0], count);
    measure(survey, TASK_RATE, survey->flows, count, survey->outcomes[0]);
    const double trial =
        (double)(recipe->bytes * options->pairs_per_host) / median_of(survey->outcomes[0], count);
    const double byte_seconds = fmax(trial - round_trip, trial / 8) / (double)recipe->bytes;

    /* Hosts are told apart after a few rounds, and the budget should hold at least those. */
    const double left = fmax(survey->budget - elapsed(survey), 0);
    const double allowed =
        left / (FIGURES_TO_CONFIRM + LINK_METRICS * fmin(survey->schedule.rounds, 8));
    while (!options->size && bytes > least_bytes &&
           windows_a_figure * byte_seconds * (double)bytes > allowed)
        bytes /= 2;
    const double message = byte_seconds * (double)bytes;
    uint64_t window = 1;
    while (window < FULL_WINDOW && (double)window * message < 100 * round_trip &&
           windows_a_figure * 2 * (double)window * message <= allowed)
        window *= 2;
    *recipe =
        (struct recipe){bytes, options->window ? options->window : window, options->samples,
                        left / 2 / (FIGURES_TO_CONFIRM + LINK_METRICS * survey->schedule.rounds)};
    /* The trial gives no time if wrong data arrived on all its links. */
    survey->longest_round = fmax(windows_a_figure * message * (double)recipe->window, 0);
    survey->longest_figure = fmin(survey->longest_round, left);
}

static void write_round(struct survey *survey, int round, size_t count)
{
    struct outcome *const *outcomes = survey->outcomes;
    struct pages pages;
    pages_open(&pages);
    for (size_t i = 0; i < count; i++) {
        /* The flows have been turned round. */
        const int a = survey->flows[i].to, b = survey->flows[i].from;
        struct link_note note = {survey->pass + 1, (uint64_t)round + 1};
        struct link *link = links_find_or_add(&survey->links, a, b);
        require_memory(link != NULL);
        for (int metric = 0; metric < LINK_METRICS; metric++) {
            link_improve(link, a, (enum link_metric)metric, outcomes[metric][i].value);
            note.failure = *outcomes[metric][i].reason ? outcomes[metric][i].reason : note.failure;
        }
        write_link(survey, &pages, link, &note);
    }
    pages_seal(&pages);
    output_write(survey->output, &pages);
}

/* All pairs finish one figure before any starts the next, so no latency is taken under load. */
static void take_round(struct survey *survey, int round)
{
    const double before = elapsed(survey);
    const size_t count = schedule_round(&survey->schedule, survey->pass, round, survey->flows);
    struct coverage *coverage = &survey->results->coverage;
    if (count == 0)
        return;
    measure(survey, TASK_LATENCY, survey->flows, count, survey->outcomes[METRIC_LATENCY]);
    measure(survey, TASK_RATE, survey->flows, count, survey->outcomes[METRIC_SEND]);
    for (size_t i = 0; i < count; i++)
        survey->flows[i] = (struct flow){survey->flows[i].to, survey->flows[i].from};
    measure(survey, TASK_RATE, survey->flows, count, survey->outcomes[METRIC_RECEIVE]);
    if (survey->refused)
        return;
    write_round(survey, round, count);
    coverage->rounds++;
    coverage->measured += schedule_round_is_new(&survey->schedule, survey->pass, round) ? count : 0;
    survey->longest_round = fmax(survey->longest_round, elapsed(survey) - before);
}

static void take_pass(struct survey *survey)
{
    struct scan_results *results = survey->results;
    const double left = fmin(survey->budget - elapsed(survey), DBL_MAX);
    for (int round = 0; round < survey->schedule.rounds; round++) {
        const double wanted =
            fmax(FIGURES_TO_CONFIRM * survey->longest_figure, reserved_share * left);
        const double reserve = round ? fmin(wanted, (1 - reserved_share) * left) : 0;
        if (!has_time(survey, survey->longest_round, survey->budget - reserve))
            break;
        progress_step((uint64_t)round, (uint64_t)survey->schedule.rounds);
        take_round(survey, round);
    }
    if (!survey->links.count)
        return;
    const struct prober prober = {probe_flows, probe_load, survey};
    const int *host_of = results->scan.ranks ? survey->crew->job->hosts.map.host_of : NULL;
    require_memory(diagnose(&survey->links, host_of, &prober, results));
    results->coverage.passes = ++survey->pass;
    require_memory(links_absorb(&results->links, &survey->links));
    findings_free(&survey->failures);
}

static void write_opening(const struct survey *survey)
{
    struct scan_record *scan = &survey->results->scan;
    scan->bytes = survey->crew->recipe.bytes;
    scan->window = survey->crew->recipe.window;
    struct pages pages;
    pages_open(&pages);
    write_scan_jsonl(pages.streams[TO_FILE], scan);
    if (survey->options->format == FORMAT_JSONL)
        write_scan_jsonl(pages.streams[TO_SCREEN], scan);
    pages_seal(&pages);
    output_write(survey->output, &pages);
}

bool survey_network(struct crew *crew, const struct scan_options *options, struct output *output,
                    struct scan_results *results, struct error *error)
{
    const bool all = options->all_pairs || crew->ends <= ALL_PAIRS_UP_TO;
    const uint64_t partners = options->partners ? options->partners : all ? 0 : SAMPLED_PARTNERS;
    const size_t most_pairs = (size_t)crew->ends / 2;
    struct survey survey = {.crew = crew,
                            .options = options,
                            .output = output,
                            .results = results,
                            .budget = options->job.budget > 0 ? options->job.budget : HUGE_VAL,
                            .flows = allocate(most_pairs, sizeof(struct flow)),
                            .error = error};
    for (int metric = 0; metric < LINK_METRICS; metric++)
        survey.outcomes[metric] = allocate(most_pairs, sizeof(struct outcome));
    require_memory(schedule_make(&survey.schedule, crew->ends, partners, options->job.seed));
    results->coverage.pairs = pairs_among((uint64_t)crew->ends);
    choose_recipe(&survey);
    write_opening(&survey);
    do
        take_pass(&survey);
    while (elapsed(&survey) < options->duration && !results->coverage.cut_short &&
           !is_stopped(&survey));
    for (int metric = 0; metric < LINK_METRICS; metric++)
        free(survey.outcomes[metric]);
    free(survey.flows);
    findings_free(&survey.failures);
    schedule_free(&survey.schedule);
    if (output->broken)
        *error = output->error;
    return !is_stopped(&survey) &&
           (results->links.count > 0 ||
            FAIL(error, "scan: --budget %s is too short for one round, with %s gone on starting",
                 format_time(survey.budget).text, format_time(elapsed(&survey)).text));
}
