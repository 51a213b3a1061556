/* The gnuplot scripts and the report's style sheet and script, as they were when the program was
 * built. */
#ifndef NETBENCH_ANALYZE_DRAW_EMBEDDED_H
#define NETBENCH_ANALYZE_DRAW_EMBEDDED_H

#include "base/base.h"

struct embedded_file {
    const char *name; /* without its directory */
    const unsigned char *text;
};

extern const struct embedded_file embedded_files[];
extern const size_t embedded_file_count;

#endif
