#include "run/congestion/load.h"

#include "device/runtime.h"
#include "run/job/watchdog.h"

#include <stdlib.h>
#include <string.h>

enum { TAG_RUNNING = 32, TAG_STOP, TAG_RATE };

/* A burst is large enough to hide the allreduce that decides whether to stop. */
enum { BLOCK_BYTES = 512 * 1024, PEERS_PER_BURST = 4, INCAST_RANKS = 16 };

struct burst {
    const struct team *team;
    const int *host_of;
    char *buffer;                           /* one block to send, and one for each receive */
    MPI_Request requests[2 * INCAST_RANKS]; /* the first receives TAG_STOP */
    int posted;
    double bytes_sent; /* to other hosts */
};

const char *load_name(enum load load)
{
    return load == LOAD_ALLTOALL ? "alltoall" : "incast";
}

static void post_send(struct burst *burst, int peer)
{
    const struct team *team = burst->team;
    MPI_Isend(burst->buffer, BLOCK_BYTES, MPI_BYTE, peer, 0, team->comm,
              &burst->requests[burst->posted++]);
    if (burst->host_of[team->members[peer]] != burst->host_of[team->members[team->rank]])
        burst->bytes_sent += BLOCK_BYTES;
}

static void post_receive(struct burst *burst, int peer, int slot)
{
    MPI_Irecv(burst->buffer + (size_t)(1 + slot) * BLOCK_BYTES, BLOCK_BYTES, MPI_BYTE, peer, 0,
              burst->team->comm, &burst->requests[burst->posted++]);
}

/* A few peers at a time, near and far, so that memory does not grow with the job. */
static void post_alltoall(struct burst *burst, uint64_t number)
{
    const int64_t ranks = burst->team->size, rank = burst->team->rank;
    const int64_t stride = (ranks - 1 + PEERS_PER_BURST - 1) / PEERS_PER_BURST;
    for (int slot = 0; slot < PEERS_PER_BURST; slot++) {
        const int64_t shift = 1 + ((int64_t)number + slot * stride) % (ranks - 1);
        post_receive(burst, (int)((rank + ranks - shift) % ranks), slot);
        post_send(burst, (int)((rank + shift) % ranks));
    }
}

/* The first ranks each take in from up to 15 others. Those are consecutive, and so on different
 * hosts: a stride can be a multiple of the host count, and then nothing leaves a host. */
static void post_incast(struct burst *burst)
{
    const int ranks = burst->team->size, rank = burst->team->rank;
    const int roots = (ranks + INCAST_RANKS - 1) / INCAST_RANKS, senders = (ranks - 1) / roots;
    if (rank >= roots) {
        post_send(burst, (rank - roots) / senders);
        return;
    }
    const int first = roots + rank * senders;
    for (int slot = 0; slot < senders && first + slot < ranks; slot++)
        post_receive(burst, first + slot, slot);
}

/* Returns whether TAG_STOP came meanwhile. Under SimGrid, polling for it would put ever longer
 * pauses in the load. */
static bool wait_for_burst(struct burst *burst)
{
    bool stop = false;
    for (int left = burst->posted - 1, index = 0; left > 0; left -= index > 0) {
        MPI_Waitany(burst->posted, burst->requests, &index, MPI_STATUS_IGNORE);
        stop = stop || index == 0;
    }
    return stop;
}

static enum memory_kind load_memory(const struct job *job)
{
    struct variant variant = {0};
    gpu_options_apply(&job->options->gpu, &variant);
    return side_memory(&variant, true);
}

static char *make_buffer(enum memory_kind kind, uint64_t bytes)
{
    char *buffer = NULL, *ones = memset(allocate(1, BLOCK_BYTES), 1, BLOCK_BYTES);
    require_memory(!runtime_for(kind)->allocate(kind, &buffer, bytes) &&
                   !runtime_for(kind)->copy(buffer, ones, BLOCK_BYTES));
    free(ones);
    return buffer;
}

void load_run(const struct job *job, const struct team *team, enum load load, int controller)
{
    const size_t blocks = load == LOAD_ALLTOALL ? 1 + PEERS_PER_BURST : INCAST_RANKS;
    const enum memory_kind kind = load_memory(job);
    struct burst burst = {team, job->hosts.map.host_of, make_buffer(kind, blocks * BLOCK_BYTES)};
    const bool is_first = team->rank == 0;
    watchdog_watch(job->options->timeout, EXIT_NO, "sending %s traffic", load_name(load));
    burst.requests[0] = MPI_REQUEST_NULL;
    if (is_first)
        MPI_Irecv(NULL, 0, MPI_BYTE, controller, TAG_STOP, job->comm, &burst.requests[0]);
    const double start = MPI_Wtime();
    int stopped = 0, stop_requested = 0;
    for (uint64_t number = 0; !stopped; number++) {
        const double before = MPI_Wtime();
        burst.posted = 1;
        if (load == LOAD_ALLTOALL)
            post_alltoall(&burst, number);
        else
            post_incast(&burst);
        if (is_first && number == 1)
            MPI_Send(NULL, 0, MPI_BYTE, controller, TAG_RUNNING, job->comm);
        MPI_Allreduce(&stop_requested, &stopped, 1, MPI_INT, MPI_MAX, team->comm);
        stop_requested = wait_for_burst(&burst);
        watchdog_feed(MPI_Wtime() - before);
    }
    double rate = burst.bytes_sent / (MPI_Wtime() - start);
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_SUM, team->comm);
    if (is_first)
        MPI_Send(&rate, 1, MPI_DOUBLE, controller, TAG_RATE, job->comm);
    runtime_for(kind)->release(kind, burst.buffer, blocks * BLOCK_BYTES);
}

void load_await(const struct job *job, const struct team *team)
{
    MPI_Recv(NULL, 0, MPI_BYTE, team->members[0], TAG_RUNNING, job->comm, MPI_STATUS_IGNORE);
}

double load_stop(const struct job *job, const struct team *team)
{
    double rate = 0;
    MPI_Send(NULL, 0, MPI_BYTE, team->members[0], TAG_STOP, job->comm);
    MPI_Recv(&rate, 1, MPI_DOUBLE, team->members[0], TAG_RATE, job->comm, MPI_STATUS_IGNORE);
    return rate;
}
