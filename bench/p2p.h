/* Point-to-point steps and loops that several families build on. */
#ifndef NETBENCH_BENCH_P2P_H
#define NETBENCH_BENCH_P2P_H

#include "bench/kernel.h"

static inline void send_to(const struct work *w, int rank)
{
    SIZED(w, MPI_Send, w->send, n->count, w->type, rank, w->tag, w->comm);
}

static inline void receive_from(const struct work *w, int rank)
{
    SIZED(w, MPI_Recv, w->receive, n->count, w->type, rank, w->tag, w->comm, MPI_STATUS_IGNORE);
}

/* Sends to the peer while it receives from `source`. */
static inline void cross(const struct work *w, int source)
{
    SIZED(w, MPI_Isend, w->send, n->count, w->type, w->shape.peer, w->tag, w->comm, w->requests);
    receive_from(w, source);
    MPI_Wait(w->requests, MPI_STATUS_IGNORE);
}

/* An empty message from the follower to the leader, which ends a window. */
static inline void acknowledge(const struct work *w)
{
    if (w->shape.leads)
        MPI_Recv(NULL, 0, MPI_BYTE, w->shape.peer, w->tag, w->comm, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, w->shape.peer, w->tag, w->comm);
}

double time_pingpong(struct work *w, uint64_t iterations);
double time_bandwidth(struct work *w, uint64_t iterations);
double time_bibandwidth(struct work *w, uint64_t iterations);
double time_exchange(struct work *w, uint64_t iterations);

#endif
