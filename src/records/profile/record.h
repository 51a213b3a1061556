/* The profile of a program's run, in memory. The profiler fills these, so does the reader, and
 * both print them through the same writers. docs/profiling.md describes the same fields as they
 * stand in a file.
 *
 * As in records/record.h, times are seconds, an unknown real is NAN, and records own nothing that
 * they point to. Counts and bytes are summed over the ranks. A spread is of each rank's own total,
 * over all ranks, those that have nothing included. */
#ifndef NETBENCH_RECORDS_PROFILE_RECORD_H
#define NETBENCH_RECORDS_PROFILE_RECORD_H

#include "records/record.h"

enum category {
    CATEGORY_GATHER,
    CATEGORY_SCATTER,
    CATEGORY_REDUCE,
    CATEGORY_BROADCAST,
    CATEGORY_ALL_TO_ALL,
    CATEGORY_WAIT,
    CATEGORY_POINT_TO_POINT,
    CATEGORY_BARRIER,
    CATEGORY_ONE_SIDED,
    CATEGORY_OTHER,
    CATEGORY_COUNT
};

const char *category_name(enum category category); /* "all-to-all" */

/* The "profile" record. */
struct profile_summary {
    const char *program;
    bool complete;          /* false if the program had not reached MPI_Finalize */
    double seconds;         /* from MPI_Init to MPI_Finalize, on the slowest rank */
    struct spread profiled; /* the part of that during which the profiler was active */
    struct spread mpi;      /* time inside MPI calls, with a rank's threads added up */
    const char *clock;      /* "tsc" or "monotonic" */
    bool late_ranks;        /* waiting was separated from transfer */
    const char *cost;       /* of regions: "time" in seconds, or "energy" in joules */
    const char *energy_source;
    double energy; /* of all hosts while the profiler was active */
};

/* A "call" record, or a "category" record, whose `category` is NULL. */
struct call_record {
    const char *name, *category;
    uint64_t calls, bytes;
    struct spread time;
    struct spread late; /* the part of `time` spent waiting for a late rank; may be unknown */
};

/* A "histogram" record: one call's operations of one range of sizes on communicators of one size.
 * A size is what the benchmark calls the size of the same operation. */
struct histogram_record {
    const char *call, *category;
    uint64_t ranks;    /* in the communicator or window */
    uint64_t from, to; /* sizes, both included */
    uint64_t count, bytes;
    double mean_size;
    double seconds; /* summed over the ranks */
};

/* A "site" record: one place in the program that makes one call. */
struct site_record {
    const char *call;
    const char *function, *file; /* NULL if unknown */
    uint64_t line;               /* 0 if unknown */
    const char *object;          /* the executable or library */
    uint64_t offset;             /* in it, as addr2line takes it */
    uint64_t calls, bytes;
    double seconds; /* summed over the ranks */
};

/* A "rank" record. Its share of time in MPI is mpi_seconds / seconds. */
struct rank_record {
    int64_t rank;
    const char *host;
    double seconds; /* while the profiler was active */
    double mpi_seconds;
};

/* A "traffic" record: a cell of the who-sends-to-whom matrix that is not empty. */
struct traffic_record {
    int64_t from, to; /* in MPI_COMM_WORLD */
    uint64_t messages, bytes;
};

struct region_cost {
    double sum, avg, max;
    int64_t max_rank;
};

/* A "region" record. */
struct region_record {
    const char *name;
    uint64_t ranks; /* that entered it */
    uint64_t max_calls, calls;
    double depth; /* the mean over its calls; 1 is the outermost */
    struct region_cost inclusive, exclusive;
};

/* The arrays may be in any order. */
struct profile {
    struct profile_summary summary;
    const struct call_record *categories, *calls;
    size_t category_count, call_count;
    const struct histogram_record *histogram;
    size_t histogram_count;
    const struct site_record *sites;
    size_t site_count;
    const struct rank_record *ranks;
    size_t rank_count;
    const struct region_record *regions;
    size_t region_count;
    const struct counter_record *counters;
    size_t counter_count;
    const struct traffic_record *traffic;
    size_t traffic_count;
};

bool costs_energy(const struct profile *profile); /* in its regions, and not time */

#endif
