#include "records/profile/record.h"

#include <string.h>

const char *category_name(enum category category)
{
    static const char *const names[CATEGORY_COUNT] = {
        "gather", "scatter",        "reduce",  "broadcast", "all-to-all",
        "wait",   "point-to-point", "barrier", "one-sided", "other"};
    return names[category];
}

bool costs_energy(const struct profile *profile)
{
    return profile->summary.cost && !strcmp(profile->summary.cost, "energy");
}
