/* The scans and the congestion records among the results, and what each command makes of them. */
#ifndef NETBENCH_ANALYZE_SCAN_SCANS_H
#define NETBENCH_ANALYZE_SCAN_SCANS_H

#include "analyze/draw/gnuplot.h"
#include "records/congestion/record.h"
#include "records/scan/record.h"

/* What one run holds of either. */
struct network_records {
    struct scan_results scan; /* with no ends unless the run is a scan */
    struct congestion_record *congestion;
    size_t congestion_count;
};

/* read.c: gives each such run its `network`. results_load calls this. */
bool scans_read(struct results *results, struct error *error);
void scans_free(struct results *results);

/* NULL if there is none. A system's is its last. */
const struct scan_results *scan_of_run(const struct run *run);
const struct scan_results *scan_of_system(const struct results *results,
                                          const struct system *system);

/* Words to end a message with if the system holds congestion results, or "". NULL is any system. */
const char *congestion_hint(const struct results *results, const struct system *system);

/* show.c: the run's scan and congestion, as they were printed when it ran. */
void write_network(FILE *out, enum format format, const struct run *run, bool first);

/* The same for every run, with the heat maps of its scan, as sections of a page. */
bool write_network_sections(FILE *out, struct results *results, struct error *error);

/* Adds the heat maps of latency, of bandwidth or of both for every scan to an array that has grown
 * with APPEND. */
void add_scan_charts(struct results *results, bool latency, bool bandwidth, struct chart **charts,
                     size_t *count);

#endif
