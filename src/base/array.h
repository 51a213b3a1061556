/* The one growing array: a pointer and a count, with a capacity that follows from the count. */
#ifndef NETBENCH_BASE_ARRAY_H
#define NETBENCH_BASE_ARRAY_H

#include "base/base.h"

/* Makes room for `more` elements after `count`, in a heap array that has only ever grown through
 * here, from NULL. `array` is the pointer's address. False, with no change, if memory ran out. */
bool array_reserve(void *array, size_t count, size_t more, size_t size);

#define RESERVE(array, count, more) array_reserve((void *)&(array), count, more, sizeof *(array))

#endif
