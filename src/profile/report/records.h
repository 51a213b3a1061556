/* Merged counts as the records that are written and printed. */
#ifndef NETBENCH_PROFILE_REPORT_RECORDS_H
#define NETBENCH_PROFILE_REPORT_RECORDS_H

#include "profile/report/merge.h"
#include "profile/report/sites.h"

/* `profile` points into the arrays here and into the merged counts. It has no traffic. */
struct records {
    struct profile profile;
    struct histogram_record *histogram;
    struct sites sites; /* not yet in `profile` */
    struct rank_record *ranks;
    struct region_record *regions;
    const char **hosts; /* each once, sorted */
    size_t host_count;
};

/* `patience` is for sites_make. A kind of record for which there is no memory is left out. */
struct records records_make(const struct merged *merged, double patience);
void records_free(struct records *records);

#endif
