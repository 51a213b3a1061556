/* Holds the measured groups against the topology file, which names them and the levels above. */
#include "diagnosis/parts.h"

#include <stdlib.h>

/* For each owner, the value that most of its hosts have, or -1. Both may be -1 for a host. */
static int *majorities(struct diagnosis *diagnosis, const int *owners, int owner_count,
                       const int *values, int value_count)
{
    int *chosen = reserve(diagnosis, (size_t)owner_count, sizeof *chosen),
        *votes = reserve(diagnosis, (size_t)value_count, sizeof *votes);
    for (int owner = 0; owner < owner_count; owner++) {
        int best = -1;
        for (int host = 0; host < diagnosis->hosts; host++)
            if (owners[host] == owner && values[host] >= 0 &&
                ++votes[values[host]] > (best < 0 ? 0 : votes[best]))
                best = values[host];
        for (int host = 0; host < diagnosis->hosts; host++)
            if (owners[host] == owner && values[host] >= 0)
                votes[values[host]] = 0;
        chosen[owner] = best;
    }
    return chosen;
}

/* The leaf that each host is really under, or -1. A host is miscabled if it is far from most of its
 * leaf's hosts, and either among another leaf's or near no one. */
static int *find_leaves(struct diagnosis *diagnosis, const struct level *measured,
                        struct place *places)
{
    const struct topology *topology = diagnosis->topology;
    const int count = (int)topology->count, *listed = topology->leaf_of;
    const int *homes = majorities(diagnosis, listed, count, measured->group_of, measured->groups),
              *owners = majorities(diagnosis, measured->group_of, measured->groups, listed, count);
    int *leaves = reserve(diagnosis, (size_t)diagnosis->hosts, sizeof *leaves);
    for (int host = 0; host < diagnosis->hosts; host++) {
        const int group = measured->group_of[host], own = listed[host], owner = owners[group];
        const bool is_away = own >= 0 && homes[own] != group && !diagnosis->states[host].blamed,
                   is_alone = measured->sizes[group] == 1;
        leaves[host] = own < 0 && measured->groups > 1 ? owner
                       : !is_away                      ? own
                       : is_alone                      ? -1
                                                       : owner;
        places[host].listed = own < 0 ? NULL : topology->switches[own].name;
        places[host].is_misplaced = own < 0 || leaves[host] != own;
    }
    return leaves;
}

/* Hosts of one leaf that were measured apart stay apart, as on a switch of several chips. */
static int *leaf_keys(struct diagnosis *diagnosis, const struct level *measured, const int *leaves)
{
    const int hosts = diagnosis->hosts, count = (int)diagnosis->topology->count;
    int *keys = reserve(diagnosis, (size_t)hosts, sizeof *keys),
        *known = reserve(diagnosis, (size_t)measured->groups, sizeof *known), next = 0;
    for (int leaf = 0; leaf <= count; leaf++) {
        const int first = next;
        for (int host = 0; host < hosts; host++) {
            int *key = &known[measured->group_of[host]];
            if ((leaves[host] < 0 ? count : leaves[host]) != leaf)
                continue;
            *key = *key > first ? *key : ++next;
            keys[host] = *key - 1;
        }
    }
    return keys;
}

static void use_topology(struct diagnosis *diagnosis, struct place *places)
{
    const struct topology *topology = diagnosis->topology;
    const int hosts = diagnosis->hosts, count = (int)topology->count;
    int *keys = reserve(diagnosis, (size_t)hosts, sizeof *keys);
    const struct level measured =
        diagnosis->level_count ? diagnosis->levels[0] : level_from_keys(diagnosis, keys, 1);
    const int *leaves = find_leaves(diagnosis, &measured, places);
    const struct level lowest =
        level_from_keys(diagnosis, leaf_keys(diagnosis, &measured, leaves), hosts);
    for (int host = 0; host < hosts; host++)
        places[host].name = leaves[host] < 0 ? NULL : topology->switches[leaves[host]].name;
    diagnosis->level_count = 0;
    for (int height = 0; height < MAX_LEVELS; height++) {
        for (int host = 0; host < hosts; host++)
            keys[host] = leaves[host] < 0 ? count + lowest.group_of[host]
                                          : topology->switches[leaves[host]].group[height];
        const struct level level =
            height ? level_from_keys(diagnosis, keys, count + hosts) : lowest;
        int named = 0;
        for (int host = 0, first = -1; host < hosts; host++)
            if (leaves[host] >= 0) {
                level.names[level.group_of[host]] = topology->switches[leaves[host]].top[height];
                first = first < 0 ? level.group_of[host] : first;
                named += level.group_of[host] != first;
            }
        const int known = diagnosis->level_count;
        if (height ? named && known && level.groups < diagnosis->levels[known - 1].groups
                   : level.groups > 1)
            diagnosis->levels[diagnosis->level_count++] = level;
    }
}

void place_hosts(struct diagnosis *diagnosis)
{
    struct scan_results *results = diagnosis->results;
    if (!diagnosis->level_count && !diagnosis->topology->count)
        return;
    free(results->places);
    results->places = calloc((size_t)diagnosis->hosts, sizeof *results->places);
    require(diagnosis, results->places != NULL);
    if (diagnosis->topology->count)
        use_topology(diagnosis, results->places);
    for (int host = 0; diagnosis->level_count && host < diagnosis->hosts; host++)
        results->places[host].group = diagnosis->levels[0].group_of[host];
}
