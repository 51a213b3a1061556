/* Cases as CSV. Units are those of the records. */
#ifndef NETBENCH_RECORDS_WRITE_CSV_H
#define NETBENCH_RECORDS_WRITE_CSV_H

#include "base/csv.h"
#include "records/record.h"

/* How the header begins, by which a reader knows the file. */
#define CSV_SIGNATURE "kernel,bytes,ranks,placement,"

void write_csv_header(FILE *out);
void write_case_csv(FILE *out, const char *label, const struct case_record *record);

#endif
