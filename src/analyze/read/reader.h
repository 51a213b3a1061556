/* What the readers of the several formats share. */
#ifndef NETBENCH_ANALYZE_READ_READER_H
#define NETBENCH_ANALYZE_READ_READER_H

#include "analyze/read/path_facts.h"
#include "analyze/read/read.h"

enum { WORD_LIMIT = 48, LOG_LINE_LIMIT = 2048, PARAMETER_LIMIT = 16 };

struct reader {
    struct results *results;
    const char *path;
    uint64_t line;
    size_t first_run; /* of this file */
    size_t warning_count;
    uint64_t ranks; /* of a table that gives none, from --facts or --log-ranks; or 0 */
};

/* A line of a log, without its launcher's prefixes and outer spaces. */
struct log_line {
    const char *text;
    const char *words[WORD_LIMIT];
    double numbers[WORD_LIMIT]; /* NAN for a word that is not a plain decimal number */
    size_t count;
};

/* A format of log. Every line goes to every format, each of which has `state_size` bytes that start
 * as zeros. */
struct log_format {
    size_t state_size;
    /* True if the line is this format's, which closes the tables of all the others. */
    bool (*take)(struct reader *reader, void *state, const struct log_line *line);
    void (*close)(struct reader *reader, void *state);
};

extern const struct log_format osu_format, imb_format, nccl_format, netpipe_format;

/* Our own format. Start from zeros. */
struct jsonl_state {
    uint64_t open_line; /* of a run record whose end has not come */
    uint64_t torn_line; /* of a record that is damage, unless the file or the run ends there */
    struct error torn;
    uint64_t left_open; /* the line of the last run record that another followed before its end */
};

bool jsonl_take(struct reader *reader, struct jsonl_state *state, const char *text,
                struct error *error);
void jsonl_close(struct reader *reader, struct jsonl_state *state);

void reader_warn(struct reader *reader, uint64_t line, const char *format, ...) PRINTF_LIKE(3, 4);

/* The pointer lasts until the next run is added. */
struct run *reader_add_run(struct reader *reader);

/* The run that a log's next case joins: the newest, if that came from the same tool. */
struct run *reader_run_of(struct reader *reader, const char *tool, const char *version);

/* Adds a case to the newest run. What the record points to must last. */
struct result *reader_add_case(struct reader *reader, const struct case_record *record);

/* Sets one of a case's parameters, in a new sorted list. */
void reader_set_parameter(struct reader *reader, struct case_record *record, const char *name,
                          const char *value);

/* Turns the size of a reduce-scatter's whole array into the block of one rank. Where that cannot be
 * done the size stays, and the parameter size=total says so. */
void reader_split_size(struct reader *reader, struct case_record *record);

/* Sets the mean time and the rate that follows from it. A rate that the log printed, to `step`
 * bytes a second, stands instead unless it is just that rate rounded. Either may be NAN. */
void set_mean(struct case_record *record, double seconds, double printed_rate, double step);

/* True if the number is whole and no larger than a size may be. */
bool is_size(double number);

/* What follows `prefix` and any spaces, or NULL if the text does not start so. Ignores case. */
const char *after(const char *text, const char *prefix);

/* The whole number that follows the first `marker`, or 0. */
uint64_t count_after(const char *text, const char *marker);

/* "MPI_FLOAT." gives "float". */
const char *reader_mpi_word(struct reader *reader, const char *text);

#endif
