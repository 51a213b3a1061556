/* How two systems' curves of one series lie to each other. */
#ifndef NETBENCH_ANALYZE_CASES_SHAPE_H
#define NETBENCH_ANALYZE_CASES_SHAPE_H

#include "analyze/cases/cases.h"

/* The empty message counts only where it is the one size: libraries take short cuts for it. */
struct shape {
    const struct compared *small, *large; /* the size nearest 8 B, and the largest */
    const struct compared *widest;        /* of those borne out, but no stall; or NULL */
    const struct compared *narrowest;
    bool has_stall;
    size_t crossings;
    const struct compared *before, *after; /* the sizes around the crossing that matters most */
    double crossing_weight;                /* the lesser of the two sides' best leads around it */
};

struct shape shape_of(const struct series_pair *pair);

bool is_clear(const struct compared *one); /* faster or slower */
bool is_borne_out(const struct series_pair *pair, const struct compared *one); /* or nearly so */
double gap_of(const struct compared *one); /* how many times as fast the faster side is */

/* By kernel, as they come, and then from the smallest scale up, with parts of jobs last. The caller
 * frees them. */
size_t sorted_pairs(const struct comparison *comparison, struct series_pair **pairs);

/* Of such a list: it is part of a larger job, while its kernel was also compared on a whole one. */
bool is_aside(const struct series_pair *pairs, size_t index);

#endif
