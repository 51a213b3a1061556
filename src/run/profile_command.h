/* `netbench profile`. */
#ifndef NETBENCH_RUN_PROFILE_COMMAND_H
#define NETBENCH_RUN_PROFILE_COMMAND_H

/* argv[0] is "profile". Replaces this process by the user's program, with the profiler preloaded,
 * so it must come before MPI_Init. Returns an exit status after --help or a failure. */
int profile_command(int argc, char **argv);

#endif
