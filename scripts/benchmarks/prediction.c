/* Programs whose run time scripts/benchmarks/prediction predicts. Each prints the seconds from the
 * return of MPI_Init to the call of MPI_Finalize.
 *
 *   bound     a solver's step: halos, a transpose, a broadcast, dot products and a little work
 *   stream    rank 0 sends blocks to rank 1
 *   overlap   halos travel while the ranks work, and MPI_Test keeps them moving
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALO = 768 << 10, BLOCK = 1536 << 10, TABLE = 3 << 20, ROOM = 16 << 20, STEPS = 20 };

static char *out, *in;
static int rank, ranks;

/* Lasts the same on every machine, and beside any other load. */
static void work(double seconds, MPI_Request *requests, int count)
{
    const double end = MPI_Wtime() + seconds;
    for (double now = MPI_Wtime(); now < end;) {
        int done = 0;
        for (const double pause = now + 50e-6; now < pause;)
            now = MPI_Wtime();
        if (count)
            MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    }
}

static void exchange_halos(double seconds_of_work)
{
    const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    MPI_Request requests[4];
    MPI_Irecv(in, HALO, MPI_BYTE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in + HALO, HALO, MPI_BYTE, right, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, HALO, MPI_BYTE, right, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out + HALO, HALO, MPI_BYTE, left, 1, MPI_COMM_WORLD, &requests[3]);
    work(seconds_of_work, requests, 4);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void bound_step(void)
{
    exchange_halos(0);
    work(1e-3, NULL, 0);
    MPI_Alltoall(out, BLOCK, MPI_BYTE, in, BLOCK, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Bcast(out, TABLE, MPI_BYTE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 10; i++)
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void stream_step(void)
{
    for (int i = 0; i < 64; i++)
        if (rank == 0)
            MPI_Send(out, 50000, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        else if (rank == 1)
            MPI_Recv(in, 50000, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    out = malloc(ROOM);
    in = malloc(ROOM);
    if (argc != 2 || !out || !in)
        return 2;
    memset(out, 0, ROOM);
    memset(in, 1, ROOM);
    MPI_Init(&argc, &argv);
    const double start = MPI_Wtime();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > ROOM / BLOCK)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int step = 0; step < STEPS; step++)
        if (!strcmp(argv[1], "bound"))
            bound_step();
        else if (!strcmp(argv[1], "stream"))
            stream_step();
        else
            exchange_halos(20e-3);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.6f\n", MPI_Wtime() - start);
    MPI_Finalize();
    return 0;
}
