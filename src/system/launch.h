/* What a launcher leaves in the environment of the processes that it starts. */
#ifndef NETBENCH_SYSTEM_LAUNCH_H
#define NETBENCH_SYSTEM_LAUNCH_H

/* -1 if the variable is not set. */
int variable_number(const char *name);

/* 0 without a launcher. */
int launched_rank(void);

#endif
