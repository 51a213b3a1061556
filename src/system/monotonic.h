/* The host's clock that never steps. */
#ifndef NETBENCH_SYSTEM_MONOTONIC_H
#define NETBENCH_SYSTEM_MONOTONIC_H

#include <stdint.h>
#include <time.h>

static inline uint64_t monotonic_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline double monotonic_seconds(void)
{
    return 1e-9 * (double)monotonic_nanoseconds();
}

#endif
