/* The program behind scripts/benchmarks/profiler-cost.
 *
 * With no argument, and the profiler loaded, it makes the same calls through MPI_Name and through
 * PMPI_Name in alternating blocks, and prints the median difference for each call. With a number,
 * it makes that many rounds of calls and prints its peak resident memory in KiB. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* A block fills a trace's default buffer several times, so that its cost includes the flushes. */
enum { BLOCKS = 31, BLOCK_CALLS = 100000, WINDOW = 32 };

static MPI_Comm alone;
static MPI_Win window;
static int rank;
static double out[WINDOW], in[WINDOW];

/* Not the constant itself, which GCC takes for an array with no room under MPICH. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

#define EITHER(name, ...) (profiled ? name(__VA_ARGS__) : P##name(__VA_ARGS__))

static void probe(int profiled)
{
    int flag = 0;
    EITHER(MPI_Iprobe, 0, 0, alone, &flag, MPI_STATUS_IGNORE);
}

static void allreduce(int profiled)
{
    EITHER(MPI_Allreduce, out, in, 1, MPI_DOUBLE, MPI_SUM, alone);
}

static void sendrecv(int profiled)
{
    EITHER(MPI_Sendrecv, out, 1, MPI_DOUBLE, 0, 0, in, 1, MPI_DOUBLE, 0, 0, alone,
           MPI_STATUS_IGNORE);
}

static void irecv_send_wait(int profiled)
{
    MPI_Request request = MPI_REQUEST_NULL;
    EITHER(MPI_Irecv, in, 1, MPI_DOUBLE, 0, 0, alone, &request);
    EITHER(MPI_Send, out, 1, MPI_DOUBLE, 0, 0, alone);
    EITHER(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void isend_recv_wait(int profiled)
{
    MPI_Request request = MPI_REQUEST_NULL;
    EITHER(MPI_Isend, out, 1, MPI_DOUBLE, 0, 0, alone, &request);
    EITHER(MPI_Recv, in, 1, MPI_DOUBLE, 0, 0, alone, MPI_STATUS_IGNORE);
    EITHER(MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void many_requests(int profiled)
{
    MPI_Request requests[2 * WINDOW];
    for (int i = 0; i < WINDOW; i++)
        EITHER(MPI_Irecv, &in[i], 1, MPI_DOUBLE, 0, 0, alone, &requests[i]);
    for (int i = 0; i < WINDOW; i++)
        EITHER(MPI_Isend, &out[i], 1, MPI_DOUBLE, 0, 0, alone, &requests[WINDOW + i]);
    EITHER(MPI_Waitall, 2 * WINDOW, requests, no_statuses);
}

static void put_flush(int profiled)
{
    EITHER(MPI_Put, out, 1, MPI_DOUBLE, rank, 0, 1, MPI_DOUBLE, window);
    EITHER(MPI_Win_flush, rank, window);
}

/* Two of the calls, one on each rank, lie on the path of each message. */
static void pingpong(int profiled)
{
    if (rank == 1)
        EITHER(MPI_Recv, in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EITHER(MPI_Send, out, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    if (rank == 0)
        EITHER(MPI_Recv, in, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static const struct workload {
    const char *name;
    void (*round)(int profiled);
    int calls;
} workloads[] = {
    {"Iprobe", probe, 1},
    {"Allreduce", allreduce, 1},
    {"Sendrecv", sendrecv, 1},
    {"Irecv,Send,Wait", irecv_send_wait, 3},
    {"Isend,Recv,Wait", isend_recv_wait, 3},
    {"32*(Irecv,Isend),Waitall", many_requests, 2 * WINDOW + 1},
    {"Put,Win_flush", put_flush, 2},
    {"ping-pong", pingpong, 4},
};

enum { WORKLOADS = sizeof workloads / sizeof *workloads };

static double nanoseconds_a_call(const struct workload *workload, int profiled)
{
    const int rounds = BLOCK_CALLS / workload->calls;
    const double start = MPI_Wtime();
    for (int i = 0; i < rounds; i++)
        workload->round(profiled);
    return 1e9 * (MPI_Wtime() - start) / (rounds * workload->calls);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Each block visits every workload, so that a noisy moment does not dent one of them. */
static void compare(void)
{
    static double plain[WORKLOADS][BLOCKS], added[WORKLOADS][BLOCKS];
    for (int block = 0; block < BLOCKS; block++)
        for (int i = 0; i < WORKLOADS; i++) {
            double times[2];
            PMPI_Barrier(MPI_COMM_WORLD);
            for (int turn = block; turn < block + 2; turn++)
                times[turn % 2] = nanoseconds_a_call(&workloads[i], turn % 2);
            plain[i][block] = times[0];
            added[i][block] = times[1] - times[0];
        }
    for (int i = 0; rank == 0 && i < WORKLOADS; i++) {
        qsort(plain[i], BLOCKS, sizeof **plain, ascending);
        qsort(added[i], BLOCKS, sizeof **added, ascending);
        printf("%-26s %8.1f %8.1f\n", workloads[i].name, plain[i][BLOCKS / 2],
               added[i][BLOCKS / 2]);
    }
}

int main(int argc, char **argv)
{
    void *base = NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    if (argc == 1)
        compare();
    for (int i = 0; argc > 1 && i < WORKLOADS; i++)
        for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
            workloads[i].round(1);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Comm_free(&alone);
    MPI_Finalize();
    struct rusage usage;
    if (argc > 1 && rank == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
        printf("%ld\n", usage.ru_maxrss);
    return 0;
}
