#include "analyze/profile/compare.h"

#include "base/emit.h"
#include "base/units.h"
#include "records/write_csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {"total", "category", "call", "region", "region"};

/* Each item becomes a case, whose kernel is a digit for its kind and then its name. */
static void add_side(struct results *trial, const struct program *program)
{
    for (size_t r = 0; r < program->count; r++) {
        const struct item *items = NULL;
        const size_t count = items_of(&trial->arena, program->repeats[r]->profile, &items);
        for (const struct item *item = items; item < items + count; item++) {
            struct result result = {case_record_blank(), trial->run_count, false};
            result.record.kernel =
                arena_format(&trial->arena, "%u%s", (unsigned)item->kind, item->name);
            result.record.time.median = item->cost;
            result.record.samples = item->calls;
            trial->cases = grow(trial->cases, trial->case_count, sizeof(void *));
            trial->cases[trial->case_count++] = arena_copy(&trial->arena, &result, sizeof result);
        }
    }
    APPEND(trial->runs, trial->run_count, (struct run){.system = trial->system_count});
    APPEND(trial->systems, trial->system_count, (struct system){.name = program->name});
}

static uint64_t calls_in(const struct series *series)
{
    return series ? series->points->repeats[(series->points->count - 1) / 2]->record.samples : 0;
}

static struct change change_of(struct arena *arena, const struct series *base,
                               const struct series *other, const struct series *named)
{
    const char *kernel = named->first->kernel;
    struct change change = {(enum item_kind)(*kernel - '0'),
                            arena_text(arena, kernel + 1),
                            calls_in(base),
                            calls_in(other),
                            {.ratio = NAN, .low = NAN, .high = NAN, .verdict = VERDICT_UNCLEAR}};
    if (base)
        change.compared.base = point_estimate(base->points, false, NULL);
    if (other)
        change.compared.other = point_estimate(other->points, false, NULL);
    return change;
}

static double difference_of(const struct change *change)
{
    return change->compared.other.time - change->compared.base.time;
}

static int by_kind_and_difference(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    const double x = fabs(difference_of(a)), y = fabs(difference_of(b));
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->kind == ITEM_TOTAL)
        return strcmp(b->name, a->name);
    return x > y ? -1 : x < y ? 1 : strcmp(a->name, b->name);
}

static void warn_of_set_ups(struct results *results, const struct program *base,
                            const struct program *other)
{
    const struct run *a = base->run, *b = other->run;
    const struct profile_summary *x = &a->profile->summary, *y = &b->profile->summary;
    const char *libraries[] = {a->record.mpi_library, b->record.mpi_library};
    struct long_text text = {""};
    if (a->record.ranks != b->record.ranks)
        long_text_add(&text, "; ", "%" PRIu64 " against %" PRIu64 " ranks", a->record.ranks,
                      b->record.ranks);
    if (a->record.host_count != b->record.host_count)
        long_text_add(&text, "; ", "%zu against %zu hosts", a->record.host_count,
                      b->record.host_count);
    if (libraries[0] && libraries[1] && strcmp(libraries[0], libraries[1]) != 0)
        long_text_add(&text, "; ", "%.100s against %.100s", libraries[0], libraries[1]);
    if (x->late_ranks != y->late_ranks)
        long_text_add(&text, "; ", "only one has the barriers of --late-ranks");
    if (costs_energy(a->profile) != costs_energy(b->profile))
        long_text_add(&text, "; ", "only one has energy as its regions' cost");
    if (x->complete != y->complete)
        long_text_add(&text, "; ", "only one is of a whole run");
    if (*text.text)
        results_warn(results, "the profiles of %s and %s differ: %s", base->name, other->name,
                     text.text);
}

struct profile_comparison compare_profiles(struct results *results, const struct program *base,
                                           const struct program *other, double threshold)
{
    struct results trial = {0};
    add_side(&trial, base);
    add_side(&trial, other);
    results_index(&trial);
    const struct comparison *comparison = compare_systems(&trial, threshold);
    const struct system *sides = trial.systems;
    const size_t room = sides[0].series_count + sides[1].series_count;
    struct change *changes = arena_array(&results->arena, room, sizeof *changes);
    bool *paired = arena_array(&trial.arena, room, sizeof *paired);
    size_t count = 0;
    for (; count < comparison->pair_count; count++) {
        const struct series_pair *pair = &comparison->pairs[count];
        changes[count] = change_of(&results->arena, pair->base, pair->other, pair->base);
        changes[count].compared = *pair->cases;
        paired[pair->base - sides[0].series] = true;
        paired[sides[0].series_count + (size_t)(pair->other - sides[1].series)] = true;
    }
    for (size_t i = 0; i < room; i++) {
        const bool is_base = i < sides[0].series_count;
        const struct series *lone =
            is_base ? &sides[0].series[i] : &sides[1].series[i - sides[0].series_count];
        if (!paired[i])
            changes[count++] =
                change_of(&results->arena, is_base ? lone : NULL, is_base ? NULL : lone, lone);
    }
    qsort(changes, count, sizeof *changes, by_kind_and_difference);
    results_free(&trial);
    warn_of_set_ups(results, base, other);
    return (struct profile_comparison){base, other, changes, count};
}

static struct short_text format_cost(const struct change *change, const char *sign, double cost)
{
    struct short_text text = {"-"};
    if (cost > 0 && change->kind == ITEM_ENERGY_REGION)
        snprintf(text.text, sizeof text.text, "%s%.4g J", sign, cost);
    else if (cost > 0)
        snprintf(text.text, sizeof text.text, "%s%.30s", sign, format_time(cost).text);
    return text;
}

static void add_change(struct table *table, const struct change *change)
{
    const struct compared *one = &change->compared;
    const double difference = difference_of(change);
    struct long_text ratio = {""}, calls = {""};
    long_text_add(&ratio, "",
                  isnan(one->ratio)  ? "-"
                  : one->ratio < 0.1 ? "%.2g"
                                     : "%.2f",
                  one->ratio);
    if (change->base_calls != change->calls)
        long_text_add(&calls, "", "%" PRIu64 " to", change->base_calls);
    if (change->base_calls || change->calls)
        long_text_add(&calls, " ", "%" PRIu64, change->calls);
    TABLE_ROW(table, format_cost(change, "", one->base.time).text,
              format_cost(change, "", one->other.time).text,
              format_cost(change, difference < 0 ? "-" : "+", fabs(difference)).text, ratio.text,
              !one->base.count    ? "new"
              : !one->other.count ? "gone"
                                  : verdict_name(one->verdict),
              calls.text, change->name);
}

void write_changes(FILE *out, enum markup markup, const struct profile_comparison *comparison)
{
    const struct program *base = comparison->base, *other = comparison->other;
    struct long_text text = {""};
    long_text_add(&text, "",
                  "Profile of %.150s against %.150s, the baseline. Times are means over the ranks",
                  other->name, base->name);
    if (base->count + other->count == 2)
        long_text_add(&text, ". ", "With one run a side, launch-to-launch noise is unknown.");
    else
        long_text_add(&text, ", ", "and medians of %zu and %zu runs.", other->count, base->count);
    write_paragraph(out, markup, text.text);
    fputs(markup == MARKUP_NONE ? "\n" : "", out);
    struct table table = {.alignment = "rrrrlrl"};
    for (size_t i = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->changes[i];
        if (i == 0 || change->kind != change[-1].kind) {
            table_write(out, markup, &table);
            table = (struct table){.alignment = table.alignment};
            TABLE_ROW(&table, "baseline", "other", "change", "ratio", "verdict", "calls",
                      kind_names[change->kind]);
        }
        add_change(&table, change);
    }
    table_write(out, markup, &table);
}

void write_changes_csv(FILE *out, const struct profile_comparison *comparison, bool header)
{
    if (header)
        fputs("kind,name,unit,base_cost,cost,ratio,low,high,base_calls,calls,base_repeats,repeats,"
              "verdict,system,base\n",
              out);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->changes[i];
        const struct compared *one = &change->compared;
        const double figures[] = {one->base.time, one->other.time, one->ratio, one->low, one->high};
        fprintf(out, "%s,", kind_names[change->kind]);
        write_csv_text(out, change->name);
        fputs(change->kind == ITEM_ENERGY_REGION ? ",J" : ",s", out);
        for (size_t f = 0; f < LENGTH(figures); f++) {
            fputc(',', out);
            write_csv_real(out, figures[f]);
        }
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%zu,%zu,%s,", change->base_calls, change->calls,
                one->base.count, one->other.count, verdict_name(one->verdict));
        write_csv_text(out, comparison->other->name);
        fputc(',', out);
        write_csv_text(out, comparison->base->name);
        fputc('\n', out);
    }
}

void write_changes_jsonl(FILE *out, const struct profile_comparison *comparison)
{
    const uint64_t ranks = comparison->other->run->record.ranks;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->changes[i];
        const struct compared *one = &change->compared;
        struct emitter json = emit_record(out, "comparison");
        emit_text(&json, "base", comparison->base->name);
        emit_text(&json, "system", comparison->other->name);
        emit_text(&json, "kind", kind_names[change->kind]);
        emit_text(&json, "name", change->name);
        /* Whoever reads the comparisons of cases finds their fields here too. */
        emit_text(&json, "kernel", change->name);
        emit_count(&json, "bytes", 0);
        emit_rank(&json, "ranks", ranks ? (int64_t)ranks : -1);
        emit_real(&json, "ratio", one->ratio);
        emit_real(&json, "low", one->low);
        emit_real(&json, "high", one->high);
        emit_text(&json, "verdict", verdict_name(one->verdict));
        emit_text(&json, "cost", change->kind == ITEM_ENERGY_REGION ? "energy" : "time");
        emit_real(&json, "base_time", one->base.time);
        emit_real(&json, "time", one->other.time);
        emit_count(&json, "base_calls", change->base_calls);
        emit_count(&json, "calls", change->calls);
        emit_count(&json, "base_repeats", one->base.count);
        emit_count(&json, "repeats", one->other.count);
        emit_record_end(&json);
    }
}
