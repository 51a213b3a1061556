#include "analyze/profile/items.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_kind_and_cost(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->cost > b->cost ? -1 : a->cost < b->cost ? 1 : strcmp(a->name, b->name);
}

static struct item item_of_call(enum item_kind kind, const struct call_record *call)
{
    return (struct item){kind,           call->name,     call->calls,
                         call->time.avg, call->time.min, call->time.max};
}

size_t items_of(struct arena *arena, const struct profile *profile, const struct item **items)
{
    const struct profile_summary *summary = &profile->summary;
    const size_t room = 2 + profile->category_count + profile->call_count + profile->region_count;
    struct item *list = arena_array(arena, room, sizeof *list), *next = list + 2;
    list[0] = (struct item){ITEM_TOTAL, "run", 0, summary->seconds, NAN, NAN};
    list[1] =
        (struct item){ITEM_TOTAL, "MPI", 0, summary->mpi.avg, summary->mpi.min, summary->mpi.max};
    for (size_t i = 0; i < profile->category_count; i++) {
        *next++ = item_of_call(ITEM_CATEGORY, &profile->categories[i]);
        list[1].calls = saturating_add(list[1].calls, profile->categories[i].calls);
    }
    for (size_t i = 0; i < profile->call_count; i++)
        *next++ = item_of_call(ITEM_CALL, &profile->calls[i]);
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct region_record *region = &profile->regions[i];
        *next++ = (struct item){costs_energy(profile) ? ITEM_ENERGY_REGION : ITEM_REGION,
                                region->name,
                                region->calls,
                                region->inclusive.avg,
                                region->inclusive.avg,
                                region->inclusive.max};
    }
    size_t count = 0;
    for (size_t i = 0; i < room; i++)
        if (list[i].cost > 0)
            list[count++] = list[i];
    qsort(list, count, sizeof *list, by_kind_and_cost);
    *items = list;
    return count;
}
