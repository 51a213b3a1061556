/* Collectives whose bytes tests/mpi/profile.bats knows, on at most 4 ranks. A block is 3 ints, or
 * in the v forms one more int than the rank that it belongs to. */
#include "scenario.h"

enum { BLOCK = 3, MOST = 4 };

static int out[64], in[64];
static const int rising[MOST] = {1, 2, 3, 4}, places[MOST] = {0, 8, 16, 24};
static const int byte_places[MOST] = {0, 32, 64, 96};

/* Makes the blocking call and then the nonblocking one. */
#define BOTH(blocking, nonblocking, ...)                                                           \
    blocking(__VA_ARGS__);                                                                         \
    nonblocking(__VA_ARGS__, &request);                                                            \
    MPI_Wait(&request, MPI_STATUS_IGNORE)

static MPI_Request request;

static void neighbours(void)
{
    MPI_Comm ring = MPI_COMM_NULL;
    const int weights[1] = {1}, counts[1] = {BLOCK};
    const MPI_Aint starts[1] = {0};
    const MPI_Datatype types[1] = {MPI_INT};
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, weights, 1, &right, weights, MPI_INFO_NULL, 0,
                                   &ring);
    BOTH(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
         ring);
    BOTH(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, out, BLOCK, MPI_INT, in, counts, places,
         MPI_INT, ring);
    BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
         ring);
    BOTH(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, out, counts, places, MPI_INT, in, counts,
         places, MPI_INT, ring);
    BOTH(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, out, counts, starts, types, in, counts,
         starts, types, ring);
    MPI_Comm_free(&ring);
}

static void every_collective(void)
{
    const int own = rank + 1, mine[MOST] = {own, own, own, own};
    const MPI_Datatype types[MOST] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    BOTH(MPI_Barrier, MPI_Ibarrier, WORLD);
    BOTH(MPI_Bcast, MPI_Ibcast, in, BLOCK, MPI_INT, 1, WORLD);
    BOTH(MPI_Reduce, MPI_Ireduce, out, in, BLOCK, MPI_INT, MPI_SUM, 0, WORLD);
    BOTH(MPI_Allreduce, MPI_Iallreduce, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Scan, MPI_Iscan, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Exscan, MPI_Iexscan, out, in, BLOCK, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, rising, MPI_INT, MPI_SUM, WORLD);
    BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, BLOCK, MPI_INT, MPI_SUM,
         WORLD);
    BOTH(MPI_Gather, MPI_Igather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, 0, WORLD);
    BOTH(MPI_Gatherv, MPI_Igatherv, out, own, MPI_INT, in, rising, places, MPI_INT, 0, WORLD);
    BOTH(MPI_Allgather, MPI_Iallgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
    BOTH(MPI_Allgatherv, MPI_Iallgatherv, out, own, MPI_INT, in, rising, places, MPI_INT, WORLD);
    BOTH(MPI_Scatter, MPI_Iscatter, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, 0, WORLD);
    BOTH(MPI_Scatterv, MPI_Iscatterv, out, rising, places, MPI_INT, in, own, MPI_INT, 0, WORLD);
    BOTH(MPI_Alltoall, MPI_Ialltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
    BOTH(MPI_Alltoallv, MPI_Ialltoallv, out, rising, places, MPI_INT, in, mine, places, MPI_INT,
         WORLD);
    BOTH(MPI_Alltoallw, MPI_Ialltoallw, out, rising, byte_places, types, in, mine, byte_places,
         types, WORLD);
    neighbours();
}

/* Arguments that MPI ignores are null, or nonsense. */
static void ignored_arguments(void)
{
    const int is_root = rank == 0, own = rank + 1;
    MPI_Datatype none = MPI_DATATYPE_NULL, at_root = is_root ? MPI_INT : none;
    MPI_Datatype off_root = is_root ? none : MPI_INT;
    in[(size_t)rank * BLOCK] = 100 + rank;
    MPI_Allgather(MPI_IN_PLACE, 0, none, in, BLOCK, MPI_INT, WORLD);
    EXPECT(in[(size_t)left * BLOCK] == 100 + left);
    MPI_Allgatherv(MPI_IN_PLACE, 77, none, in, rising, places, MPI_INT, WORLD);
    MPI_Gather(is_root ? MPI_IN_PLACE : out, is_root ? 77 : BLOCK, off_root, in,
               is_root ? BLOCK : 77, at_root, 0, WORLD);
    MPI_Gatherv(is_root ? MPI_IN_PLACE : out, is_root ? 77 : own, off_root, in,
                is_root ? rising : NULL, is_root ? places : NULL, at_root, 0, WORLD);
    MPI_Scatter(out, is_root ? BLOCK : 77, at_root, is_root ? MPI_IN_PLACE : in,
                is_root ? 77 : BLOCK, off_root, 0, WORLD);
    MPI_Scatterv(out, is_root ? rising : NULL, is_root ? places : NULL, at_root,
                 is_root ? MPI_IN_PLACE : in, is_root ? 77 : own, off_root, 0, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 77, none, in, BLOCK, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, (const int[MOST]){3, 3, 3, 3}, places,
                  MPI_INT, WORLD);

    MPI_Status status;
    MPI_Send(out, BLOCK, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, BLOCK, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Irecv(in, BLOCK, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
}

/* Ranks 0 and 1 face rank 2, and rank 0 is the root. */
static void across_groups(void)
{
    MPI_Comm side = MPI_COMM_NULL, across = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 0, &across);
    const int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
    MPI_Gather(out, BLOCK, rank == 2 ? MPI_INT : MPI_DATATYPE_NULL, in, BLOCK,
               rank == 0 ? MPI_INT : MPI_DATATYPE_NULL, root, across);
    MPI_Alltoall(out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, across);
    if (rank == 2)
        MPI_Send(out, BLOCK, MPI_INT, 1, 0, across);
    if (rank == 1)
        MPI_Recv(in, BLOCK, MPI_INT, 0, 0, across, MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, BLOCK, MPI_INT, MPI_SUM, side);
    MPI_Comm_free(&across);
    MPI_Comm_free(&side);
}

/* The last rank is late, and rank 0 has suspended the profiler for one call. */
static void late_rank(void)
{
    MPI_Pcontrol(rank != 0);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    if (rank == ranks - 1)
        sleep_milliseconds(400);
    MPI_Allreduce(out, in, BLOCK, MPI_INT, MPI_SUM, WORLD); /* the slow call */
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"every-collective", every_collective},
        {"ignored-arguments", ignored_arguments},
        {"across-groups", across_groups},
        {"late-rank", late_rank},
        {NULL, NULL},
    };
    return run_scenario(argc, argv, scenarios);
}
