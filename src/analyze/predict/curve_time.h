/* What one operation costs on a system, read off its measured curves. */
#ifndef NETBENCH_ANALYZE_PREDICT_CURVE_TIME_H
#define NETBENCH_ANALYZE_PREDICT_CURVE_TIME_H

#include "analyze/model/results.h"

/* How a time goes beyond what was measured. */
enum guess {
    GUESS_SIZE = 1,          /* outside the curve's sizes */
    GUESS_RANKS = 2,         /* from other rank counts */
    GUESS_UNKNOWN_RANKS = 4, /* from a log that does not give its rank count */
    GUESS_LATENCY = 8,       /* a lone message, from a curve of messages in a stream */
    GUESS_STREAM = 16        /* messages in a stream, from a curve of lone ones */
};

struct curve_time {
    double seconds; /* NAN if the system has no such curve */
    double startup; /* the part of that which the curve's smallest size takes too */
    unsigned guesses;
    const struct case_record *curve; /* its first case */
};

/* A system's curves across its network, where it has any, or else those within a host alone. */
struct curves {
    const struct system *system;
    bool within_host;
};

/* `kernels` is a list with spaces, the best first: the first that needs no guess is taken, or else
 * the first that needs the least. `ranks` is 0 where the rank count makes no difference. */
struct curve_time curve_time_for(struct curves curves, const char *kernels, uint64_t ranks,
                                 double size);

#endif
