/* A comparison in words and tables, for terminals, Markdown and HTML. */
#ifndef NETBENCH_ANALYZE_CASES_COMPARE_TEXT_H
#define NETBENCH_ANALYZE_CASES_COMPARE_TEXT_H

#include "analyze/cases/compare.h"
#include "base/table.h"

void write_comparison_tables(FILE *out, enum markup markup, const struct comparison *comparison);

/* A sentence a kernel, fit to paste into a mail, then how the verdicts were reached. */
void write_comparison_summary(FILE *out, enum markup markup, const struct comparison *comparison);

#endif
