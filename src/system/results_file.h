/* The file that a run is saved in. Nothing is ever overwritten, and runs are never interleaved.
 *
 * A job holds a lock on its file while it runs. A second job given the same file writes beside it,
 * to FILE.waiting-XXXXXX, and whichever job ends last moves that run into FILE. */
#ifndef NETBENCH_SYSTEM_RESULTS_FILE_H
#define NETBENCH_SYSTEM_RESULTS_FILE_H

#include "core/base.h"

#include <limits.h>

struct results_file {
    int descriptor;
    char path[PATH_MAX];    /* where the run ends up */
    char waiting[PATH_MAX]; /* where it is written meanwhile; empty unless `path` is busy */
};

/* Opens `path` for one more run. It must be new, empty, a results file or a character device. */
bool results_file_open(struct results_file *file, const char *path, struct error *error);

/* Creates DIRECTORY/DATE-TIME-LABEL.jsonl under a name that no other job has, and the directory if
 * need be. Only the label's letters, digits, dots, hyphens and underscores enter the name. */
bool results_file_create(struct results_file *file, const char *directory, const char *label,
                         struct error *error);

/* Appends whole lines in one write, so that a job killed at any moment leaves them readable. */
bool results_file_append(const struct results_file *file, const char *text, size_t length,
                         struct error *error);

/* Also reports a failure that the file system had put off, as NFS does with a full disk. */
bool results_file_close(struct results_file *file, struct error *error);

#endif
