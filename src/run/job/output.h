/* Where a job's results go: the results file, the CSV beside it, and standard output. Rank 0 does
 * all the writing. */
#ifndef NETBENCH_RUN_JOB_OUTPUT_H
#define NETBENCH_RUN_JOB_OUTPUT_H

#include "records/writers.h"
#include "run/job/job.h"
#include "system/results_file.h"

enum destination { TO_FILE, TO_CSV, TO_SCREEN, DESTINATIONS };

/* Text on its way to each destination. Any rank can make one. */
struct pages {
    FILE *streams[DESTINATIONS];
    char *texts[DESTINATIONS];
    size_t lengths[DESTINATIONS];
};

void pages_open(struct pages *pages);

/* Ends the streams. `texts` then hold what was written, until pages_free. */
void pages_seal(struct pages *pages);
void pages_free(struct pages *pages);

struct output {
    struct output_style style;
    struct run_record run; /* after opening, only the label, date, ranks and hosts remain */
    char date[32];
    struct named_settings parameters;
    struct results_file file;
    FILE *csv;
    bool broken; /* on rank 0: a write failed, as `error` says */
    struct error error;
};

/* Collective. Surveys the placement, opens the file, prints the warnings and writes the run record.
 * If it `has_cases`, a CSV of them goes beside a default file. */
bool output_open(struct output *output, struct job *job, const char *command,
                 struct output_style style, bool has_cases, struct error *error);

/* On rank 0. Writes sealed pages out at once, and frees them. */
void output_write(struct output *output, struct pages *pages);

/* Collective. False, with the error, once a write has failed. */
bool output_is_fine(struct output *output, const struct job *job, struct error *error);

/* Collective. Writes the ports and the end record, and closes the files. `run` then has the
 * survey. */
bool output_close(struct output *output, struct job *job, double seconds, struct error *error);

#endif
