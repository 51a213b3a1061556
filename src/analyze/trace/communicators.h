/* The communicators that each process of a run has, at the point that a merge has reached. */
#ifndef NETBENCH_ANALYZE_TRACE_COMMUNICATORS_H
#define NETBENCH_ANALYZE_TRACE_COMMUNICATORS_H

#include "analyze/trace/merge.h"

enum { FREED_COMMUNICATORS_HELD = 4096 };

/* Set `sink`, and zero the rest. */
struct communicators {
    const struct trace_sink *sink;
    void *tree;
    /* A request may complete after its communicator is freed. */
    struct trace_communicator *freed[FREED_COMMUNICATORS_HELD];
    size_t freed_count;
};

/* NULL if it is not known. */
struct trace_communicator *communicators_find(struct communicators *all,
                                              const struct trace_lane *lane, uint64_t serial);

/* Takes a TRACE_CREATE, TRACE_RENAME or TRACE_FREE. */
void communicators_apply(struct communicators *all, const struct trace_lane *lane,
                         const struct trace_record *record, int64_t time);

/* Gives the sink the creation of those that were never freed. */
void communicators_close(struct communicators *all);

#endif
