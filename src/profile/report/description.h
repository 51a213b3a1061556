/* What the profile's run record says about the program and the system. */
#ifndef NETBENCH_PROFILE_REPORT_DESCRIPTION_H
#define NETBENCH_PROFILE_REPORT_DESCRIPTION_H

#include "records/record.h"

/* Before the program can change its arguments. Sets job.program and job.command. */
void description_take_command(char **argv);

/* During MPI_Init. Not collective. */
void description_take_system(void);

/* Lacks the ranks, hosts and warnings. Its texts last as long as the process. */
struct run_record description_of_run(void);

#endif
