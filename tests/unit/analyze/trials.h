/* Seeded trials of the gate, for the tests and for scripts/benchmarks/gate-power. */
#ifndef NETBENCH_TESTS_TRIALS_H
#define NETBENCH_TESTS_TRIALS_H

#include "analyze/compare/gate.h"

enum { SUITE_CASES = 175, SUITE_LAUNCHES = 56 };

/* tests/fixtures/launches.txt: real launches of the default suite, on 2 ranks of a two-core virtual
 * machine. A line is a kernel, a size, and each launch's median time in nanoseconds. */
struct launches {
    struct row_label labels[SUITE_CASES]; /* by kernel */
    size_t kernel_count, kernels[SUITE_CASES];
    uint64_t bytes[SUITE_CASES];
    double times[SUITE_LAUNCHES][SUITE_CASES];
};

/* From the root of the source. Aborts if that fails. */
const struct launches *real_launches(void);

enum noise {
    REAL_NOISE,  /* the real launches, drawn at random */
    QUIET_NOISE, /* synthetic: 2% shared by a launch, and 2% more in each case */
    ODD_NOISE    /* the same, but one launch in five takes 1.5 to 3 times as long */
};

enum slowed { EVERY_CASE, ONE_KERNEL, ONE_CASE }; /* which one is drawn anew in each trial */

struct trial {
    enum noise noise;
    size_t launches; /* a side, or in a history */
    enum slowed slowed;
    double factor;
};

/* Fills in `count` launches of the suite. */
void draw_launches(enum noise noise, size_t count, double (*times)[SUITE_CASES], uint64_t *seed);

/* The share of trials in which --fail-slower 5% has each outcome. */
struct shares {
    double of[OUTCOME_FAIL + 1];
};

struct shares try_gate(struct trial trial, size_t count);

#endif
