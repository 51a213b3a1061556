/* The named costs of a profile in one form, for the code that ranks, draws and compares them. */
#ifndef NETBENCH_ANALYZE_PROFILE_ITEMS_H
#define NETBENCH_ANALYZE_PROFILE_ITEMS_H

#include "analyze/profile/programs.h"

enum item_kind { ITEM_TOTAL, ITEM_CATEGORY, ITEM_CALL, ITEM_REGION, ITEM_ENERGY_REGION };

struct item {
    enum item_kind kind;
    const char *name;
    uint64_t calls;
    double cost;      /* the mean over the ranks; a region's is inclusive */
    double low, high; /* of any rank, or NAN */
};

/* Those with a cost above zero, costliest first within each kind. Returns their count. */
size_t items_of(struct arena *arena, const struct profile *profile, const struct item **items);

#endif
