/* What the profiler needs to know about a communicator or a window. Asking MPI on every call would
 * double the profiler's cost, so the answers hang on the object as an attribute, and each thread
 * remembers the objects that it used last. */
#ifndef NETBENCH_PROFILE_COUNT_COMMUNICATOR_H
#define NETBENCH_PROFILE_COUNT_COMMUNICATOR_H

#include "profile/count/tally.h"

/* Collective calls on a window, a file or a persistent request: the turn on a communicator in which
 * that was made, and how many there have been since. All members count alike. */
struct meeting {
    uint32_t communicator, turn, count;
};

struct communicator {
    uint32_t serial; /* unique in this process, from 1 */
    int rank, size;
    int peers;             /* the ranks that can be addressed: `size`, or the remote group's */
    int neighbors;         /* to which a neighbourhood collective sends */
    uint32_t turns;        /* collectives so far, which all members count alike */
    struct meeting fences; /* of a window */
    bool is_inter, is_world;
    MPI_Group peer_group;
    atomic_int *world_ranks; /* of the peers, plus 2; 0 until asked for */
    bool shadow_was_tried;
    MPI_Comm shadow; /* the same ranks, for the profiler's own barriers */
};

/* Once, after MPI_Init. */
void communicators_start(void);

struct remembered {
    uintptr_t handle;
    uint64_t generation;
    struct communicator *communicator;
};

enum { REMEMBERED_BITS = 3 };

/* Rises when any object is freed, since MPI then reuses its handle. Never 0. */
extern _Atomic uint64_t communicator_generation;
extern THREAD_LOCAL struct remembered remembered_communicators[1 << REMEMBERED_BITS];

struct communicator *communicator_look_up(MPI_Comm comm, struct remembered *memory);

/* The handle must be valid. NULL if there is no memory. */
ALWAYS_INLINE struct communicator *communicator_of(MPI_Comm comm)
{
    struct remembered *memory =
        &remembered_communicators[scramble((uintptr_t)comm) >> (64 - REMEMBERED_BITS)];
    if (memory->handle == (uintptr_t)comm &&
        memory->generation == atomic_load_explicit(&communicator_generation, memory_order_relaxed))
        return memory->communicator;
    return communicator_look_up(comm, memory);
}

struct communicator *communicator_of_window(MPI_Win window);

/* A peer's rank in MPI_COMM_WORLD, or -1 if it belongs to another job. */
int communicator_translate(struct communicator *communicator, int peer);

ALWAYS_INLINE int communicator_world_rank(struct communicator *communicator, int peer)
{
    if (communicator->is_world)
        return peer;
    const int known =
        (unsigned)peer < (unsigned)communicator->peers
            ? atomic_load_explicit(&communicator->world_ranks[peer], memory_order_relaxed)
            : 0;
    return known ? known - 2 : communicator_translate(communicator, peer);
}

/* Collective the first time. MPI_COMM_NULL if the communicator reaches beyond this job, where
 * processes may run without the profiler, or if MPI cannot make another. */
MPI_Comm communicator_shadow(struct communicator *communicator, MPI_Comm comm);

#endif
