/* Seeded random fat trees with planted faults, and how the diagnosis does on them. */
#ifndef NETBENCH_TESTS_FABRICS_H
#define NETBENCH_TESTS_FABRICS_H

#include "base/base.h"

#include <stdio.h>

struct score {
    uint64_t fabrics, with_findings, with_unsettled;
    uint64_t faults, named;  /* by the right kind and place */
    uint64_t lost_a_host;    /* fabrics in which a healthy host is excluded */
    double longest, typical; /* the diagnosis's measurements over the rounds': the most, the mean */
};

/* Each fabric has 2 to 16 leaves of 4 to 16 hosts, some drained; as many spines, or half or a
 * quarter as many; routes by destination or hashed; and 3% of noise, with 3% of figures halved. A
 * fault slows by 20% or more. What goes wrong is told to `log`, unless that is NULL. */
struct score score_fabrics(uint64_t first_seed, uint64_t count, size_t faults, FILE *log);

#endif
