/* A team's NCCL communicator and stream. An error on one rank would leave the others waiting for
 * ever, so it tells them over MPI. From then to the end of the visit, no rank queues anything. */
#ifndef NETBENCH_BENCH_NCCL_TEAM_H
#define NETBENCH_BENCH_NCCL_TEAM_H

#include "bench/kernel.h"
#include "device/nccl_library.h"

extern struct nccl_visit {
    struct ncclComm *comm; /* NULL after an error */
    void *stream;
} nccl_visit;

/* A kernel's `begin`, `open` and `close`. The communicator lasts as long as the team's own. */
int nccl_begin(struct work *w);
void nccl_open(struct work *w);
void nccl_close(struct work *w);

/* Gives the communicator up. */
void nccl_fail(struct work *w, unsigned code);

/* Returns once all that is queued has been done, or given up. */
void nccl_wait(struct work *w);

#endif
