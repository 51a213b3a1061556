/* Parsing takes most of the time of reading a long history, which needs few of a case's fields. */
#ifndef NETBENCH_ANALYZE_READ_THIN_H
#define NETBENCH_ANALYZE_READ_THIN_H

#include "base/base.h"

/* A case record without its rates, spreads and counts of samples, in `room`. Any other text, and
 * one that does not fit, is returned as it is. */
const char *thin_case(const char *text, char *room, size_t size);

#endif
