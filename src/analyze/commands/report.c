/* netbench report: one page, with no scripts and nothing to fetch. Each section is one function. */
#include "analyze/commands/command.h"
#include "analyze/compare/comparison.h"
#include "analyze/draw/embedded.h"
#include "analyze/draw/gnuplot.h"
#include "analyze/predict/predict.h"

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

static void write_card(FILE *out, struct results *results, const struct system *system)
{
    write_between(out, "<div class=\"card\"><h3>", system->name,
                  first_run_of(results, system)->record.simulated ? " (simulated)</h3>" : "</h3>");
    for (const struct record_kind *const *kind = record_kinds; *kind; kind++)
        if ((*kind)->write_card && next_run(results, system, *kind, NULL))
            (*kind)->write_card(out, results, system);
    fputs("</div>\n", out);
}

/* The summaries come first, and the details, which are folded, after them. */
static void write_comparisons(FILE *out, struct results *results)
{
    size_t shown = 0;
    for (const struct record_kind *const *kind = record_kinds; *kind; kind++) {
        const struct comparison *list = NULL;
        const size_t count = compare_kind(results, *kind, DEFAULT_THRESHOLD, &list);
        for (const struct comparison *one = list; one < list + count; one++) {
            if (!one->common) {
                results_warn(results, "%s and %s have no measurement in common", one->base->name,
                             one->other->name);
                continue;
            }
            fputs(shown++ ? "" : "<h2>Comparison</h2>\n", out);
            (*kind)->write_summary(out, MARKUP_HTML, one);
            if (!(*kind)->write_details)
                continue;
            fputs("<details><summary>Size by size</summary>", out);
            (*kind)->write_details(out, MARKUP_HTML, one);
            fputs("</details>\n", out);
        }
    }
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
        write_between(out, opening, results->warnings[i].text, "\n");
    fputs(strcmp(opening, "<li>") != 0 ? "" : "</ul>\n", out);
}

/* Its charts, and the tables of its runs, which are folded if there are many. */
static bool write_section(FILE *out, struct results *results, const struct record_kind *kind,
                          const struct chart_list *list, struct error *error)
{
    enum { MAX_OPEN = 2 };
    const struct run *const end = results->runs + results->run_count;
    size_t count = 0;
    for (const struct run *run = results->runs; run < end; run++)
        count += run_holds(run, kind);
    if (count)
        fprintf(out, "<h2>%s</h2>\n", kind->title);
    if (!write_page_charts(out, list->charts, list->count, error))
        return false;
    for (const struct run *run = results->runs; run < end; run++)
        if (run_holds(run, kind)) {
            fprintf(out, "<details%s><summary>%s", count <= MAX_OPEN ? " open" : "", kind->title);
            write_between(out, " of ", run->record.label, "</summary>");
            kind->show(out, (struct output_style){.markup = MARKUP_HTML}, results, run, true);
            fputs("</details>\n", out);
        }
    return true;
}

static bool write_kind(FILE *out, struct results *results, const struct record_kind *kind,
                       double nominal, struct error *error)
{
    struct chart_list list = {.natural = true, .nominal = nominal};
    memset(list.wanted, true, sizeof list.wanted);
    if (kind->add_charts)
        kind->add_charts(results, &list);
    const bool fine = kind->write_section ? kind->write_section(out, results, &list, error)
                                          : write_section(out, results, kind, &list, error);
    free(list.charts);
    return fine;
}

static void write_predictions(FILE *out, struct results *results)
{
    for (size_t i = 0, shown = 0; i < results->system_count && results->case_count; i++) {
        const struct program program = program_of(results, &results->systems[i]);
        struct forecast forecast;
        if (!program.count || !predict(results, &program, NULL, &forecast, &(struct error){""}))
            continue;
        fputs(shown++ ? "" : "<h2>Prediction</h2>\n", out);
        write_forecast(out, MARKUP_HTML, &forecast, false);
    }
}

static void write_setup(FILE *out, struct results *results, const struct system *system)
{
    const struct run_record *run = &first_run_of(results, system)->record;
    const struct named_text *settings = NULL;
    const size_t count = setup_of(results, run, &settings);
    struct long_text hosts = {""};
    for (size_t i = 0; i < min_u64(run->host_count, 17); i++)
        long_text_add(&hosts, ", ", "%s", i < 16 ? run->hosts[i] : "...");
    const struct named_text origin[] = {
        {"date", run->date}, {"command", run->command}, {"hosts", hosts.text}};
    struct table table = {.alignment = "ll"};
    TABLE_ROW(&table, "source", system->argument);
    for (size_t i = 0; i < LENGTH(origin) + count; i++) {
        const struct named_text *row =
            i < LENGTH(origin) ? &origin[i] : &settings[i - LENGTH(origin)];
        if (row->value && *row->value)
            TABLE_ROW(&table, row->name, row->value);
    }
    write_between(out, "<div class=\"setup\"><h3>", system->name, "</h3>");
    table_write(out, MARKUP_HTML, &table);
    fputs("</div>\n", out);
}

static void write_top(FILE *out, const char *title, struct results *results)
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
    fputs("</div>\n", out);
}

static bool write_page(FILE *out, const struct report_options *chosen, struct results *results,
                       struct error *error)
{
    char *sections = NULL;
    size_t length = 0;
    write_top(out, chosen->title, results);
    write_comparisons(out, results);
    write_predictions(out, results);
    /* The warnings stand above the sections, which may add to them. */
    FILE *rest = open_text(&sections, &length);
    bool fine = true;
    /* The cases, which are the first kind and the longest section, come last. */
    for (size_t i = 1; fine && record_kinds[i - 1]; i++)
        fine = write_kind(rest, results, record_kinds[i] ? record_kinds[i] : *record_kinds,
                          chosen->nominal, error);
    fclose(rest);
    write_warnings(out, results);
    fputs(sections, out);
    free(sections);
    timeline_write_sections(out, results);
    fputs("<h2>Set-up</h2><div class=\"charts\">\n", out);
    for (size_t i = 0; i < results->system_count; i++)
        write_setup(out, results, &results->systems[i]);
    fputs("</div></body></html>\n", out);
    return fine;
}

static bool prepare(void *values, struct results *results, struct error *error)
{
    const char *path = ((const struct report_options *)values)->output;
    (void)results;
    return has_ending(path, ".html") || has_ending(path, ".htm") ||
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
