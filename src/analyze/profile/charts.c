#include "analyze/profile/charts.h"

#include "analyze/draw/bars.h"
#include "analyze/draw/heatmap.h"
#include "analyze/profile/items.h"
#include "analyze/profile/mpi_calls.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PROGRAM_LIMIT = 7, ROW_LIMIT = 10, RANK_BAR_LIMIT = 64 };

struct gallery {
    struct arena *arena;
    struct programs programs;
    const struct item *items[PROGRAM_LIMIT];
    size_t item_counts[PROGRAM_LIMIT];
    struct chart *charts;
    size_t count;
};

static void add_bars(struct gallery *gallery, struct bars bars)
{
    gallery->charts[gallery->count++] = bars_chart(arena_copy(gallery->arena, &bars, sizeof bars));
}

static const char *heading_for(struct gallery *gallery, const char *subject,
                               const struct program *program)
{
    return arena_format(gallery->arena, "%s: %s", shortened(program->name).text, subject);
}

static bool is_among(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(names[i], name))
            return true;
    return false;
}

/* The names that cost the most in any program. */
static size_t costliest(const struct gallery *gallery, enum item_kind kind, const char **names)
{
    size_t count = 0;
    for (; count < ROW_LIMIT; count++) {
        const struct item *best = NULL;
        for (size_t p = 0; p < gallery->programs.count; p++)
            for (size_t i = 0; i < gallery->item_counts[p]; i++) {
                const struct item *item = &gallery->items[p][i];
                if (item->kind == kind && (!best || item->cost > best->cost) &&
                    !is_among(names, count, item->name))
                    best = item;
            }
        if (!best)
            break;
        names[count] = best->name;
    }
    return count;
}

static struct bar bar_of(const struct gallery *gallery, size_t program, enum item_kind kind,
                         const char *name)
{
    for (size_t i = 0; i < gallery->item_counts[program]; i++) {
        const struct item *item = &gallery->items[program][i];
        if (item->kind == kind && !strcmp(item->name, name))
            return (struct bar){item->cost, item->low, item->high};
    }
    return (struct bar){NAN, NAN, NAN};
}

static void add_ranking(struct gallery *gallery, enum item_kind kind, const char *subject)
{
    const struct programs programs = gallery->programs;
    const char **names = arena_array(gallery->arena, ROW_LIMIT, sizeof *names);
    const char **series = arena_array(gallery->arena, programs.count, sizeof *series);
    const size_t count = costliest(gallery, kind, names);
    struct bar *bars = arena_array(gallery->arena, count * programs.count, sizeof *bars);
    for (size_t p = 0; p < programs.count; p++) {
        series[p] = programs.list[p].name;
        for (size_t i = 0; i < count; i++)
            bars[i * programs.count + p] = bar_of(gallery, p, kind, names[i]);
    }
    if (count)
        add_bars(gallery,
                 (struct bars){programs.count > 1 ? subject
                                                  : heading_for(gallery, subject, programs.list),
                               kind < ITEM_REGION ? "Mean of the ranks, and their range"
                                                  : "Mean of the ranks, and their largest",
                               NULL, kind == ITEM_ENERGY_REGION ? BARS_ENERGY : BARS_TIME, names,
                               series, count, programs.count, bars});
}

static void add_ranks(struct gallery *gallery, const struct program *program)
{
    const struct profile *profile = program->run->profile;
    uint64_t last = 0, block = 1;
    for (size_t i = 0; i < profile->rank_count; i++)
        last = max_u64(last, (uint64_t)profile->ranks[i].rank);
    while (last / block >= RANK_BAR_LIMIT)
        block *= 2;
    struct moments shares[RANK_BAR_LIMIT] = {{0}};
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_record *rank = &profile->ranks[i];
        if (isfinite(rank->mpi_seconds / rank->seconds))
            moments_add(&shares[(uint64_t)rank->rank / block], rank->mpi_seconds / rank->seconds,
                        0);
    }
    const size_t count = last / block + 1;
    const char **names = arena_array(gallery->arena, count, sizeof *names);
    struct bar *bars = arena_array(gallery->arena, count, sizeof *bars);
    for (size_t i = 0; i < count; i++) {
        const struct spread share = moments_spread(&shares[i]);
        names[i] = arena_format(gallery->arena, "%" PRIu64, i * block);
        bars[i] = (struct bar){share.avg, share.min, share.max};
    }
    const char *title =
        block == 1
            ? "Rank"
            : arena_format(gallery->arena,
                           "Rank (a bar is the mean of %" PRIu64 ", with their range)", block);
    if (profile->rank_count)
        add_bars(gallery, (struct bars){heading_for(gallery, "time in MPI by rank", program),
                                        "Share of its time", title, BARS_SHARE, names,
                                        &program->name, count, 1, bars});
}

static void add_sizes(struct gallery *gallery, const struct program *program)
{
    static const char *const series[] = {"of the operations", "of the bytes"};
    const struct histogram_record *bins = NULL;
    const size_t bin_count = operations_of(gallery->arena, program->run, &bins);
    struct bar *bars = arena_array(gallery->arena, 2 * (size_t)SIZE_RANGES, sizeof *bars);
    const char **names = arena_array(gallery->arena, SIZE_RANGES, sizeof *names);
    double totals[2] = {0};
    size_t first = SIZE_RANGES, last = 0;
    for (const struct histogram_record *bin = bins; bin < bins + bin_count; bin++) {
        /* A message is counted where it is sent. */
        const struct call_traits traits = call_traits(bin->call);
        if (traits.role == ROLE_RECEIVE || traits.category == CATEGORY_BARRIER)
            continue;
        const size_t range = size_range_of(bin);
        const double amounts[] = {(double)bin->count,
                                  (double)bin->bytes / (traits.role == ROLE_SENDRECV ? 2 : 1)};
        for (size_t s = 0; s < 2; s++) {
            bars[2 * range + s].value += amounts[s];
            totals[s] += amounts[s];
        }
        first = min_u64(first, range);
        last = max_u64(last, range);
    }
    for (size_t range = first; range <= last; range++) {
        names[range] = arena_text(gallery->arena, format_size((UINT64_C(1) << range) / 2).text);
        for (size_t s = 0; s < 2; s++) {
            struct bar *bar = &bars[2 * range + s];
            bar->value = bar->value > 0 ? bar->value / totals[s] : (double)NAN;
        }
    }
    if (first <= last)
        add_bars(gallery, (struct bars){heading_for(gallery, "message sizes", program), "Share",
                                        "Size, from this to twice this", BARS_SHARE, names + first,
                                        series, last - first + 1, 2, bars + 2 * first});
}

static void add_traffic(struct gallery *gallery, const struct program *program)
{
    const struct profile *profile = program->run->profile;
    struct heatmap_cell *cells = arena_array(gallery->arena, profile->traffic_count, sizeof *cells);
    size_t side = program->run->record.ranks;
    for (size_t i = 0; i < profile->traffic_count; i++) {
        const struct traffic_record *cell = &profile->traffic[i];
        cells[i] =
            (struct heatmap_cell){(size_t)cell->from, (size_t)cell->to, (double)cell->bytes, false};
        side = max_u64(side, 1 + max_u64(cells[i].row, cells[i].column));
    }
    const struct heatmap map = {.heading = heading_for(gallery, "who sends to whom", program),
                                .row_title = "From rank",
                                .column_title = "To rank",
                                .rows = side,
                                .columns = side,
                                .cells = cells,
                                .cell_count = profile->traffic_count,
                                .unit = HEATMAP_BYTES,
                                .merge = HEATMAP_SUM};
    if (profile->traffic_count)
        gallery->charts[gallery->count++] =
            heatmap_chart(arena_copy(gallery->arena, &map, sizeof map));
}

size_t profile_charts(struct results *results, struct programs programs, const bool *wanted,
                      const struct chart **charts)
{
    static const struct {
        enum profile_chart chart;
        enum item_kind kind;
        const char *subject;
    } rankings[] = {{CHART_CATEGORIES, ITEM_CATEGORY, "time by category"},
                    {CHART_CALLS, ITEM_CALL, "costliest calls"},
                    {CHART_REGIONS, ITEM_REGION, "costliest regions"},
                    {CHART_REGIONS, ITEM_ENERGY_REGION, "energy by region"}};
    static void (*const adders[])(struct gallery *, const struct program *) = {add_ranks, add_sizes,
                                                                               add_traffic};
    if (programs.count > PROGRAM_LIMIT)
        results_warn(results, "only the first %d of %zu profiles are drawn", PROGRAM_LIMIT,
                     programs.count);
    programs.count = min_u64(programs.count, PROGRAM_LIMIT);
    struct gallery gallery = {.arena = &results->arena, .programs = programs};
    gallery.charts = arena_array(gallery.arena, LENGTH(rankings) + LENGTH(adders) * programs.count,
                                 sizeof *gallery.charts);
    for (size_t p = 0; p < programs.count; p++)
        gallery.item_counts[p] =
            items_of(gallery.arena, programs.list[p].run->profile, &gallery.items[p]);
    for (size_t i = 0; i < LENGTH(rankings); i++)
        if (!wanted || wanted[rankings[i].chart])
            add_ranking(&gallery, rankings[i].kind, rankings[i].subject);
    for (size_t i = 0; i < LENGTH(adders); i++)
        for (size_t p = 0; p < programs.count && (!wanted || wanted[CHART_RANKS + i]); p++)
            adders[i](&gallery, &programs.list[p]);
    *charts = gallery.charts;
    return gallery.count;
}
