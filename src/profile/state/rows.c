#include "profile/state/rows.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

static const char no_name[] = "";

static void free_name(const struct row *row)
{
    if (row->name != no_name)
        free((void *)(uintptr_t)row->name);
}

void rows_add(struct rows *rows, struct row row)
{
    if (!RESERVE(rows->items, rows->count, 1)) {
        rows->lost_some = true;
        return;
    }
    row.name = row.name && *row.name ? strdup(row.name) : no_name;
    if (row.name)
        rows->items[rows->count++] = row;
    else
        rows->lost_some = true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void merge_row(struct row *into, const struct row *other)
{
    into->ranks += other->ranks;
    into->count += other->count;
    into->max_count = max_u64(into->max_count, other->max_count);
    into->bytes += other->bytes;
    into->extra += other->extra;
    for (size_t i = 0; i < LENGTH(into->costs); i++) {
        struct row_cost *cost = &into->costs[i];
        const struct row_cost *rival = &other->costs[i];
        cost->sum += rival->sum;
        if (rival->max > cost->max || (rival->max >= cost->max && rival->max_rank < cost->max_rank))
            *cost = (struct row_cost){cost->sum, rival->max, rival->max_rank};
    }
}

static void coalesce(struct rows *rows)
{
    if (rows->count == 0)
        return;
    qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    struct row *last = rows->items;
    for (size_t i = 1; i < rows->count; i++)
        if (compare_rows(last, &rows->items[i]) == 0) {
            merge_row(last, &rows->items[i]);
            free_name(&rows->items[i]);
        } else {
            *++last = rows->items[i];
        }
    rows->count = (size_t)(last - rows->items) + 1;
}

void rows_settle(struct rows *rows, int rank)
{
    coalesce(rows);
    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = &rows->items[i];
        row->ranks = 1;
        row->max_count = row->count;
        for (size_t j = 0; j < LENGTH(row->costs); j++)
            row->costs[j] = (struct row_cost){row->costs[j].sum, row->costs[j].sum, rank};
    }
}

char *rows_pack(struct rows *rows, size_t *size)
{
    *size = 0;
    for (size_t i = 0; i < rows->count; i++)
        *size += sizeof(struct row) + strlen(rows->items[i].name) + 1;
    char *packed = *size ? malloc(*size) : NULL, *next = packed;
    for (size_t i = 0; packed && i < rows->count; i++)
        next = stpcpy(mempcpy(next, &rows->items[i], sizeof(struct row)), rows->items[i].name) + 1;
    if (*size && !packed) {
        rows->lost_some = true;
        *size = 0;
    }
    return packed;
}

void rows_merge(struct rows *rows, const char *packed, size_t size)
{
    const size_t settled = rows->count;
    for (size_t place = 0; place < size;) {
        struct row row;
        memcpy(&row, packed + place, sizeof row);
        row.name = packed + place + sizeof row;
        place += sizeof row + strlen(row.name) + 1;
        struct row *match =
            settled ? bsearch(&row, rows->items, settled, sizeof row, compare_rows) : NULL;
        if (match)
            merge_row(match, &row);
        else
            rows_add(rows, row);
    }
    coalesce(rows);
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free_name(&rows->items[i]);
    free(rows->items);
    *rows = (struct rows){0};
}
