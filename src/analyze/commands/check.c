/* netbench check: results held against limits. */
#include "analyze/commands/command.h"
#include "analyze/limits/limit.h"
#include "analyze/limits/select.h"
#include "analyze/scan/judge.h"
#include "base/emit.h"
#include "base/table.h"
#include "base/units.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AS_TABLE, AS_JSONL, AS_JUNIT };

struct check_options {
    struct reading_options reading;
    struct text_list limits, files;
    int format;
    const char *junit;
    bool worst;
    double tolerance, slack;
    uint64_t misses;
};

#define FIELD(name) offsetof(struct check_options, name)
static const struct option_spec options[] = {
    {"expect", OPTION_TEXTS, FIELD(limits), "LIMIT",
     .help = "KERNEL[@SIZES] [NAME=VALUE...] [STATISTIC] < or > FIGURE; may be repeated. For a "
             "scan: 'link < 2us' or 'link > 11GB/s'"},
    {"expect-file", OPTION_TEXTS, FIELD(files), "FILE",
     .help = "limits, one a line, with comments after #"},
    {"tolerance", OPTION_PERCENT, FIELD(tolerance), "PERCENT",
     .help = "let a figure pass its limit by this share"},
    {"slack", OPTION_DURATION, FIELD(slack), "TIME",
     .help = "let a time pass its limit by this much, if that is more than the tolerance"},
    {"allow-misses", OPTION_COUNT, FIELD(misses), "N",
     .help = "exit with 0 despite this many misses"},
    {"worst", OPTION_FLAG, FIELD(worst), NULL,
     .help = "judge the worst of the repeats, not their median"},
    {"format", OPTION_CHOICE, FIELD(format), "table|jsonl|junit", "how to print the outcome",
     .initial = "table"},
    {"junit", OPTION_TEXT, FIELD(junit), "FILE", .help = "also write JUnit XML to this file"},
    READING_OPTIONS};

struct limit_outcome {
    const struct limit *limit;
    const char *system, *finding;
    const struct case_record *record;
    double value;
    bool passed, corrupt;
    const char *const *hosts; /* that miss a limit on links */
    size_t host_count;
    bool partial;
};

struct checker {
    const struct check_options *options;
    struct results *results;
    struct limit_list limits;
    struct limit_outcome *outcomes;
    size_t count, misses, corrupt;
};

static bool read_limit_file(struct checker *checker, const char *path, struct error *error)
{
    struct results *results = checker->results;
    char *bytes = arena_array(&results->arena, MIB + 1, 1);
    FILE *in = fopen(path, "r");
    const size_t length = in ? fread(bytes, 1, MIB + 1, in) : 0;
    struct stat file;
    const bool fine = (in && !ferror(in) && fstat(fileno(in), &file) == 0) ||
                      FAIL(error, "cannot read %s: %s", path, strerror(errno));
    if (in)
        fclose(in);
    if (!fine)
        return false;
    APPEND(results->files, results->file_count, file);
    return length > MIB
               ? FAIL(error, "%s is past the limit of 1 MiB", path)
               : parse_limits(&results->arena, bytes, length, path, &checker->limits, error);
}

static bool gather_limits(struct checker *checker, struct error *error)
{
    const struct check_options *chosen = checker->options;
    for (size_t i = 0; i < chosen->limits.count; i++) {
        struct limit limit;
        if (!parse_limit(&checker->results->arena, chosen->limits.items[i], &limit, error))
            return false;
        APPEND(checker->limits.items, checker->limits.count, limit);
    }
    for (size_t i = 0; i < chosen->files.count; i++)
        if (!read_limit_file(checker, chosen->files.items[i], error))
            return false;
    return checker->limits.count ||
           FAIL(error, "check needs a limit, such as --expect 'pingpong@8 < 2us'");
}

static double room_of(const struct check_options *chosen, const struct limit *limit)
{
    return fmax(limit->bound * chosen->tolerance,
                limit->quantity == QUANTITY_TIME ? chosen->slack : 0);
}

static bool holds(const struct check_options *chosen, const struct limit *limit, double value)
{
    const double room = room_of(chosen, limit);
    const double margin = room + (limit->upper ? limit->bound - value : value - limit->bound);
    /* 1.02us as typed and as read from a log may differ in the last bit. */
    return fabs(margin) <= 1e-11 * limit->bound ? limit->inclusive : margin > 0;
}

static const char *describe(struct arena *arena, const struct limit_outcome *outcome,
                            size_t repeats)
{
    const struct case_record *record = outcome->record;
    const enum quantity quantity = outcome->limit->quantity;
    const double value = outcome->value;
    struct long_text text = {""};
    if (outcome->corrupt)
        long_text_add(&text, "", "failed (%s)",
                      record->reason ? record->reason : "no reason given");
    else if (quantity <= QUANTITY_RATE)
        long_text_add(&text, "", "%s",
                      (quantity == QUANTITY_TIME ? format_time : format_rate)(value).text);
    else
        long_text_add(&text, "", quantity == QUANTITY_SHARE ? "%.1f%%" : "%.3g Mmsg/s",
                      value * (quantity == QUANTITY_SHARE ? 100 : 1e-6));
    long_text_add(&text, " ", "at %s", format_size(record->bytes).text);
    if (*describe_series(record).text)
        long_text_add(&text, ", ", "%s", describe_series(record).text);
    if (repeats > 1)
        long_text_add(&text, ", ", "%zu repeats", repeats);
    if (outcome->partial && !outcome->corrupt)
        long_text_add(&text, ", ", "but partial: its job died");
    return arena_text(arena, text.text);
}

/* False if the point has no such figure. */
static bool judge(struct checker *checker, const struct limit *limit, const struct system *system,
                  const struct point *point)
{
    struct arena *arena = &checker->results->arena;
    double *values = arena_array(arena, point->measured, sizeof *values);
    size_t count = 0;
    const bool partial = point->partial;
    for (size_t i = 0; i < point->measured; i++) {
        values[count] = limit_figure(limit, &point->repeats[i]->record);
        count += isfinite(values[count]) != 0;
    }
    sort_values(values, count);
    const struct case_record *record = &point->repeats[point->measured % point->count]->record;
    struct limit_outcome outcome = {limit,
                                    system->name,
                                    NULL,
                                    record,
                                    sorted_median(values, count),
                                    false,
                                    record->status == CASE_FAILED,
                                    .partial = partial};
    if (!count && !outcome.corrupt && !partial)
        return false;
    if (count && checker->options->worst)
        outcome.value = values[limit->upper ? count - 1 : 0];
    outcome.passed = !outcome.corrupt && !partial && holds(checker->options, limit, outcome.value);
    outcome.finding = describe(arena, &outcome, count);
    checker->misses += !outcome.passed;
    checker->corrupt += outcome.corrupt || partial;
    APPEND(checker->outcomes, checker->count, outcome);
    return true;
}

static bool check_scan(struct checker *checker, const struct limit *limit,
                       const struct system *system, struct error *error)
{
    struct arena *arena = &checker->results->arena;
    const struct scan_results *scan = scan_of_system(checker->results, system);
    const double room = room_of(checker->options, limit);
    struct link_outcome links;
    if (!scan)
        return FAIL(error, "the limit '%s' is on links, and %s has no scan%s", limit->text,
                    system->name, congestion_hint(checker->results, system));
    if (!check_links(arena, scan, limit, limit->bound + (limit->upper ? room : -room), &links,
                     error))
        return false;
    const struct case_record record = {
        .kernel = "link", .bytes = limit->upper ? 8 : scan->scan.bytes, .ranks = 2};
    checker->misses += !links.passed;
    checker->corrupt += links.corrupt;
    APPEND(checker->outcomes, checker->count,
           (struct limit_outcome){limit, system->name, links.finding,
                                  arena_copy(arena, &record, sizeof record), links.worst,
                                  links.passed, links.corrupt, links.hosts, links.host_count});
    return true;
}

static const char *why_no_case(struct results *results, const struct limit *limit,
                               const struct system *system, uint64_t bytes)
{
    const char *hint = scan_of_system(results, system)
                           ? "; a limit on its scan reads like 'link < 2us' or 'link > 11GB/s'"
                       : system->series_count ? ""
                                              : congestion_hint(results, system);
    return arena_format(&results->arena, "it has %s%s",
                        describe_missing_case(system, limit, bytes).text, hint);
}

/* `bytes` is NULL for every size. */
static bool check_size(struct checker *checker, const struct limit *limit,
                       const struct system *system, const uint64_t *bytes, struct error *error)
{
    if (is_link_limit(limit))
        return check_scan(checker, limit, system, error);
    const char *why = NULL;
    const size_t before = checker->count;
    for (size_t s = 0; s < system->series_count; s++) {
        const struct series *series = &system->series[s];
        const struct point *point = bytes ? point_at(series, *bytes) : series->points;
        for (size_t i = 0; point && i < (bytes ? 1 : series->count); i++) {
            const char *reason = point[i].repeats[0]->record.reason;
            if (limit_selects(limit, &point[i].repeats[0]->record) &&
                !judge(checker, limit, system, &point[i]))
                why = point[i].measured ? "the case has no such statistic"
                      : reason          ? reason
                                        : "it was skipped";
        }
    }
    return (checker->count > before && !why) ||
           FAIL(error, "the limit '%s' is on something not measured in %s%s%s: %s", limit->text,
                system->name, bytes ? " at " : "", bytes ? format_size(*bytes).text : "",
                why ? why : why_no_case(checker->results, limit, system, bytes ? *bytes : 0));
}

static void write_junit(FILE *out, const struct checker *checker)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "<testsuite name=\"netbench check\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n",
            checker->count, checker->misses);
    for (size_t i = 0; i < checker->count; i++) {
        const struct limit_outcome *outcome = &checker->outcomes[i];
        fputs("<testcase classname=\"", out);
        write_markup(out, outcome->system);
        fputs("\" name=\"", out);
        write_markup(out, outcome->limit->text);
        fprintf(out, " [%s ", format_size(outcome->record->bytes).text);
        write_markup(out, describe_series(outcome->record).text);
        fputs(outcome->passed ? "]\"><system-out>" : "]\"><failure message=\"", out);
        write_markup(out, outcome->finding);
        fputs(outcome->passed ? "</system-out></testcase>\n" : "\"/></testcase>\n", out);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
}

static void write_jsonl(FILE *out, const struct limit_outcome *outcome)
{
    struct emitter json = emit_record(out, "check");
    emit_text(&json, "system", outcome->system);
    emit_text(&json, "limit", outcome->limit->text);
    emit_text(&json, "kernel", outcome->record->kernel);
    emit_count(&json, "bytes", outcome->record->bytes);
    emit_rank(&json, "ranks", outcome->record->ranks ? (int64_t)outcome->record->ranks : -1);
    emit_real(&json, "value", outcome->value);
    emit_real(&json, "bound", outcome->limit->bound);
    emit_bool(&json, "passed", outcome->passed);
    emit_text(&json, "finding", outcome->finding);
    if (is_link_limit(outcome->limit))
        emit_texts(&json, "hosts", outcome->hosts, outcome->host_count);
    emit_record_end(&json);
}

/* A label is by default the first host's name, which beside a limit on links would read as blame.
 */
static const char *shown_name(const struct results *results, const struct limit_outcome *outcome)
{
    for (size_t i = 0; is_link_limit(outcome->limit) && i < results->run_count; i++) {
        const struct run *run = &results->runs[i];
        if (run->record.label == outcome->system && run->record.host_count &&
            !strcmp(run->record.hosts[0], outcome->system))
            return run->path;
    }
    return outcome->system;
}

static void write_outcomes(const struct checker *checker)
{
    const struct check_options *chosen = checker->options;
    for (size_t i = 0; i < checker->count && chosen->format != AS_JUNIT; i++) {
        const struct limit_outcome *outcome = &checker->outcomes[i];
        if (chosen->format == AS_JSONL) {
            write_jsonl(stdout, outcome);
            continue;
        }
        write_printable(stdout,
                        arena_format(&checker->results->arena, "%s  %-28s  %s: %s",
                                     outcome->passed ? "ok  " : "FAIL", outcome->limit->text,
                                     shown_name(checker->results, outcome), outcome->finding));
        putchar('\n');
    }
    if (chosen->format == AS_TABLE)
        printf("%zu of %zu met\n", checker->count - checker->misses, checker->count);
    if (chosen->format == AS_JUNIT)
        write_junit(stdout, checker);
}

static bool save_junit(const struct checker *checker, const char *path, struct error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_text(&text, &length);
    write_junit(out, checker);
    fclose(out);
    const bool fine = save_output(checker->results, path, text, length, error);
    free(text);
    return fine;
}

static enum exit_status check(const void *values, struct results *results, struct error *error)
{
    struct checker checker = {.options = values, .results = results};
    bool fine = gather_limits(&checker, error);
    for (size_t s = 0; fine && s < results->system_count; s++)
        for (size_t l = 0; fine && l < checker.limits.count; l++) {
            const struct limit *limit = &checker.limits.items[l];
            for (size_t i = 0; fine && i < max_u64(1, limit->size_count); i++)
                fine = check_size(&checker, limit, &results->systems[s],
                                  limit->size_count ? &limit->sizes[i] : NULL, error);
        }
    if (fine)
        write_outcomes(&checker);
    if (fine && checker.options->junit)
        fine = save_junit(&checker, checker.options->junit, error);
    free(checker.limits.items);
    free(checker.outcomes);
    return !fine                                                         ? EXIT_BAD_INPUT
           : checker.corrupt || checker.misses > checker.options->misses ? EXIT_NO
                                                                         : EXIT_FINE;
}

const struct analysis_command check_command = {
    {"check", "FILE...",
     "Holds results against limits. Exits with 1 if one is missed, and with 2 if one is on "
     "something that was not measured.",
     "netbench check ib.jsonl --expect 'pingpong@8 < 2us' --expect 'bandwidth@4M > 11GB/s'\n"
     "netbench check ib.jsonl --expect-file limits.txt --tolerance 20% --junit check.xml",
     options, LENGTH(options), false},
    sizeof(struct check_options),
    NULL,
    check};
