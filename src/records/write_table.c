#include "records/write_table.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TABLE_WIDTH = 100, GAP = 2, CELL_LIMIT = 40 };

struct cell {
    const char *name, *unit;
    bool starts_group;       /* the columns of a group stay side by side where they can */
    struct short_text value; /* empty if unknown */
    int tail;                /* characters from the decimal point on */
};

struct row {
    size_t count;
    struct cell cells[CELL_LIMIT];
};

static struct cell *add_text(struct row *row, const char *name, const char *unit, const char *text)
{
    struct cell *cell = &row->cells[row->count++];
    *cell = (struct cell){.name = name, .unit = unit};
    snprintf(cell->value.text, sizeof cell->value.text, "%s", text ? text : "");
    return cell;
}

/* Four significant digits or so, to be aligned on the point. */
static struct cell *add_real(struct row *row, const char *name, const char *unit, double value)
{
    struct cell *cell = add_text(row, name, unit, NULL);
    if (!isfinite(value))
        return cell;
    const int decimals = value < 9.9995 ? 3 : value < 999.995 ? 2 : value < 9999.95 ? 1 : 0;
    snprintf(cell->value.text, sizeof cell->value.text, fabs(value) < 1e15 ? "%.*f" : "%.*e",
             decimals, value);
    cell->tail = decimals ? decimals + 1 : 0;
    return cell;
}

static struct cell *add_whole(struct row *row, const char *name, const char *unit, double value,
                              double least)
{
    struct cell *cell = add_text(row, name, unit, NULL);
    if (value >= least)
        snprintf(cell->value.text, sizeof cell->value.text, "%.15g", round(value));
    return cell;
}

static bool stopped_short(const struct case_record *record)
{
    return record->stopped &&
           (!strcmp(record->stopped, "time") || !strcmp(record->stopped, "budget"));
}

static void add_interval(struct row *row, const struct case_record *record)
{
    const struct figures *time = &record->time;
    const double below = 100 * (1 - time->low / time->median);
    const double above = 100 * (time->high / time->median - 1);
    const char mark = stopped_short(record) ? '*' : ' ';
    struct cell *cell =
        add_text(row, "95% interval", "% of median", stopped_short(record) ? "- *" : "");
    if (record->partial)
        snprintf(cell->value.text, sizeof cell->value.text, "partial  ");
    else if (isfinite(below) && isfinite(above))
        snprintf(cell->value.text, sizeof cell->value.text, "%+.*f %+5.*f %c", below < 9.95,
                 -fabs(below), above < 9.95, fabs(above), mark);
}

static void add_details(struct row *row, const struct case_record *record, double rate_scale)
{
    add_real(row, "low", "us", record->time.low * 1e6);
    add_real(row, "high", "us", record->time.high * 1e6);
    add_real(row, "min rate", "MB/s", record->rate.all.min * rate_scale);
    add_real(row, "avg rate", "MB/s", record->rate.all.avg * rate_scale);
    add_real(row, "max rate", "MB/s", record->rate.all.max * rate_scale);
    add_real(row, "stddev", "MB/s", record->rate.all.stddev * rate_scale);
    add_whole(row, "min on", "rank", (double)record->time.all.min_rank, 0);
    add_whole(row, "max on", "rank", (double)record->time.all.max_rank, 0);
    add_whole(row, "samples", "", (double)record->samples, 1);
    add_whole(row, "iterations", "", (double)record->iterations, 1);
    add_whole(row, "window", "", (double)record->window, 1);
    add_text(row, "stopped", "", record->stopped);
}

/* Every case gives the same cells in the same order. */
static struct row row_of(const struct case_record *record, bool wide)
{
    const struct tail_record *tail = tail_of(record);
    const struct overlap_record *overlap = overlap_of(record);
    const double rate_scale = record->bytes || record->moved_bytes ? 1e-6 : (double)NAN;
    struct row row = {0};
    add_text(&row, "size", "", format_size(record->bytes).text);
    add_real(&row, "median", "us", record->time.median * 1e6);
    add_interval(&row, record);
    add_real(&row, "min", "us", record->time.all.min * 1e6);
    add_real(&row, "avg", "us", record->time.all.avg * 1e6);
    add_real(&row, "max", "us", record->time.all.max * 1e6);
    add_real(&row, "stddev", "us", record->time.all.stddev * 1e6);
    add_real(&row, "rate", "MB/s", headline_rate(record) * rate_scale);
    add_real(&row, "bus rate", "MB/s", record->bus_rate * rate_scale);
    add_whole(&row, "messages", "a second", record->message_rate, 0);
    if (wide)
        add_details(&row, record, rate_scale);
    add_whole(&row, "overlap", "%", overlap->fraction * 100, 0)->starts_group = true;
    add_real(&row, "compute", "us", overlap->compute * 1e6);
    add_real(&row, "overall", "us", overlap->overall * 1e6);
    add_real(&row, "p50", "us", tail->p50 * 1e6)->starts_group = true;
    add_real(&row, "p90", "us", tail->p90 * 1e6);
    add_real(&row, "p99", "us", tail->p99 * 1e6);
    add_real(&row, "p99.9", "us", tail->p999 * 1e6);
    add_whole(&row, "late", "samples", record->late_samples, 0)->starts_group = true;
    return row;
}

struct layout {
    struct row heads;
    int width[CELL_LIMIT]; /* 0 for a column that no case has */
    int tail[CELL_LIMIT];
    bool wide;
};

static int longer(int a, int b)
{
    return a > b ? a : b;
}

static struct layout lay_out(const struct case_record *cases, size_t count, bool wide)
{
    struct layout layout = {.heads = row_of(cases, wide), .wide = wide};
    for (size_t i = 0; i < count; i++) {
        const struct row row = row_of(&cases[i], wide);
        for (size_t c = 0; c < (cases[i].status == CASE_OK ? row.count : 1); c++) {
            const struct cell *cell = &row.cells[c];
            layout.width[c] = longer(layout.width[c], (int)strlen(cell->value.text) - cell->tail);
            layout.tail[c] = longer(layout.tail[c], cell->tail);
        }
    }
    for (size_t c = 0; c < layout.heads.count; c++) {
        const struct cell *head = &layout.heads.cells[c];
        if (layout.width[c])
            layout.width[c] = longer(layout.width[c] + layout.tail[c],
                                     longer((int)strlen(head->name), (int)strlen(head->unit)));
    }
    return layout;
}

/* One past the last column of the block that starts at column `first`. */
static size_t block_end(const struct layout *layout, size_t first)
{
    int used = GAP + layout->width[0];
    size_t group = first;
    for (size_t c = first; c < layout->heads.count && !layout->wide; c++) {
        if (layout->heads.cells[c].starts_group)
            group = c;
        used += layout->width[c] ? GAP + layout->width[c] : 0;
        if (used > TABLE_WIDTH && c > first)
            return group > first ? group : c;
    }
    return layout->heads.count;
}

enum line_kind { LINE_NAMES, LINE_UNITS, LINE_VALUES };

static void write_line(FILE *out, const struct layout *layout, const struct row *row,
                       enum line_kind kind, size_t first, size_t end)
{
    int spaces = 0; /* held back, so that no line ends in them */
    for (size_t c = 0; c < end; c = c ? c + 1 : first) {
        if (!layout->width[c])
            continue;
        const struct cell *cell = &row->cells[c];
        const char *value = *cell->value.text ? cell->value.text : "-";
        const char *text = kind == LINE_NAMES   ? cell->name
                           : kind == LINE_UNITS ? cell->unit
                                                : value;
        const int after = kind == LINE_VALUES ? layout->tail[c] - cell->tail : 0;
        spaces += GAP + layout->width[c] - after - (int)strlen(text);
        if (*text) {
            fprintf(out, "%*s", spaces, "");
            write_printable(out, text);
            spaces = 0;
        }
        spaces += after;
    }
    fputc('\n', out);
}

static void write_reason(FILE *out, const struct case_record *record, const char *sizes, int width)
{
    fprintf(out, "%*s%*s  %s%s", GAP, "", width, sizes,
            record->status == CASE_FAILED ? "FAILED" : "skipped", record->reason ? ": " : "");
    write_printable(out, record->reason);
    fputc('\n', out);
}

static void write_block(FILE *out, const struct layout *layout, const struct case_record *cases,
                        size_t count, size_t first, size_t end)
{
    int figures = 0;
    for (size_t c = first; c < end; c++)
        figures += layout->width[c];
    if (figures) {
        fputs(first > 1 ? "\n" : "", out);
        write_line(out, layout, &layout->heads, LINE_NAMES, first, end);
        write_line(out, layout, &layout->heads, LINE_UNITS, first, end);
    }
    for (size_t i = 0; i < count; i++) {
        const struct row row = row_of(&cases[i], layout->wide);
        if (cases[i].status == CASE_OK)
            write_line(out, layout, &row, LINE_VALUES, first, end);
        else if (first == 1)
            write_reason(out, &cases[i], row.cells[0].value.text, layout->width[0]);
    }
}

static void write_heading(FILE *out, const struct case_record *cases, size_t count)
{
    const struct case_record *measured = NULL;
    bool validated = true;
    for (size_t i = 0; i < count; i++) {
        if (cases[i].status == CASE_OK && !measured)
            measured = &cases[i];
        /* An empty message has nothing to validate. */
        if (cases[i].status != CASE_SKIPPED && (cases[i].bytes || count == 1))
            validated = validated && cases[i].validated && cases[i].status == CASE_OK;
    }
    struct long_text text = describe_series(cases);
    if (measured && measured->pair[0] && measured->pair[1]) {
        if (!strcmp(measured->pair[0], measured->pair[1]))
            long_text_add(&text, ", ", "on %s", measured->pair[0]);
        else
            long_text_add(&text, ", ", "%s to %s", measured->pair[0], measured->pair[1]);
    }
    if (measured && measured->grid)
        long_text_add(&text, ", ", "%s grid", measured->grid);
    if (measured && validated)
        long_text_add(&text, ", ", "validated");
    fputc('\n', out);
    write_printable(out, cases->kernel);
    fputs(*text.text ? ": " : "", out);
    write_printable(out, text.text);
    fputc('\n', out);
}

static void write_counters(FILE *out, const struct case_record *cases, size_t count, int size_width)
{
    bool headed = false;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < cases[i].counter_count; c++) {
            const struct counter_record *counter = &cases[i].counters[c];
            if (!headed)
                fprintf(out, "\n%*s %12s %12s %12s %12s  counter, over the ranks\n",
                        GAP + size_width, "size", "sum", "min", "avg", "max");
            headed = true;
            fprintf(out, "%*s", GAP + size_width, c ? "" : format_size(cases[i].bytes).text);
            const double figures[] = {counter->sum, counter->value.min, counter->value.avg,
                                      counter->value.max};
            for (const double *figure = figures; figure < figures + LENGTH(figures); figure++)
                fprintf(out, " %12.*g", *figure > floor(*figure) || *figure >= 1e12 ? 6 : 12,
                        *figure);
            fputs("  ", out);
            write_printable(out, counter->name);
            fputs(counter->is_change ? " (change)\n" : " (value)\n", out);
        }
}

static void write_footnotes(FILE *out, const struct case_record *cases, size_t count)
{
    const struct case_record *last_clocked = NULL;
    double clock_share = 0;
    bool short_of_precision = false, partial = false;
    for (size_t i = 0; i < count; i++) {
        if (cases[i].status != CASE_OK)
            continue;
        short_of_precision = short_of_precision || (stopped_short(&cases[i]) && !cases[i].partial);
        partial = partial || cases[i].partial;
        if (cases[i].clock_share > 0.05) {
            last_clocked = &cases[i];
            clock_share = fmax(clock_share, cases[i].clock_share);
        }
    }
    if (partial)
        fputs("  The job died before this kernel ended. A partial figure may rest on one sample.\n",
              out);
    if (short_of_precision)
        fputs("  * ran out of time before reaching the precision\n", out);
    if (last_clocked && count == 1)
        fprintf(out, "  One clock read is %.0f%% of this time.\n", 100 * clock_share);
    else if (last_clocked)
        fprintf(out,
                "  One clock read passes 5%% of the time at sizes up to %s (at most %.0f%%).\n",
                format_size(last_clocked->bytes).text, 100 * clock_share);
}

static bool all_skipped_alike(const struct case_record *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cases[i].status != CASE_SKIPPED || !cases[i].reason ||
            strcmp(cases[i].reason, cases->reason) != 0)
            return false;
    return true;
}

void write_table_series(FILE *out, const struct case_record *cases, size_t count, bool wide)
{
    write_heading(out, cases, count);
    if (count > 1 && all_skipped_alike(cases, count)) {
        struct long_text sizes = {""};
        long_text_add(&sizes, "", "%s to %s", format_size(cases->bytes).text,
                      format_size(cases[count - 1].bytes).text);
        write_reason(out, cases, sizes.text, 0);
        return;
    }
    const struct layout layout = lay_out(cases, count, wide);
    for (size_t first = 1, end = 0; first < layout.heads.count; first = end) {
        end = block_end(&layout, first);
        write_block(out, &layout, cases, count, first, end);
    }
    write_counters(out, cases, count, layout.width[0]);
    write_footnotes(out, cases, count);
}

void write_table_head(FILE *out, const struct run_record *run, bool first)
{
    enum { HOSTS_NAMED = 4 };
    struct long_text text = {""};
    if (run->ranks)
        long_text_add(&text, "", "%" PRIu64 " rank%s", run->ranks, plural(run->ranks));
    if (run->host_count)
        long_text_add(&text, " on ", "%zu host%s (", run->host_count, plural(run->host_count));
    for (size_t i = 0; i < min_u64(run->host_count, HOSTS_NAMED); i++)
        long_text_add(&text, i ? ", " : "", "%s", run->hosts[i]);
    if (run->host_count)
        long_text_add(&text, "", "%s)", run->host_count > HOSTS_NAMED ? ", ..." : "");
    if (run->simulated)
        long_text_add(&text, ", ", "simulated");
    fputs(first ? "" : "\n", out);
    write_printable(out, run->label ? run->label : "unlabelled");
    fputs(*text.text ? ": " : "", out);
    write_printable(out, text.text);
    fputc('\n', out);

    text = (struct long_text){""};
    if (run->mpi_library)
        long_text_add(&text, "", "%.*s", (int)strcspn(run->mpi_library, "\n"), run->mpi_library);
    if (run->tool)
        long_text_add(&text, ", ", "%s", run->tool);
    if (run->tool && run->version)
        long_text_add(&text, " ", "%s", run->version);
    if (run->scheduler && run->job_id)
        long_text_add(&text, ", ", "%s job %s", run->scheduler, run->job_id);
    if (run->date)
        long_text_add(&text, ", ", "%s", run->date);
    write_printable(out, text.text);
    fputs(*text.text ? "\n" : "", out);
}

static void write_headline(FILE *out, const char *name, const struct headline *headline,
                           struct short_text figure)
{
    if (headline->value <= 0)
        return;
    const char *placement = placement_name(headline->placement);
    fprintf(out, "  %-16s%s at %s%s%s\n", name, figure.text, format_size(headline->bytes).text,
            placement ? ", " : "", placement ? placement : "");
}

void write_table_foot(FILE *out, const struct summary *summary, double seconds, const char *path)
{
    const double messages = summary->message_rate.value;
    struct short_text message_rate;
    snprintf(message_rate.text, sizeof message_rate.text,
             messages < 1e6 ? "%.0f a second" : "%.2f million a second",
             messages < 1e6 ? messages : messages / 1e6);
    fputs("\nSummary\n", out);
    write_headline(out, "latency", &summary->latency, format_time(summary->latency.value));
    write_headline(out, "peak bandwidth", &summary->peak_rate,
                   format_rate(summary->peak_rate.value));
    write_headline(out, "message rate", &summary->message_rate, message_rate);
    fprintf(out, "  %-16s%" PRIu64 " measured", "cases", summary->measured);
    if (summary->partial)
        fprintf(out, ", %" PRIu64 " partial", summary->partial);
    if (summary->skipped)
        fprintf(out, ", %" PRIu64 " skipped", summary->skipped);
    if (summary->failed)
        fprintf(out, ", %" PRIu64 " FAILED", summary->failed);
    if (isfinite(seconds))
        fprintf(out, ", in %s", format_time(seconds).text);
    fputc('\n', out);
    if (path) {
        fprintf(out, "  %-16s", "results");
        write_printable(out, path);
        fputc('\n', out);
    }
}
