/* The links of a scan, found by either end. An end is a host, or a rank in a scan of ranks, and is
 * numbered from 0. Memory follows the links measured, not the square of the ends. */
#ifndef NETBENCH_RECORDS_SCAN_LINKS_H
#define NETBENCH_RECORDS_SCAN_LINKS_H

#include "base/base.h"

/* As seen from one end. Only a finding has METRIC_BANDWIDTH, which is both directions. */
enum link_metric { METRIC_LATENCY, METRIC_SEND, METRIC_RECEIVE, METRIC_BANDWIDTH };
enum { LINK_METRICS = METRIC_BANDWIDTH };

/* The same figure, as the other end sees it. */
static inline enum link_metric mirrored(enum link_metric metric)
{
    return metric == METRIC_SEND ? METRIC_RECEIVE : metric == METRIC_RECEIVE ? METRIC_SEND : metric;
}

/* A figure that was not measured is NAN. */
struct link {
    int a, b;
    double latency, rate_ab, rate_ba;
};

struct link_entry {
    int partner;
    uint32_t link; /* its place in the table */
};

struct link_row {
    uint32_t count;
    struct link_entry *entries;
};

/* All zeros is the empty one. */
struct link_table {
    int ends;
    struct link_row *rows; /* by end */
    size_t count;
    struct link *links;
};

/* These three return false, or NULL, when memory runs out. Adding a link moves the others. */
bool links_widen(struct link_table *table, int ends);
struct link *links_find_or_add(struct link_table *table, int a, int b);
/* Keeps the worse of each figure, and leaves `other` empty. */
bool links_absorb(struct link_table *into, struct link_table *other);

struct link *links_find(const struct link_table *table, int a, int b);
void links_free(struct link_table *table);

double link_figure(const struct link *link, int end, enum link_metric metric);

/* Keeps the better of `value` and the figure that the link has. */
void link_improve(struct link *link, int end, enum link_metric metric, double value);

/* Whether `value` is a lower latency or a higher rate than `other`. Anything known beats NAN. */
bool is_better(enum link_metric metric, double value, double other);

/* Whether `value` is worse than `normal` by more than the share `threshold` of it. */
bool is_slow(enum link_metric metric, double value, double normal, double threshold);

#endif
