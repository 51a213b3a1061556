/* Merged counts as the records that are written and printed. */
#ifndef NETBENCH_PROFILE_REPORT_RECORDS_H
#define NETBENCH_PROFILE_REPORT_RECORDS_H

#include "profile/report/merge.h"

/* `profile` points into the arrays here and into the merged counts. It has no traffic. */
struct records {
    struct profile profile;
    struct histogram_record *histogram;
    struct site_record *sites;
    struct rank_record *ranks;
    struct region_record *regions;
    const char **hosts; /* each once, sorted */
    size_t host_count;
    char *site_texts;
};

/* Naming the sites starts another program, and is left out unless asked for. A kind of record for
 * which there is no memory is left out. */
struct records records_make(const struct merged *merged, bool names_sites);
void records_free(struct records *records);

#endif
