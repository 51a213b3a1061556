/* Seeded noise: uniform strictly between 0 and 1, and normal with mean 0 and deviation 1. */
#ifndef NETBENCH_TESTS_NOISE_H
#define NETBENCH_TESTS_NOISE_H

#include "base/random.h"

#include <math.h>

static inline double random_uniform(uint64_t *state)
{
    return ldexp((double)(random_next(state) >> 12) + 0.5, -52);
}

static inline double random_normal(uint64_t *state)
{
    const double radius = sqrt(-2 * log(random_uniform(state)));
    return radius * cos(2 * M_PI * random_uniform(state));
}

#endif
