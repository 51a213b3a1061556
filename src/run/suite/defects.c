#include "run/suite/defects.h"

#include "system/launch.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool in_place_off_rank_zero(const struct job *job, const struct series_plan *series)
{
    (void)job;
    return series->variant.value[SETTING_IN_PLACE] && series->variant.value[SETTING_ROOT] != 0;
}

static bool some_rank_is_idle(const struct job *job, const struct series_plan *series)
{
    (void)series;
    return job->ranks > 2;
}

static bool has_no_free_slot(const struct job *job, const struct series_plan *series)
{
    (void)series;
    const int *slots = NULL;
    int known = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &slots, &known);
    /* Open MPI 4 and 5 each have a way to allow more ranks than slots. */
    const char *policy = getenv("PRTE_MCA_rmaps_default_mapping_policy");
    const bool may_oversubscribe = variable_number("OMPI_MCA_rmaps_base_oversubscribe") > 0 ||
                                   (policy && strcasestr(policy, ":oversubscribe"));
    return !may_oversubscribe && (!known || *slots <= job->ranks);
}

static bool on_device_memory(const struct job *job, const struct series_plan *series)
{
    (void)job;
    return side_memory(&series->variant, true) == MEMORY_DEVICE ||
           side_memory(&series->variant, false) == MEMORY_DEVICE;
}

#define MPICH_4_0_AND_INTEL "@(MPICH Version: 4.0*|Intel?R? MPI Library 2021.*)"

/* `library` and `kernels` are shell patterns, the second for a kernel or its group. `when` is NULL
 * for a defect that always shows. */
static const struct defect {
    const char *library, *kernels, *effect;
    bool (*when)(const struct job *job, const struct series_plan *series);
} defects[] = {
    {MPICH_4_0_AND_INTEL, "gather-persistent", "delivers wrong data"},
    {MPICH_4_0_AND_INTEL, "allgather-persistent", "delivers wrong data from the second start"},
    {MPICH_4_0_AND_INTEL, "scatter-persistent",
     "delivers wrong data from the second start, and aborts from 3 ranks"},
    {"MVAPICH Version: 4.*", "scatter-persistent", "delivers wrong data"},
    {"MPICH Version: 4.0*", "reduce", "crashes in place at a root other than 0",
     in_place_off_rank_zero},
    {"Open MPI v5.*", "partitioned", "hangs unless every rank of the job takes part",
     some_rank_is_idle},
    {"Open MPI*", "spawn*", "cannot spawn when every slot is in use: leave one free",
     has_no_free_slot},
    {"Open MPI v[1-5].*", "@(i@(*reduce*|*scan)|@(*reduce*|*scan)-persistent)",
     "crashes in non-blocking and persistent reductions of device memory", on_device_memory},
    {"Open MPI v[1-5].*", "rma", "aborts in one-sided calls on device memory", on_device_memory},
    {"SMPI*", "init", "takes no simulated time to start"},
    {"SMPI*", "*-local", "takes no simulated time to flush locally"},
    {"SMPI*", "*neighbor-*", "aborts in neighbourhood collectives"},
    {"SMPI*", "@(connect*|publish|lookup|spawn*)", "aborts in dynamic-process calls"},
};

void skip_what_library_cannot(const struct job *job, struct series_plan *series, bool try_defective)
{
    const struct kernel *kernel = series->kernel;
    if (!kernel->time)
        series_skip(series, "needs MPI 4, and this library has MPI %d.%d", MPI_VERSION,
                    MPI_SUBVERSION);
    if (kernel->settings & TAKES(THREADS) &&
        (job->thread_level != MPI_THREAD_MULTIPLE || SIMULATED))
        series_skip(series, "needs MPI_THREAD_MULTIPLE, which this library does not provide");
    if (try_defective || series->variant.value[SETTING_BACKEND] != BACKEND_MPI)
        return;
    for (size_t i = 0; i < LENGTH(defects); i++) {
        const struct defect *defect = &defects[i];
        if (fnmatch(defect->library, job->library, FNM_EXTMATCH) == 0 &&
            (fnmatch(defect->kernels, kernel->name, FNM_EXTMATCH) == 0 ||
             !strcmp(defect->kernels, kernel->group)) &&
            (!defect->when || defect->when(job, series)))
            series_skip(series, "known defect: this MPI library %s (--try-defective runs it)",
                        defect->effect);
    }
}
