#include "base/fold.h"
#include "cli/launchers.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static const struct launcher *named(const char *name)
{
    const struct launcher *launcher = launcher_for(name, NULL);
    cr_assert_str_eq(launcher->name, name);
    return launcher;
}

Test(launchers, each_has_its_own_words)
{
    cr_assert_str_eq(launcher_across_hosts(named("hydra"), 2).text,
                     "mpirun -np 2 -hosts A,B -ppn 1");
    cr_assert_str_eq(launcher_across_hosts(named("open-mpi"), 3).text,
                     "mpirun -np 3 --host A,B,C --map-by ppr:1:node");
    cr_assert_str_eq(launcher_across_hosts(named("srun"), 4).text,
                     "srun -n 4 -N 4 --ntasks-per-node=1");
    cr_assert_str_eq(launcher_across_hosts(named("flux"), 2).text, "flux run -n 2 -N 2");
    cr_assert_str_eq(launcher_command(named("pals"), LAUNCH_CORES_A_RANK, 8).text,
                     "mpiexec --depth 8 --cpu-bind depth");
    cr_assert_str_eq(launcher_option(named("intel-mpi"), LAUNCH_VARIABLE, 0, "FI_X").text,
                     "-genv FI_X VALUE");
}

Test(launchers, without_one_the_library_decides)
{
    cr_assert(launcher_for(NULL, "Open MPI v4.1.6") == named("open-mpi"));
    cr_assert(launcher_for("later", "Intel(R) MPI Library 2021.17") == named("intel-mpi"));
    cr_assert(launcher_for(NULL, NULL) == named("hydra"));
}

static void assert_folded(const int *numbers, size_t count, const char *expected)
{
    char text[64] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    write_folded(out, numbers, count);
    fclose(out);
    cr_assert_str_eq(text, expected);
}

Test(fold, runs_and_strides_shrink)
{
    assert_folded((int[]){5}, 1, "5");
    assert_folded((int[]){0, 1, 2, 3, 8}, 5, "0-3,8");
    assert_folded((int[]){0, 64, 65, 66}, 4, "0,64-66");
    int ranks[10000];
    for (int i = 0; i < 10000; i++)
        ranks[i] = 3 + 128 * i;
    assert_folded(ranks, LENGTH(ranks), "3-1279875:128");
}
