#include "records/write_csv.h"

#include "base/emit.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

void write_csv_text(FILE *out, const char *text)
{
    if (!text)
        return;
    const char *quote = strpbrk(text, "\",; #") ? "\"" : "";
    fprintf(out, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    write_escaped(out, text, "\"", "\"%c");
    fputs(quote, out);
}

/* Escapes have three octal digits. gnuplot 5 reads a fourth after a leading zero and gnuplot 6
 * does not, so a digit that follows an escape is escaped too. */
void write_csv_for_gnuplot(FILE *out, const char *text)
{
    if (!text || !*text)
        return;
    bool escaped = looks_like_formula(text) || *text == ' ';
    for (size_t length = 0; *text; text += length) {
        char character[5] = "";
        length = max_u64(1, utf8_length(text));
        escaped = escaped || strchr("\",;\\#", *text);
        write_escaped(out, memcpy(character, text, length), escaped ? character : "", "\\%03o");
        escaped = escaped && isdigit((unsigned char)text[length]);
    }
}

void write_csv_real(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, "%.12g", value);
}

/* Free text comes last, where a quote that gnuplot misreads cannot shift a figure. */
void write_csv_header(FILE *out)
{
    fputs(CSV_SIGNATURE "parameters,status,moved_bytes,samples,iterations,rounds,window,"
                        "time_median,time_low,time_high,time_min,time_avg,time_max,time_stddev,"
                        "min_rank,max_rank,rate_median,rate_min,rate_avg,rate_max,rate_stddev,"
                        "bus_rate,message_rate,p50,p90,p99,p999,overlap,overlap_compute,"
                        "overlap_overall,late_samples,clock_share,stopped,validated,legend,label,"
                        "reason,counters\n",
          out);
}

static double known_count(uint64_t count)
{
    return count ? (double)count : (double)NAN;
}

static double known_rank(int64_t rank)
{
    return rank >= 0 ? (double)rank : (double)NAN;
}

static void write_reals(FILE *out, const double *values, size_t count, bool measured)
{
    for (size_t i = 0; i < count; i++) {
        fputc(',', out);
        write_csv_real(out, measured ? values[i] : (double)NAN);
    }
}

static void write_figures(FILE *out, const struct case_record *record)
{
    const struct tail_record *tail = tail_of(record);
    const struct overlap_record *overlap = overlap_of(record);
    const struct figures *time = &record->time, *rate = &record->rate;
    const double counts[] = {known_count(record->samples), known_count(record->iterations),
                             known_count(record->rounds), known_count(record->window)};
    const double times[] = {time->median,  time->low,     time->high,      time->all.min,
                            time->all.avg, time->all.max, time->all.stddev};
    const double ranks[] = {known_rank(time->all.min_rank), known_rank(time->all.max_rank)};
    const double rates[] = {rate->median,     rate->all.min,    rate->all.avg,       rate->all.max,
                            rate->all.stddev, record->bus_rate, record->message_rate};
    const double others[] = {
        tail->p50,          tail->p90,        tail->p99,        tail->p999,
        overlap->fraction,  overlap->compute, overlap->overall, record->late_samples,
        record->clock_share};
    const bool measured = record->status == CASE_OK;
    fputc(',', out);
    if (measured)
        fprintf(out, "%" PRIu64, record->moved_bytes);
    write_reals(out, counts, LENGTH(counts), measured);
    write_reals(out, times, LENGTH(times), measured);
    write_reals(out, ranks, LENGTH(ranks), measured);
    write_reals(out, rates, LENGTH(rates), measured);
    write_reals(out, others, LENGTH(others), measured);
}

static void write_counters(FILE *out, const struct case_record *record)
{
    if (!record->counter_count)
        return;
    const char *first = record->counters->name;
    fputs(first && *first && !looks_like_formula(first) ? "\"" : "\"'", out);
    for (size_t i = 0; i < record->counter_count; i++) {
        fputs(i ? " " : "", out);
        write_escaped(out, record->counters[i].name, "\"", "\"%c");
        fprintf(out, "=%.12g", record->counters[i].sum);
    }
    fputc('"', out);
}

void write_case_csv(FILE *out, const char *label, const struct case_record *record)
{
    write_csv_text(out, record->kernel);
    fprintf(out, ",%" PRIu64 ",", record->bytes);
    write_csv_real(out, known_count(record->ranks));
    fputc(',', out);
    write_csv_text(out, placement_name(record->placement));
    fputc(',', out);
    write_csv_text(out, describe_parameters(record).text);
    fprintf(out, ",%s", case_status_name(record->status));
    write_figures(out, record);
    fputc(',', out);
    write_csv_text(out, record->partial ? "partial" : record->stopped);
    fprintf(out, ",%s,", record->status != CASE_OK ? "" : record->validated ? "yes" : "no");
    write_csv_for_gnuplot(out, label);
    fputc(',', out);
    write_csv_text(out, label);
    fputc(',', out);
    write_csv_text(out, record->reason);
    fputc(',', out);
    write_counters(out, record);
    fputc('\n', out);
}
