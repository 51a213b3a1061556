/* Cases in OSU's layout. */
#include "records/writers.h"

#include "plan/kernel_facts.h"

#include <inttypes.h>
#include <math.h>

enum osu_layout { LAYOUT_LATENCY, LAYOUT_COLLECTIVE, LAYOUT_OVERLAP, LAYOUT_RATE, LAYOUT_MESSAGES };

struct osu_table {
    enum osu_layout layout;
    const char *title; /* NULL where OSU has no such test */
    bool sized, validated;
    uint64_t blocks; /* in the size that OSU prints */
};

static struct osu_table table_for(const struct case_record *cases, size_t count)
{
    const char *kernel = cases->kernel;
    struct osu_table table = {.sized = !kernel_has(kernel, HAS_NO_SIZE), .blocks = 1};
    table.title = facts_of(kernel)->osu_title;
    if (kernel_has(kernel, REDUCES | IN_BLOCKS) && cases->ranks)
        table.blocks = cases->ranks;
    if (kernel_has(kernel, COUNTS_MESSAGES | IN_ALL_PAIRS))
        table.layout = LAYOUT_MESSAGES;
    else if (figure_is_rate(cases))
        table.layout = LAYOUT_RATE;
    else if (kernel_has(kernel, IS_COLLECTIVE))
        table.layout = LAYOUT_COLLECTIVE;
    for (size_t i = 0; i < count; i++) {
        table.validated = table.validated || cases[i].validated || cases[i].status == CASE_FAILED;
        if (cases[i].overlap)
            table.layout = LAYOUT_OVERLAP;
    }
    return table;
}

static void write_titles(FILE *out, const struct osu_table *table, const struct run_record *run,
                         const struct case_record *record)
{
    const struct long_text own = text_of("MPI %s %s", record->kernel,
                                         table->layout == LAYOUT_RATE ? "Bandwidth" : "Latency");
    const struct long_text detail = describe_series(record);
    write_line(out, MARKUP_NONE, LINE_TITLE, "# OSU %s Test v7.4",
               table->title ? table->title : own.text);
    write_line(out, MARKUP_NONE, LINE_TEXT, OSU_SERIES_MARK " %s%s: %s%s%s",
               run->tool ? run->tool : "netbench", run->simulated ? " (simulated)" : "",
               record->kernel, *detail.text ? ", " : "", detail.text);
    if (table->layout == LAYOUT_MESSAGES && record->ranks && record->window)
        fprintf(out, "# [ pairs: %" PRIu64 " ] [ window size: %" PRIu64 " ]\n", record->ranks / 2,
                record->window);
}

static void write_header(FILE *out, const struct osu_table *table)
{
    static const char *const names[][4] = {
        [LAYOUT_LATENCY] = {"Latency (us)"},
        [LAYOUT_COLLECTIVE] = {"Avg Latency(us)"},
        [LAYOUT_OVERLAP] = {"Overall(us)", "Compute(us)", "Pure Comm.(us)", "Overlap(%)"},
        [LAYOUT_RATE] = {"Bandwidth (MB/s)"},
        [LAYOUT_MESSAGES] = {"MB/s", "Messages/s"}};
    fputs(table->sized ? "# Size    " : "# ", out);
    for (size_t i = 0; i < LENGTH(*names) && names[table->layout][i]; i++)
        fprintf(out, "%*s", table->sized || i ? 18 : 0, names[table->layout][i]);
    fprintf(out, "%*s\n", table->validated ? 18 : 0, table->validated ? "Validation" : "");
}

static void write_row(FILE *out, const struct osu_table *table, const struct case_record *record)
{
    const struct overlap_record *overlap = overlap_of(record);
    const uint64_t size = saturating_multiply(record->bytes, table->blocks);
    if (record->status != CASE_OK)
        write_line(out, MARKUP_NONE, LINE_TEXT, "# %" PRIu64 " %s: %s", size,
                   case_status_name(record->status), record->reason ? record->reason : "");
    if (record->status == CASE_SKIPPED)
        return;
    /* A comment, so that no script takes it for a finished figure. */
    fputs(record->partial ? "# partial: " : "", out);
    const double mean = isfinite(record->time.all.avg) ? record->time.all.avg : record->time.median;
    const double time = record->status == CASE_OK ? mean : (double)NAN;
    const double moved = (double)record->moved_bytes;
    if (table->sized)
        fprintf(out, "%-10" PRIu64, size);
    if (table->layout == LAYOUT_OVERLAP)
        fprintf(out, " %17.3f %17.3f %17.3f %17.2f", overlap->overall * 1e6, overlap->compute * 1e6,
                time * 1e6, overlap->fraction * 100);
    else if (table->layout < LAYOUT_RATE)
        fprintf(out, " %17.3f", time * 1e6);
    else
        fprintf(out, " %17.2f", moved / time / 1e6);
    if (table->layout == LAYOUT_MESSAGES)
        fprintf(out, " %17.2f",
                record->bytes ? moved / (double)record->bytes / time
                              : record->message_rate * headline_time(record) / time);
    if (table->validated)
        fprintf(out, "%18s",
                record->status == CASE_FAILED         ? "Fail"
                : record->validated || !record->bytes ? "Pass"
                                                      : "N/A");
    fputc('\n', out);
}

void write_osu_series(FILE *out, const struct run_record *run, const struct case_record *cases,
                      size_t count)
{
    const struct osu_table table = table_for(cases, count);
    write_titles(out, &table, run, cases);
    write_header(out, &table);
    for (size_t i = 0; i < count; i++)
        write_row(out, &table, &cases[i]);
}
