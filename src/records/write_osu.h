/* Results in the layout of the OSU micro-benchmarks, for scripts that already parse it. */
#ifndef NETBENCH_RECORDS_WRITE_OSU_H
#define NETBENCH_RECORDS_WRITE_OSU_H

#include "records/record.h"

#include <stdio.h>

/* Starts the line under a title that says what OSU's layout cannot: who measured, the kernel, the
 * rank count, the placement and the parameters. */
#define OSU_SERIES_MARK "# Measured by"

/* Figures are means, as OSU's are: the mean time, or the bytes moved over that. */
void write_osu_series(FILE *out, const struct run_record *run, const struct case_record *cases,
                      size_t count);

#endif
