/* The programs that start MPI jobs, and how each is told things. All advice on launching comes
 * from here. */
#ifndef NETBENCH_CLI_LAUNCHERS_H
#define NETBENCH_CLI_LAUNCHERS_H

#include "base/text.h"

enum launcher_option {
    LAUNCH_RANKS,        /* this many in all */
    LAUNCH_HOSTS,        /* this many hosts */
    LAUNCH_RANKS_A_HOST, /* this many on each */
    LAUNCH_BIND,         /* each rank to a core */
    LAUNCH_CORES_A_RANK, /* each rank to this many cores */
    LAUNCH_VARIABLE,     /* passes one on to every rank */
    LAUNCH_OPTIONS
};

struct launcher {
    const char *name;           /* as a run records it */
    const char *sign;           /* a variable that it sets for each rank */
    const char *size_variable;  /* the one that counts the ranks that it started */
    const char *local_variable; /* the one that numbers the ranks of a host */
    const char *library;        /* a shell pattern for the MPI library that brings it, or NULL */
    const char *command;
    /* In these, # stands for a number, @ for that many hosts' names, and $ for a variable. Flux
     * refuses ranks a host beside a count of ranks, and spreads them anyway, so it has NULL. */
    const char *options[LAUNCH_OPTIONS];
    const char *mismatch; /* the remedy if each rank finds itself alone */
};

/* One launcher may run under another, so the innermost come first. */
extern const struct launcher launchers[];
extern const size_t launcher_count;

/* The launcher of that name; failing that, the one that comes with the MPI library; failing that,
 * Hydra. Either text may be NULL. */
const struct launcher *launcher_for(const char *name, const char *library);

/* The option as it is typed: "-bind-to core:4". `variable` is NULL but for LAUNCH_VARIABLE. */
struct long_text launcher_option(const struct launcher *launcher, enum launcher_option option,
                                 uint64_t number, const char *variable);

/* The same after the launcher's command: "mpirun -bind-to core:4". */
struct long_text launcher_command(const struct launcher *launcher, enum launcher_option option,
                                  uint64_t number);

/* The whole command for one rank on each of a few hosts. */
struct long_text launcher_across_hosts(const struct launcher *launcher, uint64_t hosts);

#endif
