/* The commands of the MPI program. Each takes argv from its own name on, and returns the exit
 * status. `typed` is the whole command line, quoted, for the run record. */
#ifndef NETBENCH_RUN_JOB_COMMANDS_H
#define NETBENCH_RUN_JOB_COMMANDS_H

int run_command(int argc, char **argv, const char *typed);
int scan_command(int argc, char **argv, const char *typed);
int congestion_command(int argc, char **argv, const char *typed);
int list_command(int argc, char **argv);

/* argv[0] is "profile". Replaces this process by the user's program, with the profiler preloaded,
 * so it must come before MPI_Init. Returns an exit status after --help or a failure. */
int profile_command(int argc, char **argv);

#endif
