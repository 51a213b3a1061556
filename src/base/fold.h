/* Sets of ranks or CPUs as short text, in the notation of taskset: "0-3,8" and "0-96:8". */
#ifndef NETBENCH_BASE_FOLD_H
#define NETBENCH_BASE_FOLD_H

#include "base/base.h"

#include <stdio.h>

/* `numbers` ascend. */
void write_folded(FILE *out, const int *numbers, size_t count);

bool folded_has(const char *text, int number);

#endif
