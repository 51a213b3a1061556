/* Cases as `show` prints them and as the report has them. */
#include "analyze/cases/cases.h"
#include "base/units.h"
#include "records/write_jsonl.h"
#include "records/writers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Prints a run's cases as they came, cutting a series where the sizes start again. */
static void show(FILE *out, struct output_style style, struct results *results,
                 const struct run *run, bool first)
{
    struct summary summary = {0};
    struct case_record *series = NULL;
    size_t count = 0;
    write_head(out, style, &run->record, first);
    for (size_t i = 0; i < run->case_count; i++) {
        struct result *const *result = &results->cases[run->first_case + i];
        const struct case_record *record = &result[0]->record;
        APPEND(series, count, *record);
        if (i + 1 < run->case_count && !series_order(record, &result[1]->record) &&
            record->bytes <= result[1]->record.bytes)
            continue;
        write_series(out, style, &run->record, series, count);
        summary_add(&summary, series, count);
        count = 0;
    }
    free(series);
    if (style.format == FORMAT_JSONL && !run->unfinished)
        write_end_jsonl(out, NAN);
    else
        write_foot(out, style, &summary, run->seconds, NULL);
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
    typical.nodes = record.nodes;
    typical.job_ranks = record.job_ranks;
    typical.parameters = record.parameters;
    typical.parameter_count = record.parameter_count;
    typical.time = (struct figures){estimate.time, estimate.low, estimate.high, spread_unknown()};
    typical.rate.median = rate;
    typical.message_rate = record.message_rate * headline_time(&record) / estimate.time;
    return typical;
}

static void write_card(FILE *out, struct results *results, const struct system *system)
{
    (void)results;
    struct summary summary = {0};
    for (size_t s = 0; s < system->series_count; s++)
        for (size_t i = 0; i < system->series[s].count && !system->series[s].aside; i++) {
            const struct case_record record = typical_case(&system->series[s].points[i]);
            summary_add(&summary, &record, 1);
        }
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
    if (system->series_count)
        fprintf(out, "<p class=\"note\">%zu cases measured, %zu skipped, %zu failed",
                (size_t)summary.measured, (size_t)summary.skipped, (size_t)summary.failed);
}

static bool write_charts(FILE *out, const struct chart_list *list, struct error *error)
{
    static const char *const headings[] = {"Curves", "Curves", "Ratios", "Scaling", "Tail latency"};
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        const char *heading = headings[((const struct panel *)list->charts[first].subject)->kind];
        while (end < list->count &&
               !strcmp(headings[((const struct panel *)list->charts[end].subject)->kind], heading))
            end++;
        fprintf(out, "<h2>%s</h2>%s", heading,
                first ? ""
                      : "<p class=\"note\">Bands are intervals. Rest the pointer on a point to see "
                        "its value.</p>");
        if (!write_page_charts(out, &list->charts[first], end - first, error))
            return false;
    }
    return true;
}

static void write_figures(FILE *out, const struct system *system)
{
    fputs("<details><summary>All figures of ", out);
    write_markup(out, system->name);
    fputs("</summary>", out);
    for (size_t s = 0; s < system->series_count; s++) {
        struct case_record *cases = NULL;
        size_t count = 0;
        while (count < system->series[s].count)
            APPEND(cases, count, typical_case(&system->series[s].points[count]));
        if (cases)
            write_table_series(out, MARKUP_HTML, cases, count, false, "");
        free(cases);
    }
    fputs("</details>\n", out);
}

static bool write_section(FILE *out, struct results *results, struct chart_list *list,
                          struct error *error)
{
    if (!write_charts(out, list, error))
        return false;
    fputs(results->case_count ? "<h2>Models and tables</h2>\n" : "", out);
    for (const struct system *system = results->systems;
         system < results->systems + results->system_count; system++)
        if (system->series_count) {
            write_fits(out, (struct output_style){.markup = MARKUP_HTML}, system);
            write_figures(out, system);
        }
    return true;
}

const struct record_kind cases_kind = {
    .noun = "a run",
    .show = show,
    .add_charts = add_panels,
    .write_card = write_card,
    .write_section = write_section,
    .compare = compare_cases,
    .note_failures = note_failed_cases,
    .write_summary = write_case_summary,
    .write_details = write_case_tables,
    .subject = "case",
    .rows_noun = "cases",
    .csv_columns =
        CSV_SIGNATURE "parameters,ratio,low,high,base_time,time,base_repeats,"
                      "repeats,verdict,method,legend,system,base,"
                      "nodes,job_ranks,base_ranks,base_placement,base_nodes,base_job_ranks,"
                      "base_parameters",
    .check = check_cases};
