/* Asks addr2line which functions and lines some addresses belong to. */
#ifndef NETBENCH_PROFILE_REPORT_LINES_H
#define NETBENCH_PROFILE_REPORT_LINES_H

#include "records/profile/record.h"

/* Give the first frame its object and offset. More follow it where its function was inlined. */
struct line_query {
    struct frame *frames;
    size_t count;
};

/* Fills in up to `room` frames of each query, as far as addr2line is there and can tell within that
 * time. Returns their texts, to be released with free(). */
char *lines_look_up(struct line_query *queries, size_t count, size_t room, double patience);

#endif
