/* Seeded pseudo-random numbers that are the same on every rank and every platform. */
#ifndef NETBENCH_BASE_RANDOM_H
#define NETBENCH_BASE_RANDOM_H

#include "base/base.h"

/* Scrambles 64 bits, one to one (the SplitMix64 finaliser). */
static inline uint64_t random_mix(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Any value of `state` is a seed. */
uint64_t random_next(uint64_t *state);

uint64_t hash_text(const char *text);

/* Where `index` goes in the shuffle of 0...count-1 that `seed` picks, and where it came from.
 * Constant memory and expected time, so a rank finds its partners without the whole list. */
uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed);
uint64_t unshuffled(uint64_t index, uint64_t count, uint64_t seed);

#endif
