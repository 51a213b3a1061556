/* The report. Text of unknown width, which users' names are, stands last in a row. */
#include "base/units.h"
#include "records/profile/write.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct report {
    FILE *out;
    const struct profile *profile;
    double mpi_seconds; /* of all ranks */
};

/* One table: its records are printed heaviest first. */
struct table {
    const void *records;
    size_t count, record_size;
    double (*weight)(const void *record); /* negative to leave the record out */
    void (*print_heading)(const struct report *report);
    void (*print_row)(const struct report *report, const void *record);
    const char *plural;
};

struct ranked {
    double weight;
    const char *record;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->weight > b->weight || a->weight < b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

static void print_table(const struct report *report, struct table table, size_t most, double cutoff)
{
    struct ranked *rows = calloc(table.count + 1, sizeof *rows);
    size_t count = 0, shown = 0;
    for (size_t i = 0; rows && i < table.count; i++) {
        const char *record = (const char *)table.records + i * table.record_size;
        const double weight = table.weight(record);
        if (!(weight < 0))
            rows[count++] = (struct ranked){isnan(weight) ? 0 : weight, record};
    }
    if (count > 0) {
        qsort(rows, count, sizeof *rows, heaviest_first);
        fputc('\n', report->out);
        table.print_heading(report);
    }
    for (; shown < count && shown < most && rows[shown].weight >= cutoff * rows[0].weight; shown++)
        table.print_row(report, rows[shown].record);
    if (shown < count && table.plural)
        fprintf(report->out, "(%zu of %zu %s shown)\n", shown, count, table.plural);
    free(rows);
}

static struct short_text format_share(double part, double whole)
{
    struct short_text share = {"-"};
    if (isfinite(part / whole))
        snprintf(share.text, sizeof share.text, "%.1f%%", 100 * part / whole);
    return share;
}

/* "12.0 ms @3": a figure and the rank that has it. */
static struct short_text at_rank(struct short_text figure, int64_t rank)
{
    const size_t length = strlen(figure.text);
    if (rank >= 0)
        snprintf(figure.text + length, sizeof figure.text - length, " @%" PRId64, rank);
    return figure;
}

static struct short_text format_bytes(uint64_t bytes)
{
    return bytes ? format_rough_size(bytes) : (struct short_text){"-"};
}

static struct short_text format_energy(double joules)
{
    struct short_text energy = {"-"};
    if (isfinite(joules))
        snprintf(energy.text, sizeof energy.text, joules < 1e4 ? "%.4g J" : "%.4g kJ",
                 joules < 1e4 ? joules : joules / 1e3);
    return energy;
}

static double call_weight(const void *record)
{
    const struct call_record *call = record;
    return call->calls ? call->time.avg : -1;
}

static void print_call_columns(const struct report *report, const char *first)
{
    fprintf(report->out, "%10s %9s %6s %13s %9s %13s %9s ", "calls", "bytes", "share", "min @rank",
            "avg", "max @rank", "stddev");
    if (report->profile->summary.late_ranks)
        fprintf(report->out, "%9s %9s ", "waiting", "transfer");
    fprintf(report->out, " %s\n", first);
}

static void category_heading(const struct report *report)
{
    print_call_columns(report, "category");
}

static void call_heading(const struct report *report)
{
    print_call_columns(report, "call");
}

static void call_row(const struct report *report, const void *record)
{
    const struct call_record *call = record;
    const struct spread *time = &call->time;
    fprintf(report->out, "%10" PRIu64 " %9s %6s %13s %9s %13s %9s ", call->calls,
            format_bytes(call->bytes).text,
            format_share(time->avg, report->profile->summary.mpi.avg).text,
            at_rank(format_time(time->min), time->min_rank).text, format_time(time->avg).text,
            at_rank(format_time(time->max), time->max_rank).text, format_time(time->stddev).text);
    if (report->profile->summary.late_ranks)
        fprintf(report->out, "%9s %9s ", format_time(call->late.avg).text,
                format_time(time->avg - call->late.avg).text);
    fputc(' ', report->out);
    write_printable(report->out, call->name);
    fputc('\n', report->out);
}

static double histogram_weight(const void *record)
{
    const struct histogram_record *bin = record;
    return bin->bytes ? bin->seconds : -1;
}

static void histogram_heading(const struct report *report)
{
    fprintf(report->out, "%10s %9s %6s %13s %9s %6s  %s\n", "operations", "bytes", "share",
            "mean size", "each", "ranks", "call");
}

static void histogram_row(const struct report *report, const void *record)
{
    const struct histogram_record *bin = record;
    const bool known = bin->mean_size >= 0 && bin->mean_size < (double)INT64_MAX;
    fprintf(report->out, "%10" PRIu64 " %9s %6s %13s %9s %6" PRIu64 "  ", bin->count,
            format_bytes(bin->bytes).text, format_share(bin->seconds, report->mpi_seconds).text,
            format_bytes(known ? (uint64_t)(bin->mean_size + 0.5) : 0).text,
            format_time(bin->seconds / (double)bin->count).text, bin->ranks);
    write_printable(report->out, bin->call);
    fputc('\n', report->out);
}

static double site_weight(const void *record)
{
    return ((const struct site_record *)record)->seconds;
}

static void site_heading(const struct report *report)
{
    fprintf(report->out, "%10s %9s %6s %13s  %s\n", "calls", "bytes", "share", "all ranks",
            "call site");
}

static const char *last_part(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

static void site_row(const struct report *report, const void *record)
{
    const struct site_record *site = record;
    FILE *out = report->out;
    fprintf(out, "%10" PRIu64 " %9s %6s %13s  ", site->calls, format_bytes(site->bytes).text,
            format_share(site->seconds, report->mpi_seconds).text, format_time(site->seconds).text);
    write_printable(out, site->call);
    fputs(site->function ? " in " : "", out);
    write_printable(out, site->function);
    if (site->file || site->object) {
        fputs(" at ", out);
        write_printable(out, last_part(site->file ? site->file : site->object));
        fprintf(out, site->file ? ":%" PRIu64 : "+0x%" PRIx64,
                site->file ? site->line : site->offset);
    }
    fputc('\n', out);
}

static double rank_weight(const void *record)
{
    const struct rank_record *rank = record;
    return rank->mpi_seconds / rank->seconds;
}

static void rank_heading(const struct report *report)
{
    fprintf(report->out, "%10s %9s %6s  %s\n", "rank", "in MPI", "share", "host");
}

static void rank_row(const struct report *report, const void *record)
{
    const struct rank_record *rank = record;
    fprintf(report->out, "%10" PRId64 " %9s %6s  ", rank->rank, format_time(rank->mpi_seconds).text,
            format_share(rank->mpi_seconds, rank->seconds).text);
    write_printable(report->out, rank->host);
    fputc('\n', report->out);
}

static double traffic_weight(const void *record)
{
    return (double)((const struct traffic_record *)record)->bytes;
}

static void traffic_heading(const struct report *report)
{
    fprintf(report->out, "%10s %9s  %s\n", "messages", "bytes", "heaviest traffic between ranks");
}

static void traffic_row(const struct report *report, const void *record)
{
    const struct traffic_record *traffic = record;
    fprintf(report->out, "%10" PRIu64 " %9s  %" PRId64 " -> %" PRId64 "\n", traffic->messages,
            format_bytes(traffic->bytes).text, traffic->from, traffic->to);
}

static double region_weight(const void *record)
{
    return ((const struct region_record *)record)->inclusive.max;
}

static void region_heading(const struct report *report)
{
    fprintf(report->out, "%10s %9s %6s %13s %13s %13s %13s  %s\n", "calls", "most", "depth",
            "inclusive avg", "max @rank", "exclusive avg", "max @rank", "region");
}

static void region_row(const struct report *report, const void *record)
{
    const struct region_record *region = record;
    const char *cost = report->profile->summary.cost;
    struct short_text (*format)(double) =
        cost && !strcmp(cost, "energy") ? format_energy : format_time;
    struct short_text depth = {"-"};
    if (isfinite(region->depth))
        snprintf(depth.text, sizeof depth.text, "%.1f", region->depth);
    fprintf(report->out, "%10" PRIu64 " %9" PRIu64 " %6s %13s %13s %13s %13s  ", region->calls,
            region->max_calls, depth.text, format(region->inclusive.avg).text,
            at_rank(format(region->inclusive.max), region->inclusive.max_rank).text,
            format(region->exclusive.avg).text,
            at_rank(format(region->exclusive.max), region->exclusive.max_rank).text);
    write_printable(report->out, region->name);
    fputc('\n', report->out);
}

static double equal_weight(const void *record)
{
    (void)record;
    return 0;
}

static void counter_heading(const struct report *report)
{
    fprintf(report->out, "%14s %14s %14s %14s  %s\n", "sum", "min", "max", "change",
            "performance variable");
}

static void counter_row(const struct report *report, const void *record)
{
    const struct counter_record *counter = record;
    fprintf(report->out, "%14.12g %14.12g %14.12g %14.12g  ", counter->sum, counter->value.min,
            counter->value.max, counter->change);
    write_printable(report->out, counter->name);
    fputc('\n', report->out);
}

static void print_head(FILE *out, const struct run_record *run,
                       const struct profile_summary *summary)
{
    fputs(summary->complete ? "MPI profile of " : "Interim MPI profile of ", out);
    write_printable(out, run->label ? run->label : summary->program);
    fprintf(out, ": %" PRIu64 " rank%s", run->ranks, plural(run->ranks));
    if (run->host_count)
        fprintf(out, " on %zu host%s", run->host_count, plural(run->host_count));
    if (isfinite(summary->seconds))
        fprintf(out, ", %s", format_time(summary->seconds).text);
    if (summary->profiled.max < 0.99 * summary->seconds)
        fprintf(out, ", of which %s profiled", format_time(summary->profiled.max).text);
    fputc('\n', out);
    if (isfinite(summary->mpi.avg / summary->profiled.avg))
        fprintf(out, "In MPI: %s of the time, %s a rank (min %s, max %s)\n",
                format_share(summary->mpi.avg, summary->profiled.avg).text,
                format_time(summary->mpi.avg).text,
                at_rank(format_time(summary->mpi.min), summary->mpi.min_rank).text,
                at_rank(format_time(summary->mpi.max), summary->mpi.max_rank).text);
    if (isfinite(summary->energy)) {
        fprintf(out, "Energy: %s, from ", format_energy(summary->energy).text);
        write_printable(out, summary->energy_source);
        fputc('\n', out);
    }
}

#define RECORDS(array, count) array, count, sizeof *(array)

void write_profile_report(FILE *out, struct profile_style style, const struct run_record *run,
                          const struct profile *profile)
{
    const struct report report = {out, profile, profile->summary.mpi.avg * (double)run->ranks};
    const struct {
        struct table table;
        size_t most;
        double cutoff;
    } parts[] = {
        {{RECORDS(profile->categories, profile->category_count), call_weight, category_heading,
          call_row, NULL},
         SIZE_MAX,
         0},
        {{RECORDS(profile->calls, profile->call_count), call_weight, call_heading, call_row,
          "calls"},
         style.top,
         0},
        {{RECORDS(profile->histogram, profile->histogram_count), histogram_weight,
          histogram_heading, histogram_row, "size ranges"},
         style.top,
         0},
        {{RECORDS(profile->sites, profile->site_count), site_weight, site_heading, site_row,
          "sites"},
         style.top,
         0},
        {{RECORDS(profile->ranks, profile->rank_count), rank_weight, rank_heading, rank_row,
          "ranks"},
         style.top,
         0},
        {{RECORDS(profile->traffic, profile->traffic_count), traffic_weight, traffic_heading,
          traffic_row, NULL},
         style.top,
         0},
        {{RECORDS(profile->regions, profile->region_count), region_weight, region_heading,
          region_row, "regions"},
         SIZE_MAX,
         style.cutoff},
        {{RECORDS(profile->counters, profile->counter_count), equal_weight, counter_heading,
          counter_row, NULL},
         SIZE_MAX,
         0},
    };
    print_head(out, run, &profile->summary);
    for (size_t i = 0; i < LENGTH(parts); i++)
        print_table(&report, parts[i].table, parts[i].most, parts[i].cutoff);
}
