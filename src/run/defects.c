#include "run/defects.h"

#include <fnmatch.h>

static bool in_place_off_rank_zero(const struct job *job, const struct series *series)
{
    (void)job;
    return series->variant.value[SETTING_IN_PLACE] && series->variant.value[SETTING_ROOT] != 0;
}

static bool some_rank_is_idle(const struct job *job, const struct series *series)
{
    (void)series;
    return job->ranks > 2;
}

/* `library` and `kernels` are shell patterns. `when` is NULL for a defect that always shows. */
static const struct defect {
    const char *library, *kernels, *effect;
    bool (*when)(const struct job *job, const struct series *series);
} defects[] = {
    {"MPICH Version: 4.0*", "gather-persistent", "delivers wrong data"},
    {"MPICH Version: 4.0*", "allgather-persistent", "delivers wrong data from the second start"},
    {"MPICH Version: 4.0*", "scatter-persistent",
     "delivers wrong data from the second start, and aborts from 3 ranks"},
    {"MPICH Version: 4.0*", "reduce", "crashes in place at a root other than 0",
     in_place_off_rank_zero},
    {"Open MPI v5.*", "partitioned", "hangs unless every rank of the job takes part",
     some_rank_is_idle},
    {"SMPI*", "init", "takes no simulated time to start"},
    {"SMPI*", "*-local", "takes no simulated time to flush locally"},
    {"SMPI*", "*neighbor-*", "aborts in neighbourhood collectives"},
    {"SMPI*", "@(connect*|publish|lookup|spawn*)", "aborts in dynamic-process calls"},
};

void skip_what_library_cannot(const struct job *job, struct series *series, bool try_defective)
{
    const struct kernel *kernel = series->kernel;
    if (!kernel->time)
        series_skip(series, "needs MPI 4, and this library has MPI %d.%d", MPI_VERSION,
                    MPI_SUBVERSION);
    if (kernel->settings & TAKES(THREADS) &&
        (job->thread_level != MPI_THREAD_MULTIPLE || SIMULATED))
        series_skip(series, "needs MPI_THREAD_MULTIPLE, which this library does not provide");
    for (size_t i = 0; !try_defective && i < LENGTH(defects); i++) {
        const struct defect *defect = &defects[i];
        if (fnmatch(defect->library, job->library, FNM_EXTMATCH) == 0 &&
            fnmatch(defect->kernels, kernel->name, FNM_EXTMATCH) == 0 &&
            (!defect->when || defect->when(job, series)))
            series_skip(series, "known defect: this MPI library %s (--try-defective runs it)",
                        defect->effect);
    }
}
