/* Results in the format that the user asked for. A run prints through these as it goes, and
 * `netbench show` prints the same from a file. Write errors are left on the stream. */
#ifndef NETBENCH_RECORDS_WRITERS_H
#define NETBENCH_RECORDS_WRITERS_H

#include "base/table.h"
#include "records/record.h"

#define FORMAT_CHOICES "table|jsonl|csv|osu"
enum format { FORMAT_TABLE, FORMAT_JSONL, FORMAT_CSV, FORMAT_OSU };

struct output_style {
    enum format format;
    bool wide; /* a table with every statistic */
    enum markup markup;
};

/* What precedes a run's cases. `first` is false when another run is already on the stream. */
void write_head(FILE *out, struct output_style style, const struct run_record *run, bool first);

/* One series: cases that differ only in size, smallest first. */
void write_series(FILE *out, struct output_style style, const struct run_record *run,
                  const struct case_record *cases, size_t count);

/* The best case so far for one headline figure; `value` is 0 while there is none. */
struct headline {
    double value;
    uint64_t bytes;
    enum placement placement;
};

/* What a run ends with. All zeros is the empty one. It holds no pointers, so ranks can send it. */
struct summary {
    struct headline latency, peak_rate, message_rate;
    uint64_t measured, partial, skipped, failed; /* cases */
};

void summary_add(struct summary *summary, const struct case_record *cases, size_t count);

/* What follows a run's cases. `seconds` is NAN for a run that did not end; `path`, where the
 * results were saved, may be NULL. */
void write_foot(FILE *out, struct output_style style, const struct summary *summary, double seconds,
                const char *path);

#endif
