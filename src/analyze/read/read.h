/* Reading results, ours and other tools', recognised line by line from their content. */
#ifndef NETBENCH_ANALYZE_READ_READ_H
#define NETBENCH_ANALYZE_READ_READ_H

#include "analyze/model/results.h"

#define LINE_LIMIT (64 * MIB)
enum { NESTING_LIMIT = 64 };

enum read_outcome {
    READ_FINE,
    READ_NOTHING, /* empty, binary or some other kind of file */
    READ_UNREAD,  /* it may well hold results, but is packed, in UTF-16 or ends too soon */
    READ_OUR_CSV, /* which only repeats the results file beside it */
    READ_BAD      /* damaged, too new or past a limit */
};

/* Reads each argument, which is FILE, DIRECTORY, "-" or NAME=PATH, and sorts out the systems. */
bool results_load(struct results *results, char *const *arguments, size_t count,
                  struct error *error);

/* Each adds runs, cases and warnings to `results`. Any outcome but READ_FINE sets `error`. */
enum read_outcome read_stream(struct results *results, FILE *in, const char *path,
                              struct error *error);
enum read_outcome read_bytes(struct results *results, const void *bytes, size_t length,
                             const char *path, struct error *error);

/* For readers, not for programs: systems that are named by their paths lose the folders that those
 * share. */
void shorten_names(struct results *results);

#endif
