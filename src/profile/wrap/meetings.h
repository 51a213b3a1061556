/* Calls in which ranks may wait for each other, other than the collectives that move data. The
 * trace is told which belong together. Each of these follows a call that succeeded, in a traced
 * job. */
#ifndef NETBENCH_PROFILE_WRAP_MEETINGS_H
#define NETBENCH_PROFILE_WRAP_MEETINGS_H

#include "profile/count/call.h"
#include "profile/count/communicator.h"

/* Takes a turn on the communicator. */
struct meeting meet_on(const struct call *call, MPI_Comm comm);

void meet_again(const struct call *call, struct meeting *meeting);

void meet_for_window(const struct call *call, MPI_Comm comm, MPI_Win made);
void meet_at_fence(const struct call *call, MPI_Win window);

void meet_for_file(const struct call *call, MPI_Comm comm, MPI_File opened);
void meet_at_file(const struct call *call, MPI_File file);

#endif
