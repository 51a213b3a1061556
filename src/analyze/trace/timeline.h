/* A traced run as a timeline: Chrome trace-event JSON, or a picture. */
#ifndef NETBENCH_ANALYZE_TRACE_TIMELINE_H
#define NETBENCH_ANALYZE_TRACE_TIMELINE_H

#include "analyze/draw/gnuplot.h"
#include "analyze/trace/merge.h"

enum { RANGE_LIMIT = 256 };

/* With no ranges, every number is in it. */
struct number_set {
    size_t count;
    struct {
        uint64_t first, last;
    } ranges[RANGE_LIMIT];
};

/* What is shown. */
struct timeline_view {
    int64_t from, to; /* nanoseconds */
    struct number_set ranks, jobs;
};

#define WHOLE_TIMELINE ((struct timeline_view){.to = INT64_MAX})

bool view_shows(const struct timeline_view *view, const struct trace_log *log);

/* "rank 3", or in a run of several jobs "job 2 worker, rank 3". */
const char *timeline_title_of(const struct trace_run *run, const struct trace_log *log);

/* Write errors are left on the stream. */
bool timeline_write_json(FILE *out, const struct trace_run *run, const struct timeline_view *view,
                         struct trace_totals *totals, struct error *error);

/* The caller frees `*bytes`. */
bool timeline_draw(const struct trace_run *run, const struct timeline_view *view,
                   enum device device, char **bytes, size_t *length, struct trace_totals *totals,
                   struct error *error);

#endif
