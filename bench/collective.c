/* The 17 collectives, each blocking, nonblocking and persistent. */
#include "bench/forms.h"
#include "bench/patterns.h"
#include "bench/registry.h"

static inline bool at_root(const struct work *w)
{
    return w->shape.rank == w->shape.root;
}

static inline const void *source(const struct work *w)
{
    return w->shape.in_place ? MPI_IN_PLACE : w->send;
}

static inline const void *rooted_source(const struct work *w)
{
    return at_root(w) ? source(w) : w->send;
}

static inline void *rooted_target(const struct work *w)
{
    return w->shape.in_place && at_root(w) ? MPI_IN_PLACE : w->receive;
}

/* A barrier has no counts, and so no large-count twin. */
static double time_barrier(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, MPI_Barrier(w->comm));
}

static double time_ibarrier(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, MPI_Ibarrier(w->comm, w->requests); compute_then_wait(w));
}

#if HAVE_MPI4_REQUESTS
static void open_barrier(struct work *w)
{
    MPI_Barrier_init(w->comm, MPI_INFO_NULL, w->requests);
}
#endif

// clang-format off
ALL_FORMS(bcast, MPI_Bcast, MPI_Ibcast, MPI_Bcast_init,
    at_root(w) ? w->send : w->receive, n->count, w->type, w->shape.root, w->comm)
ALL_FORMS(reduce, MPI_Reduce, MPI_Ireduce, MPI_Reduce_init,
    rooted_source(w), w->receive, n->count, w->type, w->op, w->shape.root, w->comm)
ALL_FORMS(allreduce, MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init,
    source(w), w->receive, n->count, w->type, w->op, w->comm)
ALL_FORMS(reduce_scatter, MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init,
    source(w), w->receive, n->counts, w->type, w->op, w->comm)
ALL_FORMS(reduce_scatter_block,
    MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init,
    source(w), w->receive, n->count, w->type, w->op, w->comm)
ALL_FORMS(scan, MPI_Scan, MPI_Iscan, MPI_Scan_init,
    source(w), w->receive, n->count, w->type, w->op, w->comm)
ALL_FORMS(exscan, MPI_Exscan, MPI_Iexscan, MPI_Exscan_init,
    source(w), w->receive, n->count, w->type, w->op, w->comm)
ALL_FORMS(gather, MPI_Gather, MPI_Igather, MPI_Gather_init,
    rooted_source(w), n->count, w->type, w->receive, n->count, w->type, w->shape.root, w->comm)
ALL_FORMS(gatherv, MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init,
    rooted_source(w), n->count, w->type, w->receive, n->counts, n->offsets, w->type,
    w->shape.root, w->comm)
ALL_FORMS(scatter, MPI_Scatter, MPI_Iscatter, MPI_Scatter_init,
    w->send, n->count, w->type, rooted_target(w), n->count, w->type, w->shape.root, w->comm)
ALL_FORMS(scatterv, MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init,
    w->send, n->counts, n->offsets, w->type, rooted_target(w), n->count, w->type,
    w->shape.root, w->comm)
ALL_FORMS(allgather, MPI_Allgather, MPI_Iallgather, MPI_Allgather_init,
    source(w), n->count, w->type, w->receive, n->count, w->type, w->comm)
ALL_FORMS(allgatherv, MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init,
    source(w), n->count, w->type, w->receive, n->counts, n->offsets, w->type, w->comm)
ALL_FORMS(alltoall, MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init,
    source(w), n->count, w->type, w->receive, n->count, w->type, w->comm)
ALL_FORMS(alltoallv, MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init,
    source(w), n->counts, n->offsets, w->type, w->receive, n->counts, n->offsets, w->type, w->comm)
ALL_FORMS(alltoallw, MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init,
    source(w), n->counts, n->byte_offsets, w->types,
    w->receive, n->counts, n->byte_offsets, w->types, w->comm)

/* A persistent request is bound to its buffers, which therefore cannot rotate. */
#define ROWS(name, id, summary, pattern, takes, addressing_, traits)                               \
    {name, "collective", summary, TEAM_ALL, &(pattern), time_##id, SYNCED | (traits),              \
     TAKES_TIMING | (takes), .addressing = (addressing_)},                                         \
    {"i" name, "nonblocking", "nonblocking " name ", and its overlap with computation", TEAM_ALL,  \
     &(pattern), time_i##id, SYNCED | OVERLAPS | ((traits) & NO_PAYLOAD),                          \
     TAKES_TIMING | TAKES(TEST_CALLS) | (takes), .addressing = (addressing_)},                     \
    {name "-persistent", "persistent", name " from a persistent request", TEAM_ALL, &(pattern),    \
     SINCE_MPI4(time_started_request), SYNCED | PERSISTENT | ((traits) & NO_PAYLOAD),              \
     (TAKES_TIMING | (takes)) & ~TAKES(COLD), (addressing_), .open = SINCE_MPI4(open_##id),        \
     .close = free_request}

enum {
    COPIES = TAKES_COPY | TAKES(IN_PLACE),
    REDUCES = TAKES_REDUCE | TAKES(IN_PLACE),
    ROOTED = TAKES(ROOT)
};

const struct kernel collective_kernels[] = {
    ROWS("barrier", barrier, "every rank waits for every other",
         empty_pattern, 0, BY_COUNT, IN_DEFAULT_SUITE | NO_PAYLOAD),
    ROWS("bcast", bcast, "the root's buffer to every rank",
         bcast_pattern, TAKES_COPY | ROOTED, BY_COUNT, IN_DEFAULT_SUITE),
    ROWS("reduce", reduce, "every rank's buffer, combined at the root",
         reduce_pattern, REDUCES | ROOTED, BY_COUNT, 0),
    ROWS("allreduce", allreduce, "every rank's buffer, combined at every rank",
         allreduce_pattern, REDUCES, BY_COUNT, IN_DEFAULT_SUITE),
    ROWS("reduce-scatter", reduce_scatter, "combine, then one block to each rank, by counts",
         reduce_scatter_pattern, REDUCES, BY_ELEMENT_OFFSETS, 0),
    ROWS("reduce-scatter-block", reduce_scatter_block, "combine, then one block to each rank",
         reduce_scatter_pattern, REDUCES, BY_ELEMENT_OFFSETS, 0),
    ROWS("scan", scan, "each rank gets the combination of the ranks up to it",
         scan_pattern, REDUCES, BY_COUNT, 0),
    ROWS("exscan", exscan, "each rank gets the combination of the ranks before it",
         exscan_pattern, REDUCES, BY_COUNT, 0),
    ROWS("gather", gather, "a block from each rank to the root",
         gather_pattern, COPIES | ROOTED, BY_COUNT, 0),
    ROWS("gatherv", gatherv, "gather, by counts and offsets",
         gather_pattern, COPIES | ROOTED, BY_ELEMENT_OFFSETS, 0),
    ROWS("scatter", scatter, "a block from the root to each rank",
         scatter_pattern, COPIES | ROOTED, BY_COUNT, 0),
    ROWS("scatterv", scatterv, "scatter, by counts and offsets",
         scatter_pattern, COPIES | ROOTED, BY_ELEMENT_OFFSETS, 0),
    ROWS("allgather", allgather, "each rank's block to every rank",
         allgather_pattern, COPIES, BY_COUNT, IN_DEFAULT_SUITE),
    ROWS("allgatherv", allgatherv, "allgather, by counts and offsets",
         allgather_pattern, COPIES, BY_ELEMENT_OFFSETS, 0),
    ROWS("alltoall", alltoall, "a different block from each rank to each rank",
         alltoall_pattern, COPIES, BY_COUNT, IN_DEFAULT_SUITE),
    ROWS("alltoallv", alltoallv, "alltoall, by counts and offsets",
         alltoall_pattern, COPIES, BY_ELEMENT_OFFSETS, 0),
    ROWS("alltoallw", alltoallw, "alltoall, by counts, offsets and datatypes",
         alltoall_pattern, COPIES, BY_BYTE_OFFSETS, 0),
    {0},
};
// clang-format on
