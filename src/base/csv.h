/* The one CSV writer, for spreadsheets and for the gnuplot scripts. */
#ifndef NETBENCH_BASE_CSV_H
#define NETBENCH_BASE_CSV_H

#include "base/text.h"

/* The text if there is one, or else the number. NAN leaves the field empty. Text that a spreadsheet
 * would take for a formula gets a leading apostrophe. */
struct csv_field {
    const char *name;
    double number;
    const char *text;
    bool for_gnuplot;
};

enum csv_lines { CSV_HEADER = 1, CSV_ROW = 2 };

/* `lines` is either, or both. */
void csv_write(FILE *out, unsigned lines, const struct csv_field *fields, size_t count);

/* A field that gnuplot reads back as exactly `text`. It cannot read CSV's doubled quotes, but it
 * does read octal escapes. */
void write_csv_for_gnuplot(FILE *out, const char *text);

/* Records' unknown counts and ranks, as numbers. */
double known_count(uint64_t count);
double known_rank(int64_t rank);

#endif
