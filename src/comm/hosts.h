/* Which host each rank is on. Ranks share a host when MPI gives them the same processor name. */
#ifndef NETBENCH_COMM_HOSTS_H
#define NETBENCH_COMM_HOSTS_H

#include "comm/library.h"
#include "core/pairing.h"

struct hosts {
    struct host_map map;
    const char **names; /* by host, whole and opaque */
    int *numbers;
    char *text;
};

/* Collective. Every rank gets the same answer, which is false if any ran out of memory. */
bool hosts_discover(struct hosts *hosts, MPI_Comm comm);
void hosts_free(struct hosts *hosts);

static inline const char *host_name_of(const struct hosts *hosts, int rank)
{
    return hosts->names[hosts->map.host_of[rank]];
}

#endif
