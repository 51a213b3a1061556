#include "comm/hosts.h"

#include "core/random.h"

#include <stdlib.h>
#include <string.h>

static bool all_ranks(bool mine, MPI_Comm comm)
{
    int everywhere = mine;
    LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, comm);
    return everywhere;
}

struct entry {
    uint64_t key, size; /* of a rank's host name, with its terminator */
};

/* On rank 0: numbers the hosts, and says which bytes each rank sends, which is its name if it is
 * the first on its host. Returns the bytes in all, or -1. */
static int lay_out_names(struct hosts *hosts, const struct entry *entries, int *sizes, int *offsets)
{
    const int ranks = hosts->map.ranks;
    uint64_t *keys = calloc((size_t)ranks, sizeof *keys);
    for (int rank = 0; keys && rank < ranks; rank++)
        keys[rank] = entries[rank].key;
    hosts->map.hosts = keys ? number_hosts(keys, ranks, hosts->numbers) : -1;
    free(keys);
    if (hosts->map.hosts < 0)
        return -1;
    int total = 0;
    for (int rank = 0, next_host = 0; rank < ranks; rank++) {
        const bool first = hosts->numbers[rank] == next_host;
        next_host += first;
        offsets[rank] = total;
        sizes[rank] = first ? (int)entries[rank].size : 0;
        total += sizes[rank];
    }
    return total;
}

/* `entries` and `layout` are scratch space on rank 0, and NULL elsewhere. */
static bool exchange(struct hosts *hosts, struct entry *entries, int *layout, int rank,
                     MPI_Comm comm)
{
    const int ranks = hosts->map.ranks;
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length = 0;
    LIBRARY(MPI_Get_processor_name)(name, &length);
    const struct entry own = {hash_text(name), strlen(name) + 1};
    LIBRARY(MPI_Gather)(&own, 2, MPI_UINT64_T, entries, 2, MPI_UINT64_T, 0, comm);

    int *offsets = layout ? layout + ranks : NULL;
    int totals[2] = {layout && entries ? lay_out_names(hosts, entries, layout, offsets) : 0};
    totals[1] = hosts->map.hosts;
    LIBRARY(MPI_Bcast)(totals, 2, MPI_INT, 0, comm);
    if (totals[0] <= 0)
        return false;
    hosts->map.hosts = totals[1];
    hosts->text = calloc((size_t)totals[0], 1);
    hosts->names = calloc((size_t)totals[1], sizeof *hosts->names);
    if (!all_ranks(hosts->text && hosts->names, comm) || !hosts->text || !hosts->names)
        return false;

    LIBRARY(MPI_Bcast)(hosts->numbers, ranks, MPI_INT, 0, comm);
    bool first = true;
    for (int other = 0; first && other < rank; other++)
        first = hosts->numbers[other] != hosts->numbers[rank];
    const int size = first ? (int)own.size : 0;
    LIBRARY(MPI_Gatherv)(name, size, MPI_CHAR, hosts->text, layout, offsets, MPI_CHAR, 0, comm);
    LIBRARY(MPI_Bcast)(hosts->text, totals[0], MPI_CHAR, 0, comm);
    const char *next = hosts->text;
    for (int host = 0; host < totals[1]; host++, next += strlen(next) + 1)
        hosts->names[host] = next;
    return true;
}

bool hosts_discover(struct hosts *hosts, MPI_Comm comm)
{
    int rank = 0, ranks = 0;
    LIBRARY(MPI_Comm_rank)(comm, &rank);
    LIBRARY(MPI_Comm_size)(comm, &ranks);
    *hosts = (struct hosts){.numbers = calloc((size_t)ranks, sizeof(int))};
    hosts->map = (struct host_map){.ranks = ranks, .host_of = hosts->numbers};
    struct entry *entries = rank == 0 ? calloc((size_t)ranks, sizeof *entries) : NULL;
    int *layout = rank == 0 ? calloc((size_t)ranks, 2 * sizeof *layout) : NULL;
    const bool ready = hosts->numbers && (rank != 0 || (entries && layout));
    const bool found =
        all_ranks(ready, comm) && ready && exchange(hosts, entries, layout, rank, comm);
    free(entries);
    free(layout);
    if (!found)
        hosts_free(hosts);
    return found;
}

void hosts_free(struct hosts *hosts)
{
    free(hosts->names);
    free(hosts->numbers);
    free(hosts->text);
    *hosts = (struct hosts){0};
}
