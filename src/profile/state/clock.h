/* The profiler's clock: the processor's time-stamp counter where it runs at one rate through every
 * sleep state, and the monotonic clock elsewhere. */
#ifndef NETBENCH_PROFILE_STATE_CLOCK_H
#define NETBENCH_PROFILE_STATE_CLOCK_H

#include "base/base.h"
#include "system/monotonic.h"

extern bool clock_is_tsc;

/* Once, before anything else here. Takes 2 ms to measure the counter's rate. */
void clock_choose(const char *root);

double clock_seconds(uint64_t ticks);

/* This clock and the monotonic one at one moment. */
struct instant {
    uint64_t ticks, nanoseconds;
};

struct instant clock_read_both(void);

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (clock_is_tsc)
        return __builtin_ia32_rdtsc();
#endif
    return monotonic_nanoseconds();
}

/* 0 if a thread moved to a processor whose counter is a little behind. */
static inline uint64_t clock_between(uint64_t start, uint64_t stop)
{
    return stop > start ? stop - start : 0;
}

#endif
