/* netbench show: saved results in any format, with a model of each link. */
#include "analyze/profile/show.h"
#include "analyze/cases/fit.h"
#include "analyze/commands/command.h"
#include "analyze/scan/scans.h"
#include "base/units.h"
#include "records/write_jsonl.h"
#include "records/writers.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct show_options {
    struct reading_options reading;
    int format;
    bool wide;
};

static const struct option_spec options[] = {
    {"format", OPTION_CHOICE, offsetof(struct show_options, format), FORMAT_CHOICES,
     "how to print the results", .initial = "table"},
    {"wide", OPTION_FLAG, offsetof(struct show_options, wide), NULL,
     .help = "put every statistic in the table, and every row of a profile"},
    READING_OPTIONS};

static void write_renamed(FILE *out, const char *text, const char *label)
{
    json_t *json = json_loads(text, 0, NULL);
    if (json_object_set_new(json, "label", json_string(label)) == 0)
        json_dumpf(json, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    else
        fputs(text, out);
    fputc('\n', out);
    json_decref(json);
}

/* Our own lines go out as they came in, so that nothing is lost that this version does not know. */
static void write_stored(FILE *out, const struct run *run)
{
    if (!run->line_count || strcmp(run->lines->type, "run") != 0)
        write_run_jsonl(out, &run->record);
    for (size_t i = 0; i < run->line_count; i++) {
        const struct stored_line *line = &run->lines[i];
        if (run->renamed && !strcmp(line->type, "run"))
            write_renamed(out, line->text, run->record.label);
        else if (strcmp(line->type, "fit") != 0) /* made afresh from all the runs */
            fprintf(out, "%s\n", line->text);
    }
}

/* Prints a run's cases as they came, cutting a series where the sizes start again. */
static void write_cases(FILE *out, struct output_style style, const struct results *results,
                        const struct run *run, struct summary *summary)
{
    struct case_record *series = NULL;
    size_t count = 0;
    for (size_t i = 0; i < run->case_count; i++) {
        struct result *const *result = &results->cases[run->first_case + i];
        const struct case_record *record = &result[0]->record;
        APPEND(series, count, *record);
        if (i + 1 < run->case_count && !series_order(record, &result[1]->record) &&
            record->bytes <= result[1]->record.bytes)
            continue;
        write_series(out, style, &run->record, series, count);
        summary_add(summary, series, count);
        count = 0;
    }
    free(series);
}

/* A CSV has one header, so it holds one kind of record: the first of these that the runs have. */
enum csv_kind { CSV_CASES, CSV_LINKS, CSV_CONGESTION, CSV_PROFILE };

static enum csv_kind csv_kind_of(const struct run *run)
{
    if (run->network)
        return scan_of_run(run) || !run->network->congestion_count ? CSV_LINKS : CSV_CONGESTION;
    return run->profile && !run->case_count ? CSV_PROFILE : CSV_CASES;
}

static void write_csv(FILE *out, struct results *results)
{
    static const char *const names[] = {"a run", "a scan", "congestion", "a profile"};
    const struct output_style style = {.format = FORMAT_CSV};
    enum csv_kind kind = CSV_PROFILE;
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++)
        if (csv_kind_of(run) < kind && (run->case_count || csv_kind_of(run) != CSV_CASES))
            kind = csv_kind_of(run);
    bool first = true;
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++) {
        if (csv_kind_of(run) != kind) {
            results_warn(results,
                         "%s: %s has other columns, and is left out of this CSV: show it alone",
                         run->path, names[csv_kind_of(run)]);
            continue;
        }
        if (kind == CSV_CASES) {
            write_head(out, style, &run->record, first);
            write_cases(out, style, results, run, &(struct summary){0});
        } else if (kind == CSV_PROFILE) {
            write_profile_csv(out, run, first);
        } else {
            write_network(out, FORMAT_CSV, run, first);
        }
        first = false;
    }
}

static void write_run(FILE *out, struct output_style style, const struct results *results,
                      const struct run *run)
{
    if (style.format == FORMAT_JSONL && !run->foreign) {
        write_stored(out, run);
        return;
    }
    if (run->network && !run->case_count) {
        if (style.format == FORMAT_TABLE)
            write_head(out, style, &run->record, run == results->runs);
        write_network(out, style.format, run, run == results->runs || !run[-1].network);
        return;
    }
    struct summary summary = {0};
    write_head(out, style, &run->record, run == results->runs);
    write_cases(out, style, results, run, &summary);
    if (style.format == FORMAT_JSONL)
        write_end_jsonl(out, NAN);
    else
        write_foot(out, style, &summary, run->seconds, NULL);
    if (style.format == FORMAT_TABLE)
        write_network(out, style.format, run, true);
}

static void write_fit_jsonl(FILE *out, const struct system *system,
                            const struct case_record *series, const struct fit *fit)
{
    struct emitter json = emit_record(out, "fit");
    emit_text(&json, "system", system->name);
    emit_text(&json, "kernel", series->kernel);
    emit_rank(&json, "ranks", series->ranks ? (int64_t)series->ranks : -1);
    emit_text(&json, "placement", placement_name(series->placement));
    if (series->parameter_count)
        emit_named_texts(&json, "parameters", series->parameters, series->parameter_count);
    emit_real(&json, "latency", fit->latency);
    emit_real(&json, "peak_rate", fit->peak_rate);
    emit_real(&json, "half_rate_bytes", fit->half_rate_bytes);
    emit_bool(&json, "extrapolated", fit->extrapolated);
    emit_array(&json, "switch_points");
    for (size_t i = 0; i < fit->switch_count; i++)
        emit_count(&json, NULL, fit->switch_points[i]);
    emit_array_end(&json);
    emit_real(&json, "residual", fit->residual);
    emit_record_end(&json);
}

static void write_fit_text(FILE *out, const struct case_record *series, const struct fit *fit)
{
    struct long_text name = {""};
    long_text_add(&name, "", "%s", series->kernel);
    if (*describe_series(series).text)
        long_text_add(&name, ": ", "%s", describe_series(series).text);
    fputs("  ", out);
    write_printable(out, name.text);
    fprintf(out, "\n    start-up %s, peak rate ", format_time(fit->latency).text);
    fputs(isfinite(fit->peak_rate) ? fit_peak(fit).text : "unknown at these sizes", out);
    if (fit->half_rate_bytes < 0x1p63)
        fprintf(out, ", half of it at %s", format_rough_size((uint64_t)fit->half_rate_bytes).text);
    fprintf(out, "\n    protocol switches: %s; residual %.1f%%\n", fit_switches(fit).text,
            100 * fit->residual);
}

static void write_fits(FILE *out, enum format format, const struct system *system)
{
    bool headed = false;
    for (size_t i = 0; i < system->series_count; i++) {
        struct fit fit;
        if (!fit_series(&system->series[i], &fit))
            continue;
        if (format == FORMAT_JSONL) {
            write_fit_jsonl(out, system, system->series[i].first, &fit);
            continue;
        }
        if (!headed) {
            fputs("\nModel of ", out);
            write_printable(out, system->name);
            fputs(": time = start-up + size / rate, in pieces\n", out);
        }
        headed = true;
        write_fit_text(out, system->series[i].first, &fit);
    }
}

static bool prepare(void *values, struct results *results, struct error *error)
{
    (void)error;
    results->keep_lines = ((const struct show_options *)values)->format == FORMAT_JSONL;
    return true;
}

static enum exit_status show(const void *values, struct results *results, struct error *error)
{
    (void)error;
    const struct show_options *chosen = values;
    const struct output_style style = {(enum format)chosen->format, chosen->wide};
    if (style.format == FORMAT_CSV) {
        write_csv(stdout, results);
        return EXIT_FINE;
    }
    for (size_t i = 0; i < results->run_count; i++) {
        const struct run *run = &results->runs[i];
        if (!run->profile || run->case_count || style.format == FORMAT_JSONL)
            write_run(stdout, style, results, run);
        if (run->profile)
            show_profile(stdout, style, results, run);
        for (size_t w = 0; style.format == FORMAT_TABLE && w < run->record.warning_count; w++)
            results_warn(results, "%s: %s", run->record.label, run->record.warnings[w]);
    }
    if (style.format == FORMAT_TABLE || style.format == FORMAT_JSONL)
        for (size_t i = 0; i < results->system_count; i++)
            write_fits(stdout, style.format, &results->systems[i]);
    return EXIT_FINE;
}

const struct analysis_command show_command = {
    {"show", "FILE...",
     "Prints saved results, with a model of each link. A FILE holds results of netbench, OSU, IMB, "
     "NetPIPE or nccl-tests; it may be a directory of such files, - for standard input, or "
     "NAME=FILE to name its system.",
     "netbench show ib.jsonl --wide\n"
     "netbench show roce=osu_latency.log --format jsonl",
     options, LENGTH(options), false},
    sizeof(struct show_options),
    prepare,
    show};
