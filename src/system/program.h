/* The running executable, and the files that are built or installed with it. */
#ifndef NETBENCH_SYSTEM_PROGRAM_H
#define NETBENCH_SYSTEM_PROGRAM_H

#include "core/base.h"

#include <limits.h>

bool program_path(char path[PATH_MAX]);

/* The path of `name` from the executable's directory, and whether anything is there. */
bool program_sibling(char path[PATH_MAX], const char *name);

/* The words as a line that a shell reads back, to be released with free(). NULL without memory. */
char *quote_command(char *const *words);

#endif
