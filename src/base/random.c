#include "base/random.h"

uint64_t random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return random_mix(*state);
}

uint64_t hash_text(const char *text)
{
    uint64_t hash = 1;
    for (; *text; text++)
        hash = random_mix(hash + (unsigned char)*text);
    return hash;
}

enum { FEISTEL_STEPS = 8 };

/* A Feistel network permutes the next power of four; results past `count` go round again. */
static uint64_t permute(uint64_t index, uint64_t count, uint64_t seed, bool backwards)
{
    unsigned half_bits = 2;
    while (half_bits < 32 && count > UINT64_C(1) << 2 * half_bits)
        half_bits++;
    const uint64_t mask = (UINT64_C(1) << half_bits) - 1, key = random_next(&seed);
    do {
        uint64_t halves[2] = {index & mask, index >> half_bits};
        for (uint64_t i = 0; i < FEISTEL_STEPS; i++) {
            const uint64_t step = backwards ? FEISTEL_STEPS - 1 - i : i;
            halves[step % 2] ^= random_mix(key + (step << 32) + halves[1 - step % 2]) & mask;
        }
        index = halves[1] << half_bits | halves[0];
    } while (index >= count);
    return index;
}

uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed)
{
    return permute(index, count, seed, false);
}

uint64_t unshuffled(uint64_t index, uint64_t count, uint64_t seed)
{
    return permute(index, count, seed, true);
}
