/* Holds rank 1 in its first receive of a payload until rank 2 has gone to sleep ten more times. A
 * rank 2 that spins instead never lets it go. */
#include <mpi.h>

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Not set in the watchdog's thread, which sleeps too. */
static _Thread_local int own_rank;

int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    PMPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    return PMPI_Comm_rank(comm, rank);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int nanosleep(const struct timespec *pause, struct timespec *left)
{
    FILE *tally = own_rank == 2 ? fopen("naps", "a") : NULL;
    if (tally) {
        fputc('z', tally);
        fclose(tally);
    }
    return clock_nanosleep(CLOCK_MONOTONIC, 0, pause, left) ? -1 : 0;
}

static off_t naps(void)
{
    struct stat tally;
    return stat("naps", &tally) == 0 ? tally.st_size : 0;
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    static bool held;
    if (own_rank == 1 && datatype == MPI_BYTE && !held) {
        held = true;
        for (const off_t before = naps(); naps() < before + 10;)
            usleep(1000);
        puts("rank 2 slept while rank 1 measured");
    }
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}
