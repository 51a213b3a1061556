/* Describes collective operations, after their call has succeeded. Arguments that MPI ignores on
 * this rank may hold anything, so they are only carried here, and read where they are significant.
 */
#ifndef NETBENCH_PROFILE_WRAP_COLLECTIVES_H
#define NETBENCH_PROFILE_WRAP_COLLECTIVES_H

#include "profile/count/call.h"

#include <limits.h>

enum { NO_ROOT = INT_MIN };

/* One block for each peer. */
struct blocks {
    MPI_Count count;
    const void *counts; /* instead of `count`, if count_size is not 0 */
    size_t count_size;
    MPI_Datatype type;
    const MPI_Datatype *types; /* instead of `type`, if not NULL */
};

static inline struct blocks uniform_blocks(MPI_Count count, MPI_Datatype type)
{
    return (struct blocks){count, NULL, 0, type, NULL};
}

static inline struct blocks varied_blocks(const void *counts, size_t count_size, MPI_Datatype type)
{
    return (struct blocks){0, counts, count_size, type, NULL};
}

static inline struct blocks typed_blocks(const void *counts, size_t count_size,
                                         const MPI_Datatype *types)
{
    return (struct blocks){0, counts, count_size, MPI_DATATYPE_NULL, types};
}

void note_barrier(struct call *call, MPI_Comm comm);

/* This rank's part is the buffer. */
void note_whole_buffer(struct call *call, MPI_Comm comm, int root, MPI_Count count,
                       MPI_Datatype type);

/* This rank's part is its own one of the blocks. The root of an intercommunicator has none. */
void note_own_block(struct call *call, MPI_Comm comm, int root, struct blocks blocks);

/* This rank's part is a block for each of these. */
enum block_owners { ALL_PEERS, OWN_GROUP, NEIGHBORS };
void note_blocks(struct call *call, MPI_Comm comm, enum block_owners owners, struct blocks blocks);

/* Before a blocking collective, if the user asked: times a barrier of the same ranks. */
void wait_at_shadow_barrier(struct call *call, MPI_Comm comm);

/* Also while suspended, since the other ranks may not be. */
static inline void wait_for_late_ranks(struct call *call, MPI_Comm comm)
{
    if (job.settings.late_ranks)
        wait_at_shadow_barrier(call, comm);
}

#endif
