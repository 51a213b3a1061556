/* What the OSU micro-benchmarks and the Intel MPI Benchmarks call our kernels. */
#ifndef NETBENCH_PLAN_KERNEL_FACTS_H
#define NETBENCH_PLAN_KERNEL_FACTS_H

#include "base/base.h"

struct peer_name {
    const char *name; /* "osu_bw", "PingPong" */
    const char *kernel;
    /* An OSU program's title, between "OSU " and " Test", where it names this kernel alone. */
    const char *title;
};

extern const struct peer_name peer_names[];
extern const size_t peer_name_count;

/* Ignores case. NULL if there is no such name, or no kernel like it. */
const char *kernel_for_peer_name(const char *name);

/* NULL if OSU has none. */
const char *osu_title_of(const char *kernel);

/* What can be told from a kernel's name alone, for programs that hold no registry. */
bool kernel_is_collective(const char *kernel); /* in any form */
bool kernel_is_about_rate(const char *kernel); /* its figure is a rate rather than a time */

#endif
