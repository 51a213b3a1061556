/* Turns return addresses into places in the program. */
#ifndef NETBENCH_PROFILE_REPORT_SITES_H
#define NETBENCH_PROFILE_REPORT_SITES_H

#include "records/profile/record.h"

/* The path of the executable or library that holds the call before that return address, and the
 * call's offset in it, which is the same in every process. "" if it is no longer loaded. One thread
 * at a time. */
const char *site_object(const void *return_address, uint64_t *offset);

/* Fills in the function, file and line of each site, as far as addr2line is there and can tell, and
 * adds up the sites of one call on one line. Returns the texts, to be released with free(). */
char *sites_name(struct site_record *sites, size_t *count);

#endif
