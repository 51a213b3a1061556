/* netbench report: one page, with no scripts and nothing to fetch. Each section is one function. */
#include "analyze/cases/compare_text.h"
#include "analyze/cases/differences.h"
#include "analyze/cases/fit.h"
#include "analyze/commands/command.h"
#include "analyze/draw/embedded.h"
#include "analyze/draw/gnuplot.h"
#include "analyze/limits/limit.h"
#include "analyze/profile/page.h"
#include "analyze/scan/judge.h"
#include "analyze/trace/timeline.h"
#include "base/units.h"
#include "records/write_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct report_options {
    struct reading_options reading;
    const char *output, *title;
    double nominal;
};

#define FIELD(name) offsetof(struct report_options, name)
static const struct option_spec options[] = {
    {"output", OPTION_TEXT, FIELD(output), "FILE", "the page to write, ending in .html",
     .initial = "report.html", .letter = 'o'},
    {"title", OPTION_TEXT, FIELD(title), "TEXT", "the page's heading",
     .initial = "MPI network performance"},
    {"nominal", OPTION_CUSTOM, FIELD(nominal), "RATE",
     "draw a line at the link's nominal rate, such as 100Gbit/s", .parse = parse_rate_option},
    READING_OPTIONS};

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_markup(out, text);
    fputs(after, out);
}

/* One case that stands for all of a point's repeats. */
static struct case_record typical_case(const struct point *point)
{
    struct case_record record = point->repeats[0]->record;
    if (point->measured < 2)
        return record;
    const struct estimate estimate = point_estimate(point, point_has_means_only(point), NULL);
    const double rate = estimate.moved_bytes / estimate.time;
    struct case_record typical = case_record_blank();
    typical.kernel = record.kernel;
    typical.figure = record.figure;
    typical.bytes = record.bytes;
    typical.ranks = record.ranks;
    typical.placement = record.placement;
    typical.parameters = record.parameters;
    typical.parameter_count = record.parameter_count;
    typical.time = (struct figures){estimate.time, estimate.low, estimate.high, spread_unknown()};
    typical.rate.median = rate;
    typical.message_rate = record.message_rate * headline_time(&record) / estimate.time;
    return typical;
}

static void write_card(FILE *out, const struct results *results, const struct system *system)
{
    struct summary summary = {0};
    for (size_t s = 0; s < system->series_count; s++)
        for (size_t i = 0; i < system->series[s].count; i++) {
            const struct case_record record = typical_case(&system->series[s].points[i]);
            summary_add(&summary, &record, 1);
        }
    write_between(out, "<div class=\"card\"><h3>", system->name,
                  first_run_of(results, system)->record.simulated ? " (simulated)</h3>" : "</h3>");
    if (summary.latency.value > 0)
        fprintf(out, "<p><b>%s</b> latency at %s", format_time(summary.latency.value).text,
                format_size(summary.latency.bytes).text);
    if (summary.peak_rate.value > 0)
        fprintf(out, "<p><b>%s</b> peak bandwidth, at %s",
                format_rate(summary.peak_rate.value).text,
                format_size(summary.peak_rate.bytes).text);
    const double messages = summary.message_rate.value;
    if (messages > 0)
        fprintf(out, messages < 1e6 ? "<p><b>%.0f</b> %s" : "<p><b>%.2f million</b> %s",
                messages < 1e6 ? messages : messages / 1e6, "messages a second");
    const struct scan_results *scan = scan_of_system(results, system);
    if (scan && (scan->coverage.pairs || scan->findings.count))
        fprintf(out, "<p><b>%zu finding%s</b> in a scan of %zu links", scan->findings.count,
                plural(scan->findings.count), scan->links.count);
    if (system->series_count)
        fprintf(out, "<p class=\"note\">%zu cases measured, %zu skipped, %zu failed",
                (size_t)summary.measured, (size_t)summary.skipped, (size_t)summary.failed);
    fputs("</div>\n", out);
}

static void write_warnings(FILE *out, const struct results *results)
{
    const char *opening = "<h2>Warnings</h2><ul><li>";
    for (size_t r = 0; r < results->run_count; r++)
        for (size_t i = 0; i < results->runs[r].record.warning_count; i++, opening = "<li>") {
            write_between(out, opening, results->runs[r].record.label, ": ");
            write_between(out, "", results->runs[r].record.warnings[i], "\n");
        }
    for (size_t i = 0; i < results->warning_count; i++, opening = "<li>")
        write_between(out, opening, results->warnings[i], "\n");
    fputs(strcmp(opening, "<li>") != 0 ? "" : "</ul>\n", out);
}

static bool write_charts(FILE *out, const struct panel *panels, size_t count, struct error *error)
{
    static const char *const headings[] = {"Curves", "Curves", "Ratios", "Scaling", "Tail latency"};
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *heading = headings[panels[first].kind];
        while (end < count && !strcmp(headings[panels[end].kind], heading))
            end++;
        char *charts = NULL;
        size_t length = 0;
        if (!draw_panels(&panels[first], end - first, DEVICE_PAGE, &charts, &length, error))
            return false;
        fprintf(out, "<h2>%s</h2>%s<div class=\"charts\">\n%s</div>\n", heading,
                first ? ""
                      : "<p class=\"note\">Bands are intervals. Rest the pointer on a point to see "
                        "its value.</p>",
                charts);
        free(charts);
    }
    return true;
}

static void write_models(FILE *out, const struct results *results)
{
    struct table table = {.alignment = "llrrrlr"};
    TABLE_ROW(&table, "system", "kernel", "start-up", "peak rate", "half of it at",
              "protocol switches", "residual");
    const size_t heading = table.count;
    for (size_t s = 0; s < results->system_count; s++)
        for (size_t i = 0; i < results->systems[s].series_count; i++) {
            const struct series *series = &results->systems[s].series[i];
            struct fit fit;
            if (!fit_series(series, &fit))
                continue;
            TABLE_ROW(
                &table, results->systems[s].name, series_title(series->first).text,
                format_time(fit.latency).text, fit_peak(&fit).text,
                fit.half_rate_bytes < 0x1p63 ? format_rough_size((uint64_t)fit.half_rate_bytes).text
                                             : "-",
                fit_switches(&fit).text, arena_format(&table.arena, "%.1f%%", 100 * fit.residual));
        }
    fputs(table.count > heading ? "<h2>Model of the link</h2>" : "", out);
    table_write(out, MARKUP_HTML, &table);
}

static void write_figures(FILE *out, const struct system *system)
{
    char *text = NULL;
    size_t length = 0;
    FILE *table = open_text(&text, &length);
    for (size_t s = 0; s < system->series_count; s++) {
        struct case_record *cases = NULL;
        size_t count = 0;
        while (count < system->series[s].count)
            APPEND(cases, count, typical_case(&system->series[s].points[count]));
        if (cases)
            write_table_series(table, cases, count, false);
        free(cases);
    }
    fclose(table);
    write_between(out, "<details><summary>All figures of ", system->name, "</summary>");
    write_preformatted(out, text);
    fputs("</details>\n", out);
    free(text);
}

static void write_setting(FILE *out, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    write_between(out, "<tr><td>", name, "<td>");
    write_between(out, "", value, "\n");
}

static void write_setup(FILE *out, struct results *results, const struct system *system)
{
    const struct run *run = first_run_of(results, system);
    const struct named_text *settings = NULL;
    const size_t count = settings_of(results, system, &settings);
    struct long_text hosts = {""};
    for (size_t i = 0; i < min_u64(run->record.host_count, 16); i++)
        long_text_add(&hosts, ", ", "%s", run->record.hosts[i]);
    if (run->record.host_count > 16)
        long_text_add(&hosts, ", ", "...");
    write_between(out, "<div><h3>", system->name, "</h3><table class=\"setup\">\n");
    write_setting(out, "source", system->argument);
    write_setting(out, "date", run->record.date);
    write_setting(out, "command", run->record.command);
    write_setting(out, "hosts", hosts.text);
    for (size_t i = 0; i < count; i++)
        write_setting(out, settings[i].name, settings[i].value);
    fputs("</table></div>\n", out);
}

static void write_top(FILE *out, const char *title, const struct results *results,
                      struct programs programs)
{
    write_between(out,
                  "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><title>",
                  title, "</title><style>\n");
    for (size_t i = 0; i < embedded_file_count; i++)
        if (!strcmp(embedded_files[i].name, "report.css"))
            fputs((const char *)embedded_files[i].text, out);
    write_between(out, "</style></head><body><h1>", title,
                  "</h1><p class=\"note\">Made by netbench " NETBENCH_VERSION
                  ". Repeated runs are shown by their median.</p><div class=\"cards\">\n");
    for (size_t i = 0; i < results->system_count; i++)
        write_card(out, results, &results->systems[i]);
    write_profile_cards(out, programs);
    fputs("</div>\n", out);
}

static bool write_page(FILE *out, const struct report_options *chosen, struct results *results,
                       struct error *error)
{
    const size_t system_count = results->system_count; /* those of profiles too */
    const struct programs programs = take_programs(results);
    const size_t others = max_u64(1, results->system_count) - 1;
    const struct comparison *comparisons = compare_systems(results, DEFAULT_THRESHOLD);
    const struct panel_request request = {
        .kinds = {true, true, true, true, true}, .natural = true, .nominal = chosen->nominal};
    const struct panel *panels = NULL;
    const size_t panel_count = choose_panels(results, &request, &panels);
    write_top(out, chosen->title, results, programs);
    fputs(others ? "<h2>Comparison</h2>\n" : "", out);
    const struct scan_comparison *scans = compare_scans(results, DEFAULT_THRESHOLD);
    for (size_t i = 0; i < others; i++) {
        const bool has_cases = comparisons[i].case_count || comparisons[i].failed;
        if (has_cases || scans[i].common)
            warn_of_differences(results, &comparisons[i]);
        else
            results_warn(results, "%s and %s have no measurement in common",
                         comparisons[i].base->name, comparisons[i].other->name);
        if (has_cases)
            write_comparison_summary(out, MARKUP_HTML, &comparisons[i]);
        write_scan_comparison(out, MARKUP_HTML, &scans[i]);
    }
    if (!write_profile_sections(out, results, programs, error))
        return false;
    write_warnings(out, results);
    if (!write_network_sections(out, results, error) ||
        !write_charts(out, panels, panel_count, error))
        return false;
    timeline_write_sections(out, results);
    write_models(out, results);
    fputs(results->case_count ? "<h2>Tables</h2>\n" : "", out);
    for (size_t i = 0; i < others; i++)
        write_comparison_tables(out, MARKUP_HTML, &comparisons[i]);
    for (size_t i = 0; i < results->system_count; i++)
        if (results->systems[i].series_count)
            write_figures(out, &results->systems[i]);
    fputs("<h2>Set-up</h2><div class=\"charts\">\n", out);
    for (size_t i = 0; i < system_count; i++)
        write_setup(out, results, &results->systems[i]);
    fputs("</div></body></html>\n", out);
    return true;
}

static bool prepare(void *values, struct results *results, struct error *error)
{
    const char *path = ((const struct report_options *)values)->output,
               *ending = strrchr(path, '.');
    (void)results;
    return (ending && (!strcasecmp(ending, ".html") || !strcasecmp(ending, ".htm"))) ||
           FAIL(error, "-o %s: the name must end in .html", path);
}

static enum exit_status report(const void *values, struct results *results, struct error *error)
{
    const struct report_options *chosen = values;
    char *page = NULL;
    size_t length = 0;
    FILE *out = open_text(&page, &length);
    bool fine = write_page(out, chosen, results, error);
    fclose(out);
    fine = fine && save_output(results, chosen->output, page, length, error);
    free(page);
    return fine ? EXIT_FINE : EXIT_BAD_INPUT;
}

const struct analysis_command report_command = {
    {"report", "FILE...",
     "Writes one HTML page that works offline: headline figures, a comparison with the first "
     "system, curves, models, tables and set-ups. It reads what compare reads.",
     "netbench report ib.jsonl roce.jsonl -o report.html", options, LENGTH(options), false},
    sizeof(struct report_options),
    prepare,
    report};
