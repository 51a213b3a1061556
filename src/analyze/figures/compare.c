/* One system's figures against another's. */
#include "analyze/figures/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A label that also has what its row is sorted and shown by. */
struct figure_label {
    struct row_label label;
    const struct figure_group *group;
    double moved_bytes;
};

static const struct figure_label *label_of(const struct compared *one)
{
    return (const struct figure_label *)one->label;
}

/* A side that lacks the figure, or is NULL, has a count and a value of 0. */
static void add_row(struct results *results, struct comparison *comparison,
                    const struct repeated_figure *base, const struct repeated_figure *other)
{
    const struct figure *figure = base ? &base->middle : &other->middle;
    const struct figure_group *group = figure->group;
    const struct figure_label label = {
        {figure->name, next_run(results, comparison->other, comparison->kind, NULL)->record.ranks,
         group->quantity, group->is_gated, group->name, .base_calls = base ? base->middle.calls : 0,
         .calls = other ? other->middle.calls : 0},
        group,
        (double)figure->moved_bytes};
    struct compared *one = &comparison->rows[comparison->count++];
    *one = (struct compared){arena_copy(&results->arena, &label, sizeof label),
                             .ratio = NAN,
                             .low = NAN,
                             .high = NAN,
                             .p_value = NAN,
                             .verdict = VERDICT_UNCLEAR};
    if (base && base->count)
        one->base = estimate_of(base->values, base->count);
    if (other && other->count)
        one->other = estimate_of(other->values, other->count);
    if (base && other && base->count && other->count)
        compare_samples(one, base->values, other->values);
    if (group->is_gated && one->base.count && other && other->middle.missing)
        note_failure(comparison, figure->name, other->middle.missing);
    comparison->wanted += one->base.count > 0;
    comparison->common += isfinite(one->ratio) != 0;
}

static int in_common_first(const void *left, const void *right)
{
    return !isfinite(((const struct compared *)left)->ratio) -
           !isfinite(((const struct compared *)right)->ratio);
}

static int by_group_and_change(const void *left, const void *right)
{
    const struct compared *a = left, *b = right;
    const int groups = ORDER_OF(label_of(a)->group, label_of(b)->group);
    /* A group with no chart, such as a profile's totals, reads best from its largest figure down.
     */
    const int sizes = label_of(a)->group->heading ? ORDER_OF(fabs(b->other.time - b->base.time),
                                                             fabs(a->other.time - a->base.time))
                                                  : ORDER_OF(b->base.time, a->base.time);
    return groups ? groups : sizes ? sizes : strcmp(a->label->name, b->label->name);
}

void compare_figures(struct results *results, struct comparison *comparison)
{
    struct repeated_figure *base = NULL, *other = NULL;
    const size_t n = figures_of(results, comparison->base, comparison->kind, &base);
    const size_t m = figures_of(results, comparison->other, comparison->kind, &other);
    struct compared *rows = comparison->rows = arena_array(&results->arena, n + m, sizeof *rows);
    for (size_t i = 0, j = 0; i < n || j < m;) {
        const int order = i == n ? 1 : j == m ? -1 : figure_order(&base[i], &other[j]);
        add_row(results, comparison, order <= 0 ? &base[i] : NULL, order >= 0 ? &other[j] : NULL);
        i += order <= 0;
        j += order >= 0;
    }
    qsort(rows, comparison->count, sizeof *rows, in_common_first);
    judge_samples(rows, comparison->common, comparison->threshold,
                  arena_array(&results->arena, comparison->common, sizeof(double)));
    qsort(rows, comparison->count, sizeof *rows, by_group_and_change);
}

static void add_change(struct table *table, const struct compared *one)
{
    const struct row_label *label = one->label;
    const double moved = label_of(one)->moved_bytes;
    const enum quantity quantity = moved > 0 ? QUANTITY_RATE : label->quantity;
    double values[] = {one->base.time, one->other.time};
    for (size_t side = 0; side < LENGTH(values); side++) {
        values[side] = moved > 0 && values[side] > 0 ? moved / values[side] : values[side];
        table_cell(table, "%s",
                   values[side] > 0 ? format_quantity(quantity, values[side]).text : "-");
    }
    const double change = values[1] - values[0];
    table_cell(table, "%s%s", change > 0 ? "+" : "-",
               fabs(change) > 0 ? format_quantity(quantity, fabs(change)).text : "");
    table_cell(table, isnan(one->ratio) ? "-" : one->ratio < 0.1 ? "%.2g" : "%.2f", one->ratio);
    struct long_text calls = {""};
    if (label->base_calls != label->calls)
        long_text_add(&calls, "", "%" PRIu64 " to", label->base_calls);
    if (label->base_calls || label->calls)
        long_text_add(&calls, " ", "%" PRIu64, label->calls);
    TABLE_ROW(table,
              !one->other.count  ? "gone"
              : !one->base.count ? "new"
                                 : verdict_name(one->verdict),
              calls.text, label->name);
}

void write_figure_changes(FILE *out, enum markup markup, const struct comparison *comparison)
{
    const struct compared *const end = comparison->rows + comparison->count;
    size_t base_runs = 0, runs = 0;
    for (const struct compared *one = comparison->rows; one < end; one++) {
        base_runs = max_u64(base_runs, one->base.count);
        runs = max_u64(runs, one->other.count);
    }
    write_line(out, markup, LINE_PARAGRAPH, "%s of %.150s against %.150s, the baseline. %s",
               comparison->kind->title, comparison->other->name, comparison->base->name,
               base_runs + runs <= 2
                   ? "With one run a side, launch-to-launch noise is unknown."
                   : text_of("Figures are medians of %zu and %zu runs.", runs, base_runs).text);
    write_gap(out, markup);
    for (const struct compared *first = comparison->rows, *one = first; first < end; first = one) {
        struct table table = {"rrrrvrl", .is_sparse = true};
        TABLE_ROW(&table, "baseline", "other", "change", "ratio", "verdict", "calls",
                  first->label->group);
        for (; one < end && label_of(one)->group == label_of(first)->group; one++)
            add_change(&table, one);
        table_write(out, markup, &table);
        write_gap(out, markup);
    }
}
