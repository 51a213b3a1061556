/* What an executable or a shared library of this host's kind says about itself. */
#ifndef NETBENCH_SYSTEM_EXECUTABLE_H
#define NETBENCH_SYSTEM_EXECUTABLE_H

#include "base/base.h"

/* All false for any other file, such as a script, and for one that cannot be read. */
struct executable {
    bool is_static, has_symbol_table;
    /* Those it needs whose names start with "libmpi", each after a space. */
    char mpi_libraries[256];
};

struct executable executable_inspect(const char *path);

#endif
