/* Text that the writers share: users' words made safe for where they go, and names of series. */
#ifndef NETBENCH_RECORDS_WRITE_TEXT_H
#define NETBENCH_RECORDS_WRITE_TEXT_H

#include "records/record.h"

#include <stdio.h>

/* Writes `text` with '?' for each byte that is not printable. Each ASCII character in `special`
 * goes through `escape`, a printf format that is given the character. NULL writes nothing. */
void write_escaped(FILE *out, const char *text, const char *special, const char *escape);
void write_printable(FILE *out, const char *text);

struct long_text {
    char text[512];
};

/* "datatype=int op=max", or "". */
struct long_text describe_parameters(const struct case_record *record);

/* "4 ranks, inter-node, op=max": what tells a series from others of its kernel. May be "". */
struct long_text describe_series(const struct case_record *record);

/* Adds to the text, after `separator` unless it is empty. What does not fit is cut. */
void long_text_add(struct long_text *text, const char *separator, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The figures that stand for a case: its median, or its mean where another tool gave only that. */
double headline_time(const struct case_record *record);
double headline_rate(const struct case_record *record);

/* Never NULL: a case that has none gives one whose figures are all unknown. */
const struct tail_record *tail_of(const struct case_record *record);
const struct overlap_record *overlap_of(const struct case_record *record);

#endif
