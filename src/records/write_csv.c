/* Cases as CSV. Units are those of the records. */
#include "base/csv.h"
#include "records/writers.h"

#include <math.h>
#include <stdlib.h>

/* "name=sum name=sum", for the caller to free. NULL if there are none. */
static char *list_counters(const struct case_record *record)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = record->counter_count ? open_memstream(&text, &length) : NULL;
    for (size_t i = 0; out && i < record->counter_count; i++) {
        const struct counter_record *counter = &record->counters[i];
        fprintf(out, "%s%s=%.12g", i ? " " : "", counter->name ? counter->name : "", counter->sum);
    }
    if (out)
        fclose(out);
    return text;
}

/* Free text comes last, where a quote that gnuplot misreads cannot shift a figure. */
static void write_lines(FILE *out, unsigned lines, const struct run_record *run,
                        const struct case_record *record)
{
    const bool ok = record->status == CASE_OK;
    const struct case_record measured = ok ? *record : case_record_blank();
    const struct tail_record *tail = tail_of(&measured);
    const struct overlap_record *overlap = overlap_of(&measured);
    const struct long_text parameters = describe_parameters(record);
    char *counters = list_counters(record);
    const struct csv_field fields[] = {
        {"kernel", NAN, record->kernel},
        {"bytes", (double)record->bytes},
        {"ranks", known_count(record->ranks)},
        {"placement", NAN, placement_name(record->placement)},
        {"parameters", NAN, parameters.text},
        {"status", NAN, case_status_name(record->status)},
        {"moved_bytes", ok ? (double)record->moved_bytes : (double)NAN},
        {"samples", known_count(measured.samples)},
        {"iterations", known_count(measured.iterations)},
        {"rounds", known_count(measured.rounds)},
        {"window", known_count(measured.window)},
        {"time_median", measured.time.median},
        {"time_low", measured.time.low},
        {"time_high", measured.time.high},
        {"time_min", measured.time.all.min},
        {"time_avg", measured.time.all.avg},
        {"time_max", measured.time.all.max},
        {"time_stddev", measured.time.all.stddev},
        {"min_rank", known_rank(measured.time.all.min_rank)},
        {"max_rank", known_rank(measured.time.all.max_rank)},
        {"rate_median", measured.rate.median},
        {"rate_min", measured.rate.all.min},
        {"rate_avg", measured.rate.all.avg},
        {"rate_max", measured.rate.all.max},
        {"rate_stddev", measured.rate.all.stddev},
        {"bus_rate", measured.bus_rate},
        {"message_rate", measured.message_rate},
        {"p50", tail->p50},
        {"p90", tail->p90},
        {"p99", tail->p99},
        {"p999", tail->p999},
        {"overlap", overlap->fraction},
        {"overlap_compute", overlap->compute},
        {"overlap_overall", overlap->overall},
        {"late_samples", measured.late_samples},
        {"clock_share", measured.clock_share},
        {"stopped", NAN, record->partial ? "partial" : record->stopped},
        {"validated", NAN,
         !ok                 ? ""
         : record->validated ? "yes"
                             : "no"},
        {"legend", NAN, run->label, true},
        {"label", NAN, run->label},
        {"reason", NAN, record->reason},
        {"counters", NAN, counters},
        {"nodes", known_count(record->nodes)},
        {"job_ranks", known_count(record->job_ranks)},
        {"date", NAN, run->date}};
    csv_write(out, lines, fields, LENGTH(fields));
    free(counters);
}

void write_csv_header(FILE *out)
{
    write_lines(out, CSV_HEADER, &(struct run_record){0}, &(struct case_record){0});
}

void write_case_csv(FILE *out, const struct run_record *run, const struct case_record *record)
{
    write_lines(out, CSV_ROW, run, record);
}
