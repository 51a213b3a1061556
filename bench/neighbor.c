/* Neighbourhood collectives on a Cartesian grid, blocking and nonblocking. */
#include "bench/forms.h"
#include "bench/patterns.h"
#include "bench/registry.h"

static int make_grid(struct work *w)
{
    int periodic[MAX_DIMS];
    for (int dim = 0; dim < MAX_DIMS; dim++)
        periodic[dim] = w->shape.extents[dim] >= MIN_PERIODIC_EXTENT;
    return MPI_Cart_create(w->comm, w->shape.dims, w->shape.extents, periodic, 0, &w->made_comm);
}

static void free_grid(struct work *w)
{
    if (w->made_comm != MPI_COMM_NULL)
        MPI_Comm_free(&w->made_comm);
}

// clang-format off
BLOCKING_FORMS(allgather, MPI_Neighbor_allgather, MPI_Ineighbor_allgather,
    w->send, n->count, w->type, w->receive, n->count, w->type, w->made_comm)
BLOCKING_FORMS(allgatherv, MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv,
    w->send, n->count, w->type, w->receive, n->counts, n->offsets, w->type, w->made_comm)
BLOCKING_FORMS(alltoall, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall,
    w->send, n->count, w->type, w->receive, n->count, w->type, w->made_comm)
BLOCKING_FORMS(alltoallv, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv,
    w->send, n->counts, n->offsets, w->type, w->receive, n->counts, n->offsets, w->type,
    w->made_comm)
BLOCKING_FORMS(alltoallw, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw,
    w->send, n->counts, w->wide.byte_offsets, w->types,
    w->receive, n->counts, w->wide.byte_offsets, w->types, w->made_comm)

enum { GRID_SETTINGS = TAKES_COPY | TAKES_TIMING | TAKES(DIMS) };

#define ROWS(name, id, summary, pattern, addressing)                                               \
    {name, "neighbor", summary, TEAM_ALL, &(pattern), time_##id, SYNCED | SHOWS_GRID,              \
     GRID_SETTINGS, (addressing), .begin = make_grid, .end = free_grid},                           \
    {"i" name, "neighbor", "nonblocking " name ", and its overlap with computation", TEAM_ALL,     \
     &(pattern), time_i##id, SYNCED | SHOWS_GRID | OVERLAPS, GRID_SETTINGS | TAKES(TEST_CALLS),    \
     (addressing), .begin = make_grid, .end = free_grid}

const struct kernel neighbor_kernels[] = {
    ROWS("neighbor-allgather", allgather, "one block to every neighbour on a grid",
         neighbor_allgather_pattern, BY_COUNT),
    ROWS("neighbor-allgatherv", allgatherv, "neighbor-allgather, by counts and offsets",
         neighbor_allgather_pattern, BY_ELEMENT_OFFSETS),
    ROWS("neighbor-alltoall", alltoall, "a different block to each neighbour on a grid",
         neighbor_alltoall_pattern, BY_COUNT),
    ROWS("neighbor-alltoallv", alltoallv, "neighbor-alltoall, by counts and offsets",
         neighbor_alltoall_pattern, BY_ELEMENT_OFFSETS),
    ROWS("neighbor-alltoallw", alltoallw, "neighbor-alltoall, by counts, offsets and datatypes",
         neighbor_alltoall_pattern, BY_ELEMENT_OFFSETS),
    {0},
};
// clang-format on
