/* The file that a run is saved in. Nothing is ever overwritten, and runs are never interleaved.
 *
 * A job holds a lock on its file while it runs. A second job given the same file writes beside it,
 * to FILE.waiting-XXXXXX, and whichever job ends last moves that run into FILE. If the file is
 * deleted or changed under a job, the whole run goes to a new one.
 *
 * A draft is text at the file's end that stands only until the next append. It is what a job leaves
 * if it dies before that. */
#ifndef NETBENCH_SYSTEM_RESULTS_FILE_H
#define NETBENCH_SYSTEM_RESULTS_FILE_H

#include "base/base.h"

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

struct results_file {
    int descriptor, in_place; /* the first appends; the second is open only if is_regular */
    char path[PATH_MAX];      /* where the run ends up */
    char waiting[PATH_MAX];   /* where it is written meanwhile; empty unless `path` is busy */
    char lost[PATH_MAX];      /* where it was before its last move; the caller may clear this */
    bool is_regular, is_appended_to;
    off_t draft_start, last_line_start, end;
    FILE *copy; /* of all that was appended; NULL if there was no room for it */
};

/* Opens `path` for one more run. It must be new, empty, a results file or a character device. */
bool results_file_open(struct results_file *file, const char *path, struct error *error);

/* Creates DIRECTORY/DATE-TIME-LABEL.jsonl under a name that no other job has, and the directory if
 * need be. Only the label's letters, digits, dots, hyphens and underscores enter the name. */
bool results_file_create(struct results_file *file, const char *directory, const char *label,
                         struct error *error);

/* Appends whole lines in one write, so that a job killed at any moment leaves them readable. They
 * take the draft's place. */
bool results_file_append(struct results_file *file, const char *text, size_t length,
                         struct error *error);

/* A draft may end in a last line, which any later change replaces. */
enum draft_change { DRAFT_ADD, DRAFT_REPLACE, DRAFT_LAST_LINE };

/* `text` is whole lines. This mostly costs one cached write, and a draft that cannot be written is
 * left out. */
void results_file_draft(struct results_file *file, enum draft_change change, const char *text);

/* Puts `line` in the last line's place. For a signal handler that then ends the process. */
void results_file_last_words(const struct results_file *file, const char *line);

/* Also reports a failure that the file system had put off, as NFS does with a full disk. */
bool results_file_close(struct results_file *file, struct error *error);

#endif
