/* The hosts at fault, in a file for a scheduler's exclude option. The file exists only after a scan
 * that ended, so an empty one means that nothing was found. Rank 0 alone calls these. */
#ifndef NETBENCH_RUN_SCAN_EXCLUDE_FILE_H
#define NETBENCH_RUN_SCAN_EXCLUDE_FILE_H

#include "records/scan/record.h"

/* Checks that `path` may and can be written, and removes an earlier scan's list from there. */
bool exclude_file_clear(const char *path, const char *results_path, struct error *error);

bool exclude_file_write(const char *path, const struct scan_results *results, struct error *error);

#endif
