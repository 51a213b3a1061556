#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* The least power of two that holds them. */
static size_t capacity_for(size_t count)
{
    return count > SIZE_MAX / 2 ? SIZE_MAX
           : count < 2          ? 1
                                : (size_t)2 << (63 - __builtin_clzll(count - 1));
}

bool array_reserve(void *array, size_t count, size_t more, size_t size)
{
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    const size_t needed = saturating_add(count, more);
    if (items && needed <= capacity_for(count))
        return true;
    items = realloc(items, max_u64(1, saturating_multiply(capacity_for(needed), size)));
    if (items)
        memcpy(array, &items, sizeof items);
    return items;
}
