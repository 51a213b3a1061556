#include "run/defects.h"

#include <fnmatch.h>

/* `library` and `kernels` are shell patterns. A row with `settings` holds only when one of those is
 * away from its default. */
static const struct defect {
    const char *library, *kernels;
    unsigned settings;
    const char *effect;
} defects[] = {
    {"MPICH Version: 4.0*", "gather-persistent", 0, "delivers wrong data"},
    {"MPICH Version: 4.0*", "allgather-persistent", 0, "delivers wrong data from the second start"},
    {"MPICH Version: 4.0*", "scatter-persistent", 0,
     "delivers wrong data from the second start, and aborts from 3 ranks"},
    {"SMPI*", "init", 0, "takes no simulated time to start"},
    {"SMPI*", "*neighbor-*", 0, "aborts in neighbourhood collectives"},
    {"SMPI*", "@(connect*|publish|lookup|spawn*)", 0, "aborts in dynamic-process calls"},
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
            (!defect->settings || defect->settings & series->variant.recorded))
            series_skip(series, "known defect: this MPI library %s (--try-defective runs it)",
                        defect->effect);
    }
}
