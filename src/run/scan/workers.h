/* How a scan's ranks work together. Rank 0 takes every decision, and sends an order to each rank
 * that is to measure. The others sleep and hold no results.
 *
 * Orders go straight to their ranks and not down a tree. So a host that hangs stalls only its own
 * pair, which the watchdog then names. */
#ifndef NETBENCH_RUN_SCAN_WORKERS_H
#define NETBENCH_RUN_SCAN_WORKERS_H

#include "diagnosis/diagnosis.h"
#include "run/job/job.h"

enum task { TASK_LATENCY, TASK_RATE, TASK_LOAD };

/* How each figure is measured. */
struct recipe {
    uint64_t bytes, window; /* of a rate */
    uint64_t samples;       /* 0 adapts */
    double seconds;         /* a figure's share of the budget; INFINITY for no budget */
};

struct outcome {
    double value; /* NAN unless the status is CASE_OK */
    enum case_status status;
    char reason[500];
};

struct crew {
    const struct job *job;
    int ends;
    int width;          /* ranks an end */
    const int *members; /* those of each end in turn */
    struct recipe recipe;
    double last_word;           /* when this rank last told another that it lives */
    MPI_Request last_heartbeat; /* that message, until it has left; start from MPI_REQUEST_NULL */
};

/* On every rank but 0: carries out orders until it is dismissed, and returns the exit status that
 * it was given. */
int crew_serve(struct crew *crew);

/* On rank 0: measures all flows at once. TASK_LOAD gives one outcome, for their sum. */
void crew_measure(struct crew *crew, enum task task, const struct flow *flows, size_t count,
                  struct outcome *outcomes);

void crew_dismiss(struct crew *crew, int status);

#endif
