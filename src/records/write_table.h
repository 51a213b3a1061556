/* Results as tables for people. These are the parts behind records/writers.h. */
#ifndef NETBENCH_RECORDS_WRITE_TABLE_H
#define NETBENCH_RECORDS_WRITE_TABLE_H

#include "records/writers.h"

void write_table_head(FILE *out, const struct run_record *run, bool first);

/* Columns that no case has are left out. Unless `wide`, those that would pass 100 characters go
 * into a further block underneath. */
void write_table_series(FILE *out, enum markup markup, const struct case_record *cases,
                        size_t count, bool wide);

void write_table_foot(FILE *out, const struct summary *summary, double seconds, const char *path);

#endif
