#include "records/scan/links.h"

#include "base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool links_widen(struct link_table *table, int ends)
{
    if (ends <= table->ends)
        return true;
    const size_t more = (size_t)(ends - table->ends);
    if (!RESERVE(table->rows, (size_t)table->ends, more))
        return false;
    memset(table->rows + table->ends, 0, more * sizeof *table->rows);
    table->ends = ends;
    return true;
}

void links_free(struct link_table *table)
{
    for (int end = 0; end < table->ends; end++)
        free(table->rows[end].entries);
    free(table->rows);
    free(table->links);
    *table = (struct link_table){0};
}

struct link *links_find(const struct link_table *table, int a, int b)
{
    if (a >= table->ends)
        return NULL;
    const struct link_row *row = &table->rows[a];
    for (uint32_t i = 0; i < row->count; i++)
        if (row->entries[i].partner == b)
            return &table->links[row->entries[i].link];
    return NULL;
}

struct link *links_find_or_add(struct link_table *table, int a, int b)
{
    struct link *link = links_find(table, a, b);
    if (link)
        return link;
    if (!links_widen(table, (a > b ? a : b) + 1) || table->count >= UINT32_MAX ||
        !RESERVE(table->links, table->count, 1) ||
        !RESERVE(table->rows[a].entries, table->rows[a].count, 1) ||
        !RESERVE(table->rows[b].entries, table->rows[b].count, 1))
        return NULL;
    const uint32_t place = (uint32_t)table->count++;
    table->rows[a].entries[table->rows[a].count++] = (struct link_entry){b, place};
    table->rows[b].entries[table->rows[b].count++] = (struct link_entry){a, place};
    table->links[place] = (struct link){a, b, NAN, NAN, NAN};
    return &table->links[place];
}

static double *figure_in(struct link *link, int end, enum link_metric metric)
{
    const bool from_a = (end == link->a) == (metric == METRIC_SEND);
    return metric == METRIC_LATENCY ? &link->latency : from_a ? &link->rate_ab : &link->rate_ba;
}

double link_figure(const struct link *link, int end, enum link_metric metric)
{
    struct link copy = *link;
    return *figure_in(&copy, end, metric);
}

void link_improve(struct link *link, int end, enum link_metric metric, double value)
{
    double *figure = figure_in(link, end, metric);
    if (is_better(metric, value, *figure))
        *figure = value;
}

bool links_absorb(struct link_table *into, struct link_table *other)
{
    if (!into->count) {
        links_free(into);
        *into = *other;
        *other = (struct link_table){0};
        return true;
    }
    for (size_t i = 0; i < other->count; i++) {
        const struct link *from = &other->links[i];
        struct link *link = links_find_or_add(into, from->a, from->b);
        if (!link)
            return false;
        double *out = figure_in(link, from->a, METRIC_SEND);
        double *back = figure_in(link, from->a, METRIC_RECEIVE);
        link->latency = fmax(link->latency, from->latency);
        *out = fmin(*out, from->rate_ab);
        *back = fmin(*back, from->rate_ba);
    }
    links_free(other);
    return true;
}

bool is_better(enum link_metric metric, double value, double other)
{
    return !isnan(value) &&
           (isnan(other) || (metric == METRIC_LATENCY ? value < other : value > other));
}

bool is_slow(enum link_metric metric, double value, double normal, double threshold)
{
    return metric == METRIC_LATENCY ? value > normal * (1 + threshold)
                                    : value < normal * (1 - threshold);
}
