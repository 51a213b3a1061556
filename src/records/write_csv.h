/* Results as CSV, for spreadsheets and for the gnuplot scripts. Units are those of the records. */
#ifndef NETBENCH_RECORDS_WRITE_CSV_H
#define NETBENCH_RECORDS_WRITE_CSV_H

#include "records/record.h"

#include <stdio.h>

/* How the header begins, by which a reader knows the file. */
#define CSV_SIGNATURE "kernel,bytes,ranks,placement,"

void write_csv_header(FILE *out);
void write_case_csv(FILE *out, const char *label, const struct case_record *record);

/* One field, with no comma around it. Text that a spreadsheet would take for a formula gets a
 * leading apostrophe. NULL and NAN leave the field empty. */
void write_csv_text(FILE *out, const char *text);
void write_csv_real(FILE *out, double value);

/* A field that gnuplot reads back as exactly `text`. It cannot read CSV's doubled quotes, but it
 * does read octal escapes. */
void write_csv_for_gnuplot(FILE *out, const char *text);

#endif
