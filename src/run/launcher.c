#include "run/launcher.h"

#include "comm/library.h"
#include "system/launch.h"

#include <stdio.h>
#include <time.h>
#if SIMULATED
#include <simgrid/actor.h>
#endif

int launcher_rank(void)
{
    int rank = launched_rank();
#if SIMULATED
    rank = (int)sg_actor_self_get_pid() - 1;
#endif
    return rank;
}

bool launcher_is_first_rank(void)
{
    return launcher_rank() == 0;
}

bool launcher_agrees_on_one_rank(struct error *error)
{
    /* Innermost first. SLURM_NTASKS is set for a whole batch job, and proves nothing. */
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const int started = variable_number(names[i]);
        if (started > 1)
            return FAIL(error,
                        "the launcher and the MPI library do not match: %s is %d, but this job "
                        "has 1 rank. Use the mpirun of the library that netbench was built with",
                        names[i], started);
    }
    return true;
}

int usage_failure(const struct error *error)
{
    if (launcher_is_first_rank())
        fprintf(stderr, "netbench: %s\n", error->text);
    else /* a launcher ends the job at the first failure, perhaps before the message is out */
        nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    return EXIT_BAD_INPUT;
}
