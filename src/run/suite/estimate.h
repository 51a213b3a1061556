/* An early word on how long a run will take, if that is minutes. */
#ifndef NETBENCH_RUN_SUITE_ESTIMATE_H
#define NETBENCH_RUN_SUITE_ESTIMATE_H

#include "run/suite/selection.h"

/* What the first series has shown of the network. Start from zeros. */
struct run_estimate {
    uint64_t figures;
    double latency, byte_seconds;
    bool told;
};

/* Takes the first figure of each size of the run's first series, smallest first. Warns, once, when
 * they show that the selection will take long. */
void estimate_take(struct run_estimate *estimate, const struct selection *selection,
                   const struct case_record *record);

#endif
