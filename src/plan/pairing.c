#include "plan/pairing.h"

#include <stdlib.h>
#include <string.h>

struct keyed_rank {
    uint64_t key;
    int rank;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct keyed_rank *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static void sort_ranks(struct keyed_rank *list, int count)
{
    qsort(list, (size_t)count, sizeof *list, by_key_then_rank);
}

int number_hosts(const uint64_t *keys, int ranks, int *host_of)
{
    struct keyed_rank *list = malloc((size_t)ranks * sizeof *list);
    if (!list)
        return -1;
    for (int rank = 0; rank < ranks; rank++)
        list[rank] = (struct keyed_rank){keys[rank], rank};
    sort_ranks(list, ranks);
    /* First each rank's lowest neighbour on its host, then that one's number. */
    for (int i = 0; i < ranks; i++)
        host_of[list[i].rank] =
            i > 0 && list[i].key == list[i - 1].key ? host_of[list[i - 1].rank] : list[i].rank;
    free(list);
    int hosts = 0;
    for (int rank = 0; rank < ranks; rank++)
        host_of[rank] = host_of[rank] == rank ? hosts++ : host_of[host_of[rank]];
    return hosts;
}

static struct keyed_rank *ranks_by_host(const struct host_map *map)
{
    struct keyed_rank *list = calloc((size_t)map->ranks, sizeof *list);
    if (!list)
        return NULL;
    for (int rank = 0; rank < map->ranks; rank++)
        list[rank] = (struct keyed_rank){(uint64_t)map->host_of[rank], rank};
    sort_ranks(list, map->ranks);
    return list;
}

int choose_pairs(const struct host_map *map, bool inside, int *members)
{
    struct keyed_rank *list = ranks_by_host(map);
    if (!list)
        return -1;
    inside = inside || map->hosts == 1;
    int *followers = members + map->ranks / 2;
    int pairs = 0;
    /* Each stretch is folded in half: a host's ranks, or else the whole list. */
    for (int start = 0, end = 0; start < map->ranks; start = end) {
        while (end < map->ranks && (!inside || list[end].key == list[start].key))
            end++;
        const int fold = inside ? (end - start) / 2 : (end - start + 1) / 2;
        for (int i = start; i < start + (end - start) / 2; i++)
            if (inside || list[i].key != list[i + fold].key) {
                members[pairs] = list[i].rank;
                followers[pairs++] = list[i + fold].rank;
            }
    }
    free(list);
    memmove(members + pairs, followers, (size_t)pairs * sizeof *members);
    return 2 * pairs;
}

int choose_spread(const struct host_map *map, int count, int *members)
{
    struct keyed_rank *list = ranks_by_host(map);
    if (!list)
        return -1;
    /* Every host's first rank, then every host's second, and so on. */
    for (int i = 0; i < map->ranks; i++) {
        const bool same = i > 0 && map->host_of[list[i].rank] == map->host_of[list[i - 1].rank];
        list[i].key = same ? list[i - 1].key + 1 : 0;
    }
    sort_ranks(list, map->ranks);
    for (int i = 0; i < count; i++)
        list[i].key = 0;
    sort_ranks(list, count);
    for (int i = 0; i < count; i++)
        members[i] = list[i].rank;
    free(list);
    return count;
}
