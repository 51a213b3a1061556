/* A point-to-point kernel in several threads at once. Each thread talks to its counterpart on the
 * other rank, with a tag and buffers of its own, and the rank's time runs from the first start to
 * the last end. */
#include "bench/p2p.h"
#include "bench/patterns.h"
#include "bench/registry.h"
#include "device/runtime.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

struct strand {
    pthread_t thread;
    pthread_barrier_t *gate;
    struct work work;
    double (*time)(struct work *, uint64_t);
    uint64_t iterations;
    double start, end;
};

/* Untimed iterations on both sides of the gate: threads start at different moments on each rank,
 * and the clock must start with all of them under way. */
static void *run_strand(void *argument)
{
    struct strand *strand = argument;
    gpu_enter_thread();
    strand->time(&strand->work, 1);
    pthread_barrier_wait(strand->gate);
    strand->time(&strand->work, 1);
    const double seconds = strand->time(&strand->work, strand->iterations);
    strand->end = MPI_Wtime();
    strand->start = strand->end - seconds;
    return NULL;
}

static double time_in_threads(struct work *w, uint64_t iterations,
                              double (*time)(struct work *, uint64_t))
{
    const size_t count = w->shape.threads > 1 ? (size_t)w->shape.threads : 1;
    struct strand *strands = calloc(count, sizeof *strands);
    pthread_barrier_t gate;
    if (!strands || pthread_barrier_init(&gate, NULL, (unsigned)count) != 0) {
        free(strands);
        MPI_Comm_call_errhandler(w->comm, MPI_ERR_NO_MEM);
        return NAN;
    }
    for (size_t i = 0; i < count; i++) {
        struct strand *strand = &strands[i];
        *strand =
            (struct strand){.gate = &gate, .work = *w, .time = time, .iterations = iterations};
        const size_t offset = i * (w->shape.lanes / count) * w->block_extent;
        strand->work.send += offset;
        strand->work.receive += offset;
        strand->work.requests += i * (size_t)w->window;
        strand->work.tag += (int)i;
        if (i > 0 && pthread_create(&strand->thread, NULL, run_strand, strand) != 0)
            MPI_Comm_call_errhandler(w->comm, MPI_ERR_NO_MEM);
    }
    run_strand(&strands[0]);
    double start = strands[0].start, end = strands[0].end;
    for (size_t i = 1; i < count; i++) {
        pthread_join(strands[i].thread, NULL);
        start = fmin(start, strands[i].start);
        end = fmax(end, strands[i].end);
    }
    pthread_barrier_destroy(&gate);
    free(strands);
    return end - start;
}

static double time_thread_pingpong(struct work *w, uint64_t iterations)
{
    return time_in_threads(w, iterations, time_pingpong);
}

static double time_thread_msgrate(struct work *w, uint64_t iterations)
{
    return time_in_threads(w, iterations, time_bandwidth);
}

const struct kernel thread_kernels[] = {
    {"thread-pingpong", "pattern", "pingpong in several threads at once", TEAM_PAIR, &swap_pattern,
     time_thread_pingpong, ROUND_TRIP, .settings = (TAKES_COPY & ~TAKES(COLD)) | TAKES(THREADS)},
    {"thread-msgrate", "pattern", "message rate of several threads together", TEAM_PAIR,
     &stream_pattern, time_thread_msgrate, WINDOWED,
     .settings = (TAKES_STREAM & ~TAKES(COLD)) | TAKES(THREADS)},
    {0},
};
