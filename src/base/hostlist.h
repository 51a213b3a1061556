/* Lists of host names in Slurm's notation: "n[16-23,30],login1". */
#ifndef NETBENCH_BASE_HOSTLIST_H
#define NETBENCH_BASE_HOSTLIST_H

#include "base/base.h"

/* Sorts the names and folds them, each once. The caller frees the text; NULL if memory ran out. */
char *hostlist_fold(const char **names, size_t count);

/* Whether its brackets close, and hold only numbers and rising ranges. */
bool hostlist_is_valid(const char *list);

/* The list must be valid. It is never expanded, so its size does not matter. */
bool hostlist_has(const char *list, const char *name);

#endif
