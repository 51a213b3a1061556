/* From the merged rows of call sites to their records, with functions and lines. */
#ifndef NETBENCH_PROFILE_REPORT_SITES_H
#define NETBENCH_PROFILE_REPORT_SITES_H

#include "comm/library.h"
#include "profile/state/rows.h"
#include "records/profile/record.h"

/* The costliest are kept. This is also the most that the report can be asked to show. */
enum { SITES_KEPT = 1000 };

/* A compiler that inlines or unrolls makes several calls of one line, which share a record. */
struct site_alias {
    uint64_t identity, record;
};

/* All zeros is the empty one. */
struct sites {
    struct site_record *records;
    struct site_alias *aliases; /* by identity */
    size_t count, alias_count;
    struct frame *frames;
    char *objects, *texts;
};

/* Naming the sites starts another program, which gets `patience` seconds, or is left out for 0. */
struct sites sites_make(const struct row *rows, size_t count, double patience);

/* NULL if it was not kept. */
const struct site_record *sites_find(const struct sites *sites, uint64_t identity);

/* Collective. Gives the first rank's records their spreads; the other ranks' `sites` are empty. */
void sites_spread(struct sites *sites, MPI_Comm comm);

/* Tells this rank's trace log what they are called. */
void sites_trace(const struct sites *sites);

/* Leaves the records costliest first, without the uncounted ones, and forgets the aliases. */
void sites_sort(struct sites *sites);

void sites_free(struct sites *sites);

#endif
