#include "cli/launchers.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static const char own_mpirun[] = "Use the mpirun of the library that netbench was built with";

/* clang-format off */
const struct launcher launchers[] = {
    {"open-mpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "Open MPI*", "mpirun",
     {"-np #", "--host @", "--map-by ppr:#:node", "--bind-to core", "--map-by slot:PE=#", "-x $"},
     own_mpirun},
    {"intel-mpi", "I_MPI_HYDRA_UUID", "PMI_SIZE", "MPI_LOCALRANKID", "Intel(R) MPI*", "mpirun",
     {"-np #", "-hosts @", "-ppn #", "-genv I_MPI_PIN_DOMAIN core", "-genv I_MPI_PIN_DOMAIN #",
      "-genv $ VALUE"},
     own_mpirun},
    {"pals", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", NULL, "mpiexec",
     {"-n #", "--hosts @", "--ppn #", "--cpu-bind core", "--depth # --cpu-bind depth",
      "--env $=VALUE"},
     "Build netbench with the system's own compiler wrapper: make MPICC=cc"},
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL, "flux run",
     {"-n #", "-N #", NULL, "-o cpu-affinity=per-task",
      "--cores-per-task=# -o cpu-affinity=per-task", "--env=$"},
     "Start it with flux run -o pmi=simple for MPICH and its kin, or -o pmi=pmix for Open MPI 5"},
    {"hydra", "MPI_LOCALRANKID", "PMI_SIZE", "MPI_LOCALRANKID", "*", "mpirun",
     {"-np #", "-hosts @", "-ppn #", "-bind-to core", "-bind-to core:#", "-genv $ VALUE"},
     own_mpirun},
    /* SLURM_NTASKS and SLURM_PROCID are set for a batch script too, and prove nothing. */
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL, "srun",
     {"-n #", "-N #", "--ntasks-per-node=#", "--cpu-bind=cores",
      "--cpus-per-task=# --cpu-bind=cores", "--export=ALL,$"},
     "Start it with srun --mpi=pmi2 for MPICH, Intel MPI and MVAPICH, or srun --mpi=pmix for "
     "Open MPI; srun --mpi=list names what this Slurm has"},
};
/* clang-format on */
const size_t launcher_count = LENGTH(launchers);

const struct launcher *launcher_for(const char *name, const char *library)
{
    for (size_t i = 0; name && i < launcher_count; i++)
        if (!strcmp(launchers[i].name, name))
            return &launchers[i];
    const struct launcher *launcher = launchers;
    while (!launcher->library || fnmatch(launcher->library, library ? library : "", 0) != 0)
        launcher++;
    return launcher;
}

struct long_text launcher_option(const struct launcher *launcher, enum launcher_option option,
                                 uint64_t number, const char *variable)
{
    struct long_text text = {""};
    for (const char *c = launcher->options[option]; c && *c; c++)
        if (*c == '#')
            long_text_add(&text, "", "%" PRIu64, number);
        else if (*c == '$')
            long_text_add(&text, "", "%s", variable);
        else if (*c != '@')
            long_text_add(&text, "", "%c", *c);
        else
            for (uint64_t host = 0; host < number; host++)
                long_text_add(&text, host ? "," : "", "%c", (int)('A' + host));
    return text;
}

static void add_option(struct long_text *text, const struct launcher *launcher,
                       enum launcher_option option, uint64_t number)
{
    if (launcher->options[option])
        long_text_add(text, " ", "%s", launcher_option(launcher, option, number, NULL).text);
}

struct long_text launcher_command(const struct launcher *launcher, enum launcher_option option,
                                  uint64_t number)
{
    struct long_text text = text_of("%s", launcher->command);
    add_option(&text, launcher, option, number);
    return text;
}

struct long_text launcher_across_hosts(const struct launcher *launcher, uint64_t hosts)
{
    struct long_text text = launcher_command(launcher, LAUNCH_RANKS, hosts);
    add_option(&text, launcher, LAUNCH_HOSTS, hosts);
    add_option(&text, launcher, LAUNCH_RANKS_A_HOST, 1);
    return text;
}
