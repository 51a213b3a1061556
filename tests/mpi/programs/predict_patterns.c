/* Communication with no computation, in the pattern that the argument names, on an even number of
 * ranks. Prints the seconds that the slowest rank took. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 100000, ROUNDS = 20, WINDOW = 8 };

static char out[WINDOW * SIZE], in[WINDOW * SIZE];
static int rank, ranks;

static void send_to(int peer, int size)
{
    MPI_Send(out, size, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
}

static void receive_from(int peer, int size)
{
    MPI_Recv(in, size, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void request_and_reply(void)
{
    if (rank % 2 == 0) {
        send_to(rank + 1, 8);
        receive_from(rank + 1, SIZE);
    } else {
        receive_from(rank - 1, 8);
        send_to(rank - 1, SIZE);
    }
}

static void fan_in(void)
{
    for (int peer = 1; rank == 0 && peer < ranks; peer++)
        receive_from(peer, SIZE);
    if (rank != 0)
        send_to(0, SIZE);
}

static void ring(void)
{
    MPI_Request requests[2 * WINDOW];
    MPI_Status statuses[2 * WINDOW];
    for (int i = 0; i < WINDOW; i++) {
        MPI_Irecv(in + (size_t)i * SIZE, SIZE, MPI_BYTE, (rank + ranks - 1) % ranks, i,
                  MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(out, SIZE, MPI_BYTE, (rank + 1) % ranks, i, MPI_COMM_WORLD,
                  &requests[WINDOW + i]);
    }
    MPI_Waitall(2 * WINDOW, requests, statuses);
}

static void shift(void)
{
    MPI_Sendrecv(out, SIZE, MPI_BYTE, (rank + 1) % ranks, 0, in, SIZE, MPI_BYTE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void collectives(void)
{
    MPI_Allreduce(out, in, SIZE / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Alltoall(out, SIZE, MPI_BYTE, in, SIZE, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Allgather(out, SIZE, MPI_BYTE, in, SIZE, MPI_BYTE, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*round)(void);
    } patterns[] = {{"reply", request_and_reply},
                    {"fan-in", fan_in},
                    {"ring", ring},
                    {"shift", shift},
                    {"collectives", collectives}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double seconds = -MPI_Wtime(), longest = 0;
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        for (int round = 0; round < ROUNDS && argc > 1 && !strcmp(argv[1], patterns[i].name);
             round++)
            patterns[i].round();
    seconds += MPI_Wtime();
    MPI_Reduce(&seconds, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.9f\n", longest);
    MPI_Finalize();
    return 0;
}
