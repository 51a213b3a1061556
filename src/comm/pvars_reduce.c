/* Ranks may have different variables. In each round, the lowest rank that has any left names a
 * batch of them, and all ranks reduce that batch. Only the results are allocated, so a rank that is
 * out of memory still takes part in every step. */
#include "base/array.h"
#include "comm/mpit.h"
#include "comm/reduce.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 32 };

struct key_batch {
    size_t count;
    struct pvar_key keys[BATCH];
};

struct reduced {
    struct pvar_key key;
    struct spread value;
    double sum, change;
};

struct reduction {
    const struct pvar_totals *totals;
    bool *done; /* for each of the totals; NULL if this rank has nothing to give */
    struct reduced *results;
    size_t count;
};

static struct key_batch next_batch(const struct reduction *reduction)
{
    struct key_batch batch = {0};
    for (size_t i = 0; reduction->done && i < reduction->totals->count && batch.count < BATCH; i++)
        if (reduction->totals->items[i].was_read && !reduction->done[i])
            batch.keys[batch.count++] = reduction->totals->items[i].key;
    return batch;
}

static const struct pvar_total *take(struct reduction *reduction, const struct pvar_key *key)
{
    for (size_t i = 0; reduction->done && i < reduction->totals->count; i++) {
        const struct pvar_total *total = &reduction->totals->items[i];
        if (total->was_read && !reduction->done[i] && !strcmp(total->key.name, key->name) &&
            !strcmp(total->key.variable_class, key->variable_class)) {
            reduction->done[i] = true;
            return total;
        }
    }
    return NULL;
}

static void reduce_batch(struct reduction *reduction, const struct key_batch *batch, MPI_Comm comm,
                         int rank)
{
    struct moments values[BATCH] = {{0}};
    double sums[BATCH][2] = {{0}};
    for (size_t i = 0; i < batch->count; i++) {
        const struct pvar_total *total = take(reduction, &batch->keys[i]);
        if (total) {
            moments_add(&values[i], total->value, rank);
            sums[i][0] = total->value;
            sums[i][1] = total->change;
        }
    }
    allreduce_moments(values, batch->count, comm);
    LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, sums, 2 * BATCH, MPI_DOUBLE, MPI_SUM, comm);

    if (!RESERVE(reduction->results, reduction->count, batch->count))
        return;
    for (size_t i = 0; i < batch->count; i++)
        reduction->results[reduction->count++] =
            (struct reduced){batch->keys[i], moments_spread(&values[i]), sums[i][0], sums[i][1]};
}

static struct counter_record *as_records(const struct reduced *results, size_t count)
{
    struct counter_record *records =
        count ? malloc(count * (sizeof *records + sizeof(struct pvar_key))) : NULL;
    for (size_t i = 0; records && i < count; i++) {
        struct pvar_key *key = (struct pvar_key *)(records + count) + i;
        *key = results[i].key;
        records[i] =
            (struct counter_record){key->name,        key->variable_class, key->is_change,
                                    results[i].value, results[i].sum,      results[i].change};
    }
    return records;
}

struct counter_record *pvars_reduce(const struct pvar_totals *totals, MPI_Comm comm, int rank,
                                    size_t *count)
{
    struct reduction reduction = {totals, totals ? calloc(totals->count, sizeof(bool)) : NULL, NULL,
                                  0};
    int own_place = 0;
    LIBRARY(MPI_Comm_rank)(comm, &own_place);
    for (;;) {
        struct key_batch batch = next_batch(&reduction);
        int leader = batch.count ? own_place : INT_MAX;
        LIBRARY(MPI_Allreduce)(MPI_IN_PLACE, &leader, 1, MPI_INT, MPI_MIN, comm);
        if (leader == INT_MAX)
            break;
        LIBRARY(MPI_Bcast)(&batch, (int)sizeof batch, MPI_BYTE, leader, comm);
        reduce_batch(&reduction, &batch, comm, rank);
    }
    struct counter_record *records = as_records(reduction.results, reduction.count);
    *count = records ? reduction.count : 0;
    free(reduction.results);
    free(reduction.done);
    return records;
}
