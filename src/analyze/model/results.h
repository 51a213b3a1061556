/* Everything that a command has read: runs and their cases in the order of the files, and the same
 * cases sorted into systems, series and repeats. */
#ifndef NETBENCH_ANALYZE_MODEL_RESULTS_H
#define NETBENCH_ANALYZE_MODEL_RESULTS_H

#include "analyze/model/memory.h"
#include "records/profile/record.h"

#include <sys/stat.h>

/* A line of a results file, as it stood. */
struct stored_line {
    const char *type, *text;
};

struct run {
    struct run_record record; /* its label is the name of its system, once that is known */
    const char *path;
    bool foreign;   /* converted from another tool's output */
    bool renamed;   /* by NAME=PATH */
    bool ended;     /* it has an end record */
    double seconds; /* NAN unless that gives it */
    size_t system;
    size_t first_case, case_count;
    struct profile *profile; /* NULL unless the run is a program's */
    const char *own_label;   /* as in its file */
    /* The records other than run, case and end, for the code that knows them; and under
     * `keep_lines` those too. */
    struct stored_line *lines;
    size_t line_count;
    struct network_records *network; /* a scan or congestion, or NULL */
};

struct result {
    struct case_record record;
    size_t run;
    bool means_only; /* from another tool, so to be compared by its mean */
};

/* The repeats of one case. The `measured` ones come first, then failed ones, then skipped ones. */
struct point {
    uint64_t bytes;
    const struct result *const *repeats;
    size_t count, measured;
    bool partial; /* all that were measured are; a whole repeat displaces the partial ones */
};

/* Cases that differ only in size, smallest first. */
struct series {
    const struct case_record *first; /* in the files */
    const struct point *points;
    size_t count;
};

struct system {
    const char *name;
    const char *argument;        /* the path that the user gave */
    bool named;                  /* by NAME=PATH */
    const struct series *series; /* in the order of the files */
    size_t series_count;
};

/* Start from zeros, with the first two fields as wanted. */
struct results {
    bool keep_lines;
    uint64_t log_ranks; /* the rank count of a log that gives none; 0 if unknown */

    struct run *runs;
    size_t run_count;
    struct result **cases;
    size_t case_count;
    struct system *systems;
    size_t system_count;
    const char **warnings; /* about the files, each naming its file and line */
    size_t warning_count;
    struct stat *files;
    size_t file_count;
    struct arena arena;
};

/* Reads each argument, which is FILE, DIRECTORY, "-" or NAME=PATH, and sorts out the systems. */
bool results_load(struct results *results, char *const *arguments, size_t count,
                  struct error *error);

/* Fills in each system's series from its runs. results_load ends with this. */
void results_index(struct results *results);

void results_warn(struct results *results, const char *format, ...) PRINTF_LIKE(2, 3);
void results_free(struct results *results);

/* Orders cases by all that identifies them but their size. 0 means one series. */
int series_order(const struct case_record *a, const struct case_record *b);
int parameters_order(const struct case_record *a, const struct case_record *b);

/* "allreduce, 4 ranks, inter-node, op=max". */
struct long_text series_title(const struct case_record *record);

/* Whether `item` is among those of a list like "4 ranks, inter-node". */
bool list_has(const char *list, const char *item);

/* Whether one of its netbench runs has no end record. */
bool has_unfinished_run(const struct results *results, const struct system *system);

const char *parameter_of(const struct case_record *record, const char *name); /* NULL if unset */
const struct point *point_at(const struct series *series, uint64_t bytes);    /* NULL if none */

/* A point's time over its repeats. */
struct estimate {
    size_t count;     /* of repeats with a time; the rest is NAN if there are none */
    double time;      /* their median */
    double low, high; /* a lone repeat's own interval, else the 95% interval or the range */
    double moved_bytes;
};

bool point_has_means_only(const struct point *point);

/* Leaves the repeats' times in `times`, sorted, unless that is NULL. */
struct estimate point_estimate(const struct point *point, bool means, double *times);

#endif
