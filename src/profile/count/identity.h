/* Identities of communicators for the trace, which all their members arrive at without a message:
 * the other side may not have the profiler, and the program's communicators are not ours to use.
 *
 * Members make communicators from a parent in the same order, so the parent's identity and a count
 * give the child's. One that may join two jobs is logged as a link, with what its two roots both
 * know, such as the port, and the timeline pairs the two sides. */
#ifndef NETBENCH_PROFILE_COUNT_IDENTITY_H
#define NETBENCH_PROFILE_COUNT_IDENTITY_H

#include "profile/count/call.h"

/* Gives a spawned job what its parent knows it by. */
#define SPAWN_TOKEN_VARIABLE "NETBENCH_TRACED_SPAWN"

void identities_start(uint64_t job_identity);

/* The number that this process calls a communicator by. A new one if the trace does not know it. */
uint32_t identity_serial(MPI_Comm comm);

/* When MPI destroys a communicator that had that serial, wherever it was freed. */
void identity_forget(MPI_Comm comm, uint32_t serial);

/* What a wrapper keeps from before its call until call_end. */
struct comm_change {
    MPI_Comm *handle, old;
    struct identity *identity;
    void (*finish)(struct call *call);
    void *context;
};

/* Before a call that makes a communicator, and before one that frees it. */
void identity_before_making(struct call *call, struct comm_change *change, MPI_Comm *made);
void identity_before_freeing(struct call *call, struct comm_change *change, MPI_Comm *comm);

/* The rest follow a call that succeeded, and only if job.traces. */

/* By all members of `parent`. The colour tells apart the results of splitting an intercommunicator.
 */
void identity_derived(struct call *call, MPI_Comm parent, int colour);

/* The duplicate may not be touched yet. */
void identity_promised(struct call *call, MPI_Comm parent);

/* By its own members only. `parent` may be MPI_COMM_NULL. */
void identity_grouped(struct call *call, MPI_Comm parent, uint64_t tag);
uint64_t identity_of_text(const char *text);

void identity_bridged(struct call *call, MPI_Comm comm, int leader, MPI_Comm bridge,
                      int remote_leader, int tag);
void identity_spawned(struct call *call, MPI_Comm comm, int root);
void identity_connected(struct call *call, MPI_Comm comm, int root, const char *port, bool accepts);
void identity_joined(struct call *call, int descriptor);

void identity_named(struct call *call, MPI_Comm comm, const char *name);

/* Only notes the communicator in the call's state. */
void identity_used(struct call *call, MPI_Comm comm);

#endif
