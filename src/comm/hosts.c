#include "comm/hosts.h"

#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool all_ranks(bool mine, MPI_Comm comm)
{
    int everywhere = mine;
    LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, comm);
    return everywhere;
}

/* Each host fills its own slot of a table of zeros, and one reduction merges them. */
const char **hosts_gather(const struct hosts *hosts, const char *text, MPI_Comm comm)
{
    int rank = 0, slot = (int)strlen(text) + 1;
    LIBRARY(MPI_Comm_rank)(comm, &rank);
    LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &slot, 1, MPI_INT, MPI_MAX, comm);
    const int count = hosts->map.hosts, own = hosts->numbers[rank];
    const char **texts = calloc((size_t)count, sizeof *texts + (size_t)slot);
    if (!all_ranks(texts != NULL, comm) || !texts) {
        free(texts);
        return NULL;
    }
    char *table = (char *)(texts + count);
    for (int host = 0; host < count; host++)
        texts[host] = table + (size_t)host * (size_t)slot;
    int first = 0;
    while (hosts->numbers[first] != own)
        first++;
    if (rank == first)
        memcpy(table + (size_t)own * (size_t)slot, text, strlen(text) + 1);
    LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, table, count * slot, MPI_UNSIGNED_CHAR, MPI_MAX, comm);
    return texts;
}

int *number_repeats(const char *const *texts, int count)
{
    uint64_t *keys = calloc((size_t)count, sizeof *keys);
    int *numbers = calloc((size_t)count, 2 * sizeof *numbers);
    for (int i = 0; keys && i < count; i++)
        keys[i] = hash_text(texts[i]);
    const bool fine = keys && numbers && number_hosts(keys, count, numbers) >= 0;
    free(keys);
    if (!fine) {
        free(numbers);
        return NULL;
    }
    int *seen = numbers + count;
    for (int i = 0; i < count; i++)
        numbers[i] = ++seen[numbers[i]];
    return numbers;
}

/* Containers that MPI lets share memory are one host, whatever their networks. */
static uint64_t shared_identity(uint64_t identity, MPI_Comm comm)
{
    if (SIMULATED)
        return 0;
    MPI_Comm shared = MPI_COMM_NULL;
    LIBRARY(MPI_Comm_split_type)(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    LIBRARY(MPI_Bcast)(&identity, 1, MPI_UINT64_T, 0, shared);
    LIBRARY(MPI_Comm_free)(&shared);
    return identity;
}

static bool number_ranks(struct hosts *hosts, uint64_t key, int rank, MPI_Comm comm)
{
    const int ranks = hosts->map.ranks;
    uint64_t *keys = rank == 0 ? calloc((size_t)ranks, sizeof *keys) : NULL;
    if (all_ranks(hosts->numbers && (rank != 0 || keys), comm)) {
        LIBRARY(MPI_Gather)(&key, 1, MPI_UINT64_T, keys, 1, MPI_UINT64_T, 0, comm);
        hosts->map.hosts = keys ? number_hosts(keys, ranks, hosts->numbers) : 0;
        LIBRARY(MPI_Bcast)(&hosts->map.hosts, 1, MPI_INT, 0, comm);
        LIBRARY(MPI_Bcast)(hosts->numbers, ranks, MPI_INT, 0, comm);
    }
    free(keys);
    return hosts->numbers && hosts->map.hosts > 0;
}

static bool name_hosts(struct hosts *hosts, const char *name, int rank, MPI_Comm comm)
{
    hosts->names = hosts_gather(hosts, name, comm);
    int *repeats = hosts->names ? number_repeats(hosts->names, hosts->map.hosts) : NULL;
    if (!all_ranks(repeats != NULL, comm) || !repeats) {
        free(repeats);
        return false;
    }
    int twin = 0;
    while (twin < hosts->map.hosts && repeats[twin] == 1)
        twin++;
    if (twin < hosts->map.hosts) {
        char distinct[MPI_MAX_PROCESSOR_NAME + 16];
        const int repeat = repeats[hosts->numbers[rank]];
        snprintf(distinct, sizeof distinct, "%s#%d", name, repeat);
        free(hosts->names);
        hosts->names = hosts_gather(hosts, repeat > 1 ? distinct : name, comm);
        hosts->renamed = hosts->names ? hosts->names[twin] : NULL;
    }
    free(repeats);
    return hosts->names != NULL;
}

bool hosts_discover(struct hosts *hosts, uint64_t identity, MPI_Comm comm)
{
    int rank = 0, ranks = 0, length = 0;
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    LIBRARY(MPI_Comm_rank)(comm, &rank);
    LIBRARY(MPI_Comm_size)(comm, &ranks);
    LIBRARY(MPI_Get_processor_name)(name, &length);
    *hosts = (struct hosts){.numbers = calloc((size_t)ranks, sizeof(int))};
    hosts->map = (struct host_map){.ranks = ranks, .host_of = hosts->numbers};
    const uint64_t key = hash_text(name) ^ random_mix(shared_identity(identity, comm));
    const bool found = number_ranks(hosts, key, rank, comm) && name_hosts(hosts, name, rank, comm);
    if (!found)
        hosts_free(hosts);
    return found;
}

void hosts_free(struct hosts *hosts)
{
    free(hosts->names);
    free(hosts->numbers);
    *hosts = (struct hosts){0};
}
