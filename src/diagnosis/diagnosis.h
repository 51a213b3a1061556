/* From the links of a scan to the hosts, groups and links at fault.
 *
 * Other traffic and noise only ever slow a measurement down. So one good figure clears a suspect,
 * and blame takes repeated measurements alone, in turn with healthy pairs of the same kind. */
#ifndef NETBENCH_DIAGNOSIS_DIAGNOSIS_H
#define NETBENCH_DIAGNOSIS_DIAGNOSIS_H

#include "diagnosis/schedule.h"
#include "records/scan/record.h"

/* The network, as the diagnosis asks it for more figures. No end is in two flows of one call, and
 * nothing else runs meanwhile. Each returns false once there is no time left. */
struct prober {
    /* The latency (METRIC_LATENCY) or the rate (METRIC_SEND) of each flow, all at once. */
    bool (*measure)(void *context, enum link_metric metric, const struct flow *flows, size_t count,
                    double *values);
    /* The sum of the flows' rates, while all of them keep sending. */
    bool (*load)(void *context, const struct flow *flows, size_t count, double *rate);
    void *context;
};

/* Adds to the findings and to the unsettled suspects of `results`, and sets its tiers. `links` is
 * one pass of the scan, and takes each better figure that turns up. `host_of` gives each end's host
 * in a scan of ranks, and is otherwise NULL. False if memory ran out. */
bool diagnose(struct link_table *links, const int *host_of, const struct prober *prober,
              struct scan_results *results);

#endif
