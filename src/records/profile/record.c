#include "records/profile/record.h"

#include <math.h>
#include <string.h>

const char *category_name(enum category category)
{
    static const char *const names[CATEGORY_COUNT] = {
        "gather", "scatter",        "reduce",  "broadcast", "all-to-all",
        "wait",   "point-to-point", "barrier", "one-sided", "other"};
    return names[category];
}

struct profile profile_blank(void)
{
    return (struct profile){.summary = {.seconds = (double)NAN,
                                        .profiled = spread_unknown(),
                                        .mpi = spread_unknown(),
                                        .energy = (double)NAN}};
}

bool costs_energy(const struct profile *profile)
{
    return profile->summary.cost && !strcmp(profile->summary.cost, "energy");
}
