/* Settings are the options that change what a kernel does, and so are part of a case's identity.
 * Each takes a list, and a kernel runs once for every combination of those that apply to it. */
#ifndef NETBENCH_PLAN_SETTINGS_H
#define NETBENCH_PLAN_SETTINGS_H

#include "base/base.h"

enum setting {
    SETTING_TAIL,
    SETTING_SYNC,
    SETTING_WINDOW,
    SETTING_BUFFERS,
    SETTING_COLD,
    SETTING_MISALIGN,
    SETTING_DATATYPE,
    SETTING_OP,
    SETTING_STRIDE,
    SETTING_BLOCK,
    SETTING_IN_PLACE,
    SETTING_ROOT,
    SETTING_TEST_CALLS,
    SETTING_DIMS,
    SETTING_RMA_SYNC,
    SETTING_RMA_WINDOW,
    SETTING_PARTITIONS,
    SETTING_DEPTH,
    SETTING_THREADS,
    SETTING_COUNT
};

/* For sets of settings: TAKES(ROOT) | TAKES(OP). */
#define TAKES(name) (1U << SETTING_##name)

#define SYNC_CHOICES "barrier|clock|none"
enum sync { SYNC_BARRIER, SYNC_CLOCK, SYNC_NONE };

#define BUFFERS_CHOICES "reuse|distinct"
enum { BUFFERS_REUSE, BUFFERS_DISTINCT };

#define RMA_SYNC_CHOICES "flush|lock|fence|pscw"
enum rma_sync { RMA_FLUSH, RMA_LOCK, RMA_FENCE, RMA_PSCW };

#define RMA_WINDOW_CHOICES "allocate|create|dynamic"
enum { WINDOW_ALLOCATE, WINDOW_CREATE, WINDOW_DYNAMIC };

#define ROOT_ROTATES UINT64_MAX

/* One value of each setting. 0 is off, the first choice, or "calibrate" for the window. */
struct variant {
    uint64_t value[SETTING_COUNT];
    unsigned recorded; /* the set that the case's parameters name: those away from their default */
};

#endif
