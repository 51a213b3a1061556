/* What can go wrong between the profiler and the program that it is loaded into. */
#ifndef NETBENCH_PROFILE_STATE_LOADING_H
#define NETBENCH_PROFILE_STATE_LOADING_H

#include "base/base.h"

/* Returns only if the program uses the MPI library that the profiler was built for: another's
 * handles cannot even be passed on. Otherwise it says so and, given the arguments of a program that
 * has not begun, starts it afresh without the profiler. Failing that, it exits with status 2. */
void loading_check_library(char **argv);

/* At the exit of a process whose MPI_Init was not seen: says why, if a profile was to be expected.
 */
void loading_explain_silence(bool saw_calls);

/* The path that the profiler was loaded from. */
const char *loading_own_path(void);

/* The address of a symbol in the loaded object of that path, or in what it links. May be NULL. */
void *loading_symbol(const char *path, const char *name);

#endif
