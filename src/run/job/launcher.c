#include "run/job/launcher.h"

#include "comm/library.h"
#include "system/launch.h"

#include <stdio.h>
#include <time.h>
#if SIMULATED
#include <simgrid/actor.h>
#endif

const struct launcher *launcher_in_use(void)
{
    char library[256] = "";
    if (!SIMULATED)
        library_version(library, sizeof library);
    return launched_by() ? launched_by() : launcher_for(NULL, library);
}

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
    const struct launcher *launcher = launched_by();
    const int started = launcher ? variable_number(launcher->size_variable) : 0;
    return started <= 1 ||
           FAIL(error,
                "the launcher and the MPI library do not match: %s is %d, but this job has 1 "
                "rank. %s",
                launcher->size_variable, started, launcher->mismatch);
}

int usage_failure(const struct error *error)
{
    if (launcher_is_first_rank())
        fprintf(stderr, "netbench: %s\n", error->text);
    else /* a launcher ends the job at the first failure, perhaps before the message is out */
        nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    return EXIT_BAD_INPUT;
}
