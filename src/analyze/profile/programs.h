/* The profiles among the results. Those of one system are repeats of one program's run. */
#ifndef NETBENCH_ANALYZE_PROFILE_PROGRAMS_H
#define NETBENCH_ANALYZE_PROFILE_PROGRAMS_H

#include "analyze/model/results.h"

struct program {
    const char *name;
    const struct run *const *repeats; /* shortest first */
    size_t count;
    const struct run *run; /* the middle one, which stands for them where one is needed */
};

struct programs {
    const struct program *list;
    size_t count;
};

/* Works out the totals that a sparse file leaves out. results_load ends with this. */
void profiles_complete(struct results *results);

/* In the order of their systems, and kept in the results' arena. Systems that hold nothing but
 * profiles move past `system_count`, out of the way of the code for cases, so call it once. */
struct programs take_programs(struct results *results);

/* The profile's histogram, and one range at the mean size for each call that moves data and is not
 * in it, sorted by call, communicator size and size. Returns their count. */
size_t operations_of(struct arena *arena, const struct run *run,
                     const struct histogram_record **operations);

/* 0 for empty messages, and n for a mean size from 2^(n-1) up to 2^n. */
enum { SIZE_RANGES = 52 };
size_t size_range_of(const struct histogram_record *bin);

bool costs_energy(const struct profile *profile);

#endif
