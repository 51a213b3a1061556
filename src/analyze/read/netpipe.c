/* NetPIPE 3 and 5. Their files have no header, so a row is known by its own arithmetic. */
#include "analyze/read/reader.h"

#include <math.h>
#include <string.h>

static const double binary_megabit = (double)MIB / 8;

struct netpipe_row {
    const char *version;
    double bytes, seconds, rate;
    double time_step, rate_step; /* of the last digit printed */
    double least_rate, most_rate;
};

static double last_digit(const char *word)
{
    const char *point = strchr(word, '.');
    return point ? pow(10, -(double)strspn(point + 1, "0123456789")) : 1;
}

/* A figure followed by a word that names its unit. */
static bool scale(const struct log_line *line, size_t at, double *value, double *step)
{
    static const struct {
        const char *name;
        double factor;
    } units[] = {{"bps", 0.125}, {"kbps", 125},  {"Mbps", 125e3}, {"Gbps", 125e6}, {"Tbps", 125e9},
                 {"nsec", 1e-9}, {"usec", 1e-6}, {"msec", 1e-3},  {"sec", 1},      {"B", 1},
                 {"KB", 1e3},    {"MB", 1e6},    {"GB", 1e9}};
    for (size_t i = 0; i < LENGTH(units); i++)
        if (after(line->words[at + 1], units[i].name)) {
            *value = line->numbers[at] * units[i].factor;
            *step = last_digit(line->words[at]) * units[i].factor;
            return true;
        }
    return false;
}

/* Version 5's console prints 1 MiB as "1.049 MB". Its sizes are 2^n and 3 * 2^n, give or take a
 * few bytes. */
static double unrounded_size(double bytes, double step)
{
    const double half_power = exp2(floor(log2(bytes))) / 2;
    const double usual = round(bytes / half_power) * half_power;
    return step > 1.5 && fabs(usual - bytes) <= step ? usual : round(bytes);
}

static bool parse_row(const struct log_line *line, struct netpipe_row *row)
{
    const double *n = line->numbers;
    const char *const *words = line->words;
    *row = (struct netpipe_row){.bytes = n[0], .least_rate = NAN, .most_rate = NAN};
    if (line->count == 3) {
        /* Version 3: bytes, Mbps of 2^20 bits, seconds. */
        *row = (struct netpipe_row){"3",
                                    n[0],
                                    n[2],
                                    n[1] * binary_megabit,
                                    last_digit(words[2]),
                                    last_digit(words[1]) * binary_megabit,
                                    NAN,
                                    NAN};
        return row->time_step < 1e-5;
    }
    if (line->count == 5) {
        /* Version 5: bytes, mean, least and most Gbps, microseconds. */
        *row = (struct netpipe_row){"5",
                                    n[0],
                                    n[4] / 1e6,
                                    n[1] * 125e6,
                                    last_digit(words[4]) / 1e6,
                                    last_digit(words[1]) * 125e6,
                                    n[2] * 125e6,
                                    n[3] * 125e6};
        return row->rate_step < 125e6 && isfinite(n[2] + n[3]);
    }
    /* On the console: "1024 bytes 500 times --> 1200.50 Mbps in 6.51 usec". */
    double size_step = 0;
    if (line->count != 10 || strcmp(words[4], "-->") != 0 ||
        !scale(line, 0, &row->bytes, &size_step) || !scale(line, 5, &row->rate, &row->rate_step) ||
        !scale(line, 8, &row->seconds, &row->time_step))
        return false;
    row->version = strcmp(words[1], "bytes") != 0 ? "5" : "3";
    row->bytes = unrounded_size(row->bytes, size_step);
    if (*row->version == '3') {
        row->rate *= binary_megabit / 125e3;
        row->rate_step *= binary_megabit / 125e3;
    }
    return true;
}

static bool take_line(struct reader *reader, void *state, const struct log_line *line)
{
    (void)state;
    struct netpipe_row row;
    if (!parse_row(line, &row) || !is_size(row.bytes) || row.bytes < 1 || !(row.seconds > 0))
        return false;
    const double rounding = row.time_step / row.seconds + row.rate_step * row.seconds / row.bytes;
    const double mismatch = fabs(row.rate * row.seconds / row.bytes - 1);
    if (!(mismatch <= rounding + 0.06))
        return false;
    struct case_record record = case_record_blank();
    record.kernel = "pingpong";
    record.ranks = 2;
    record.moved_bytes = record.bytes = (uint64_t)row.bytes;
    /* On a fast link the time has only two digits, and the rate gives the rest. */
    const bool rate_is_finer = mismatch <= rounding && row.time_step / row.seconds > 2e-3 &&
                               row.rate_step / row.rate < row.time_step / row.seconds;
    set_mean(&record, rate_is_finer ? row.bytes / row.rate : row.seconds, row.rate, row.rate_step);
    record.rate.all.min = row.least_rate > 0 ? row.least_rate : (double)NAN;
    /* NetPIPE 5 takes its best time as at least a microsecond, which can put it below the mean. */
    record.rate.all.max =
        row.most_rate > 0 && row.most_rate >= row.rate ? row.most_rate : (double)NAN;
    reader_run_of(reader, "NetPIPE", row.version);
    reader_add_case(reader, &record);
    return true;
}

static void close_table(struct reader *reader, void *state)
{
    (void)reader;
    (void)state;
}

const struct log_format netpipe_format = {0, take_line, close_table};
