/* What a busy network costs one kernel, and its writers. Write errors are left on the stream. */
#ifndef NETBENCH_RECORDS_CONGESTION_RECORD_H
#define NETBENCH_RECORDS_CONGESTION_RECORD_H

#include "records/writers.h"

/* Of the slowest measuring rank's time. Unknown is NAN. */
struct congestion_times {
    double median, p99;
    uint64_t samples;
};

struct congestion_record {
    const char *metric; /* "latency", "bandwidth" or "allreduce" */
    const char *load;   /* "alltoall" or "incast" */
    uint64_t bytes;
    uint64_t measuring_hosts, loading_hosts;
    double load_rate; /* that the loading hosts reached together */
    struct congestion_times quiet, loaded;
    const char *reason; /* why there are no figures, or NULL */
    bool failed;        /* and not merely skipped */
};

/* By one operation of a metric that is shown as a rate; 0 for the others. */
uint64_t congestion_moved_bytes(const struct congestion_record *record);

/* Records of one load follow each other. `first` is false if others are already on the stream. */
void write_congestion(FILE *out, struct output_style style, const struct congestion_record *records,
                      size_t count, bool first);

#endif
