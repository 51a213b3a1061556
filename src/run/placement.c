#include "run/placement.h"

#include "system/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { FAULTS = BINDING_OVERSUBSCRIBED + 1 };

static enum binding_fault judge_own_binding(const struct job *job, const struct binding *binding)
{
    MPI_Comm host = MPI_COMM_NULL;
    int ranks_here = 0;
    MPI_Comm_split(job->comm, job->hosts.map.host_of[job->rank], job->rank, &host);
    MPI_Comm_size(host, &ranks_here);
    struct core_use *use = allocate(1, sizeof *use);
    core_use_add(use, binding);
    MPI_Allreduce(MPI_IN_PLACE, use, 2 * MOST_CPUS, MPI_INT, MPI_SUM, host);
    MPI_Comm_free(&host);
    const enum binding_fault fault = binding_judge(binding, use, ranks_here);
    free(use);
    return fault;
}

static void warn_of_binding(struct job *job, enum binding_fault fault, int count, int first)
{
    const char *host = host_name_of(&job->hosts, first);
    const char *option = strstr(job->library, "Open MPI") ? "--bind-to core" : "-bind-to core";
    if (fault == BINDING_OVERSUBSCRIBED)
        job_warn(job,
                 "more ranks than cores on %s (%d of %d ranks share cores), so times include waits "
                 "for the scheduler: lower mpirun's -np, then add %s",
                 host, count, job->ranks, option);
    else if (fault == BINDING_SHARED_CORE)
        job_warn(job,
                 "%d of %d ranks share a core (first: rank %d on %s), so times include waits for "
                 "the scheduler: give each its own with mpirun %s or srun --cpu-bind=cores",
                 count, job->ranks, first, host, option);
    else
        job_warn(job,
                 "%d of %d ranks are not bound to cores, so their times can wander: use mpirun %s "
                 "or srun --cpu-bind=cores",
                 count, job->ranks, option);
}

void placement_survey(struct job *job, char *description, size_t size)
{
    if (job->hosts.map.hosts == 1)
        job_warn(job,
                 "all ranks are on one host, so this measures shared memory and no network: use "
                 "mpirun %s or srun -N 2",
                 strstr(job->library, "Open MPI") ? "--host A,B" : "-hosts A,B");
    if (SIMULATED) {
        snprintf(description, size, "simulated");
        return;
    }
    struct binding binding;
    const bool known = cpu_binding(&binding, "");
    const enum binding_fault fault = judge_own_binding(job, &binding);
    int counts[FAULTS] = {0}, firsts[FAULTS] = {INT_MAX, INT_MAX, INT_MAX, INT_MAX};
    counts[fault] = 1;
    firsts[fault] = job->rank;
    MPI_Allreduce(MPI_IN_PLACE, counts, FAULTS, MPI_INT, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, firsts, FAULTS, MPI_INT, MPI_MIN, job->comm);
    for (int kind = BINDING_UNBOUND; kind < FAULTS; kind++)
        if (counts[kind])
            warn_of_binding(job, (enum binding_fault)kind, counts[kind], firsts[kind]);
    if (known)
        snprintf(description, size, "%d of %d ranks have cores of their own; rank 0 is on CPU %s",
                 counts[BINDING_FINE], job->ranks, binding.cpus);
    else
        snprintf(description, size, "unknown");
}
