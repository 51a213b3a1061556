/* A launcher starts a spawned job with its own environment, not the parent's, so a preloaded
 * profiler would not reach it. Before a spawn, these put env(1), with the profiler and its
 * settings, in front of each command. They leave the arguments alone unless every command is
 * plainly an executable file, so that a spawn that would fail still does, and in the same way. */
#ifndef NETBENCH_PROFILE_COUNT_SPAWN_H
#define NETBENCH_PROFILE_COUNT_SPAWN_H

#include "profile/count/call.h"

void spawn_profiled(struct call *call, const char **command, char ***words, MPI_Info info, int root,
                    MPI_Comm comm);
void spawn_all_profiled(struct call *call, int count, char ***commands, char ****words,
                        const MPI_Info *infos, int root, MPI_Comm comm);

/* The value of SPAWN_TOKEN_VARIABLE for the job, given the call's context. NULL if it has none. */
const char *spawn_token(const void *context);

#endif
