/* The parts of the report that have files of their own. */
#ifndef NETBENCH_ANALYZE_COMMANDS_REPORT_H
#define NETBENCH_ANALYZE_COMMANDS_REPORT_H

#include "analyze/commands/command.h"

/* report_notes.c. The first writes nothing if there are none. */
void write_page_warnings(FILE *out, const struct results *results);
void write_page_setups(FILE *out, struct results *results);

#endif
