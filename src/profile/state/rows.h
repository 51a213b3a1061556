/* What ranks have different sets of, in one form that merges by key. Needs no MPI. */
#ifndef NETBENCH_PROFILE_STATE_ROWS_H
#define NETBENCH_PROFILE_STATE_ROWS_H

#include "base/base.h"

enum row_kind { ROW_BIN, ROW_SITE, ROW_REGION, ROW_RANK, ROW_GAPS, ROW_PEER };

struct row_cost {
    double sum, max; /* over ranks */
    int64_t max_rank;
};

struct row {
    /* Rows that agree in these merge. */
    enum row_kind kind;
    uint64_t key;
    const char *name; /* never NULL */

    uint64_t ranks, count, max_count, bytes;
    double extra; /* a sum whose meaning depends on the kind */
    struct row_cost costs[2];
};

/* All zeros is the empty list. It owns its rows' names. */
struct rows {
    struct row *items;
    size_t count;
    bool lost_some; /* for want of memory */
};

/* Copies the row and its name. */
void rows_add(struct rows *rows, struct row row);

/* Sorts one rank's rows, adds up those that its threads have in common, and makes it the holder of
 * each maximum. Only counts and sums need have been filled in. */
void rows_settle(struct rows *rows, int rank);

/* Settled rows as a block of bytes for rows_merge, to be released with free(). NULL, with a size of
 * 0, if there are none or there is no memory. */
char *rows_pack(struct rows *rows, size_t *size);

/* Merges other ranks' rows into settled ones. */
void rows_merge(struct rows *rows, const char *packed, size_t size);

void rows_free(struct rows *rows);

#endif
