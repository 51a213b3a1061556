#include "profile/wrap/collectives.h"

#include "profile/wrap/operations.h"

static MPI_Count block_count(const struct blocks *blocks, int peer)
{
    if (blocks->count_size == 0)
        return blocks->count;
    return blocks->count_size == sizeof(int) ? ((const int *)blocks->counts)[peer]
                                             : ((const MPI_Count *)blocks->counts)[peer];
}

static uint64_t total_bytes(const struct blocks *blocks, int peers)
{
    if (blocks->count_size == 0)
        return bytes_of(blocks->count * peers, blocks->type);
    uint64_t bytes = 0;
    MPI_Count count = 0;
    for (int peer = 0; peer < peers; peer++)
        if (blocks->types)
            bytes += bytes_of(block_count(blocks, peer), blocks->types[peer]);
        else
            count += block_count(blocks, peer);
    return bytes + bytes_of(count, blocks->type);
}

/* NULL if this rank has no part in the operation. */
static const struct communicator *note_collective(struct call *call, MPI_Comm comm, int root)
{
    struct communicator *communicator = note_communicator(call, comm);
    if (!communicator)
        return NULL;
    call->operation.tag = (int)(communicator->turns++ & INT32_MAX);
    call->operation.flags = root == MPI_PROC_NULL ? 0 : OPERATION_HAPPENS;
    call->operation.peer = root;
    return root == MPI_PROC_NULL ? NULL : communicator;
}

void note_barrier(struct call *call, MPI_Comm comm)
{
    note_collective(call, comm, NO_ROOT);
}

void note_whole_buffer(struct call *call, MPI_Comm comm, int root, MPI_Count count,
                       MPI_Datatype type)
{
    if (note_collective(call, comm, root))
        call->operation.size = call->operation.bytes = bytes_of(count, type);
}

void note_own_block(struct call *call, MPI_Comm comm, int root, struct blocks blocks)
{
    const struct communicator *communicator =
        note_collective(call, comm, root == MPI_ROOT ? MPI_PROC_NULL : root);
    if (communicator)
        call->operation.size = call->operation.bytes =
            bytes_of(block_count(&blocks, communicator->rank), blocks.type);
}

void note_blocks(struct call *call, MPI_Comm comm, enum block_owners owners, struct blocks blocks)
{
    const struct communicator *communicator = note_collective(call, comm, NO_ROOT);
    if (!communicator)
        return;
    const int peers = owners == ALL_PEERS   ? communicator->peers
                      : owners == OWN_GROUP ? communicator->size
                                            : communicator->neighbors;
    call->operation.bytes = total_bytes(&blocks, peers);
    call->operation.size = peers > 0 ? call->operation.bytes / (uint64_t)peers : 0;
}

void wait_at_shadow_barrier(struct call *call, MPI_Comm comm)
{
    struct communicator *communicator = comm == MPI_COMM_NULL ? NULL : communicator_of(comm);
    if (!communicator)
        return;
    /* The first time, it is making the shadow that waits. */
    const uint64_t start = call->tally->position.since = clock_ticks();
    MPI_Comm shadow = communicator_shadow(communicator, comm);
    if (shadow == MPI_COMM_NULL)
        return;
    PMPI_Barrier(shadow);
    call->late = clock_between(start, clock_ticks());
}
