/* Counts what reaches the library's PMPI entries, from the program or from a profiler, and prints
 * rank 0's counts at MPI_Finalize: "steps ALL ON_WORLD". */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int steps, steps_on_world;

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define COUNTED(name, parameters, arguments)                                                       \
    int name parameters                                                                            \
    {                                                                                              \
        int(*next) parameters = NULL;                                                              \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
        steps++;                                                                                   \
        steps_on_world += comm == MPI_COMM_WORLD;                                                  \
        return next arguments;                                                                     \
    }

COUNTED(PMPI_Barrier, (MPI_Comm comm), (comm))
COUNTED(PMPI_Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
        (data, count, type, root, comm))
COUNTED(PMPI_Allreduce,
        (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
        (out, in, count, type, op, comm))
COUNTED(PMPI_Send, (const void *out, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm),
        (out, count, type, to, tag, comm))
COUNTED(PMPI_Recv,
        (void *in, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
         MPI_Status *status),
        (in, count, type, from, tag, comm, status))
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

int PMPI_Finalize(void)
{
    int (*next)(void) = NULL, rank = 0;
    *(void **)&next = dlsym(RTLD_NEXT, "PMPI_Finalize");
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("steps %d %d\n", steps, steps_on_world);
    return next();
}
