/* Describes point-to-point and one-sided operations, after their call has succeeded. */
#ifndef NETBENCH_PROFILE_WRAP_OPERATIONS_H
#define NETBENCH_PROFILE_WRAP_OPERATIONS_H

#include "profile/count/call.h"
#include "profile/count/communicator.h"

/* Once, after MPI_Init. */
void operations_start(void);

/* Only predefined types, whose handles never come to mean another. */
struct known_type {
    MPI_Datatype type;
    uint64_t size;
};

enum { KNOWN_TYPE_BITS = 8 };
extern struct known_type known_types[1 << KNOWN_TYPE_BITS];

ALWAYS_INLINE struct known_type *known_type_slot(MPI_Datatype type)
{
    return &known_types[scramble((uintptr_t)type) >> (64 - KNOWN_TYPE_BITS)];
}

uint64_t type_size(MPI_Datatype type);

/* The type is not touched if the count is 0, when it may be MPI_DATATYPE_NULL. */
ALWAYS_INLINE uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    const struct known_type *known = known_type_slot(type);
    return count > 0 ? (uint64_t)count * (known->type == type ? known->size : type_size(type)) : 0;
}

/* Returns the communicator, which may be NULL. */
ALWAYS_INLINE struct communicator *note_communicator(struct call *call, MPI_Comm comm)
{
    struct communicator *communicator = call->on ? call->on : communicator_of(comm);
    call->on = communicator;
    if (communicator) {
        call->operation.communicator = communicator->serial;
        call->operation.ranks =
            communicator->size + (communicator->is_inter ? communicator->peers : 0);
    }
    return communicator;
}

ALWAYS_INLINE void note_send(struct call *call, MPI_Comm comm, int to, int tag, MPI_Count count,
                             MPI_Datatype type)
{
    struct communicator *communicator = to == MPI_PROC_NULL ? NULL : note_communicator(call, comm);
    if (!communicator)
        return;
    struct operation *operation = &call->operation;
    operation->flags = OPERATION_HAPPENS | OPERATION_SENDS;
    operation->peer = to;
    operation->tag = tag;
    operation->world_peer = communicator_world_rank(communicator, to);
    operation->size = operation->bytes = bytes_of(count, type);
}

ALWAYS_INLINE int world_rank_in(struct communicator *communicator, int peer)
{
    return peer == MPI_ANY_SOURCE      ? ANY_PEER
           : communicator && peer >= 0 ? communicator_world_rank(communicator, peer)
                                       : NO_PEER;
}

ALWAYS_INLINE int world_rank_before(struct call *call, MPI_Comm comm, int peer)
{
    if (!call->on && comm != MPI_COMM_NULL)
        call->on = communicator_of(comm);
    return world_rank_in(call->on, peer);
}

/* These two come before a call that may block, and say for whom. */
ALWAYS_INLINE void aim_at(struct call *call, MPI_Comm comm, int to, int tag)
{
    call->tally->position.to = world_rank_before(call, comm, to);
    call->tally->position.tag = tag;
}

ALWAYS_INLINE void await(struct call *call, MPI_Comm comm, int from, int tag)
{
    call->tally->position.from = world_rank_before(call, comm, from);
    call->tally->position.tag = tag;
}

uint64_t ask_bytes_in(const MPI_Status *status);

/* Asking the library would be a tenth of a wrapper's cost, and its mpi.h shows where it looks. */
ALWAYS_INLINE uint64_t bytes_in(const MPI_Status *status)
{
#if defined OPEN_MPI
    return status->_ucount;
#elif defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 30100000 && !defined MPI_ABI_VERSION
    return status->count_hi_and_cancelled ? ask_bytes_in(status) : (unsigned)status->count_lo;
#else
    return ask_bytes_in(status);
#endif
}

ALWAYS_INLINE void note_arrival(struct operation *operation, const MPI_Status *status)
{
    if (!(operation->flags & OPERATION_AWAITED) || !status)
        return;
    operation->flags |= OPERATION_HAPPENS | OPERATION_RECEIVES;
    operation->source = status->MPI_SOURCE;
    operation->source_tag = status->MPI_TAG;
    operation->received = bytes_in(status);
}

/* With a NULL status, the operation awaits note_arrival. */
ALWAYS_INLINE void note_receive(struct call *call, MPI_Comm comm, int from, int tag,
                                const MPI_Status *status)
{
    if (from == MPI_PROC_NULL || (!call->operation.communicator && !note_communicator(call, comm)))
        return;
    call->operation.flags |= OPERATION_AWAITED;
    call->operation.source = from;
    call->operation.source_tag = tag;
    if (status)
        note_arrival(&call->operation, status);
    else
        call->operation.world_source = world_rank_in(call->on, from);
}

/* For a receive whose status will not tell its size. */
void note_known_receive(struct call *call, MPI_Comm comm, int from, int tag, MPI_Count count,
                        MPI_Datatype type);

/* The receive of an MPI_Isendrecv. MPICH leaves its status unset, so there it counts as posted. */
void note_paired_receive(struct call *call, MPI_Comm comm, int from, int tag, MPI_Count count,
                         MPI_Datatype type);

/* `sends` if data goes to the target. */
void note_access(struct call *call, MPI_Win window, int to, MPI_Count count, MPI_Datatype type,
                 bool sends);

/* `status` is that of a read that is over, or NULL. */
void note_file_access(struct call *call, MPI_File file, MPI_Count count, MPI_Datatype type,
                      const MPI_Status *status);

#endif
