#include "analyze/compare/comparison.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_NAMED = 20 };

bool gate_passes(size_t misses, uint64_t allowed, size_t failed, const struct run *unfinished)
{
    return misses <= allowed && !failed && !unfinished;
}

static bool is_past_gate(const struct gate *gate, const struct compared *one)
{
    return one->label->is_gated && one->verdict == VERDICT_SLOWER &&
           one->ratio > (1 + gate->share) * (1 + 1e-12) &&
           (one->label->quantity != QUANTITY_TIME ||
            one->other.time - one->base.time > gate->slack);
}

static struct long_text format_side(const struct row_label *label, const struct estimate *side)
{
    return !label->series && side->moved_bytes > 0
               ? format_quantity(QUANTITY_RATE, side->moved_bytes / side->time)
               : format_quantity(label->quantity, side->time);
}

static void name_miss(FILE *out, const struct compared *one)
{
    const struct row_label *label = one->label;
    struct long_text detail = label->series ? describe_match(label->series, label->base_series)
                                            : text_of("%s", label->group);
    for (size_t i = 0; i < LENGTH(label->hosts) && label->hosts[i]; i++)
        long_text_add(&detail, i ? " to " : " ", "%s", label->hosts[i]);
    write_line(out, MARKUP_NONE, LINE_TEXT, "slower: %s%s%s, %s against %s%s%s%s", label->name,
               label->series ? " at " : "", label->series ? format_size(one->bytes).text : "",
               format_side(label, &one->other).text, format_side(label, &one->base).text,
               *detail.text ? " (" : "", detail.text, *detail.text ? ")" : "");
}

bool comparison_passes(FILE *out, const struct gate *gate, const struct results *results,
                       const struct comparison *comparison)
{
    size_t misses = 0;
    for (size_t i = 0; i < comparison->count; i++)
        if (is_past_gate(gate, &comparison->rows[i]) && ++misses <= MAX_NAMED)
            name_miss(out, &comparison->rows[i]);
    if (comparison->failed)
        write_line(out, MARKUP_NONE, LINE_TEXT, "failed: %s", comparison->failures.text);
    const struct run *unfinished = unfinished_run(results, comparison->other);
    const bool passes = gate_passes(misses, gate->allowed, comparison->failed, unfinished);
    struct long_text rest = text_of("%zu with errors", comparison->failed);
    if (comparison->wanted > comparison->common)
        long_text_add(&rest, "; ", "%zu of the baseline's %zu not compared",
                      comparison->wanted - comparison->common, comparison->wanted);
    if (unfinished)
        long_text_add(&rest, ", ", "and its run did not finish (%s) in %s", unfinished->unfinished,
                      unfinished->path);
    write_line(out, MARKUP_NONE, LINE_TEXT,
               "%s %s: %zu of %zu %s slower by more than %g%% (%" PRIu64 " allowed), %s",
               comparison->other->name, passes ? "passes" : "FAILS", misses, comparison->common,
               comparison->kind->rows_noun, 100 * fmax(gate->share, comparison->threshold),
               gate->allowed, rest.text);
    return passes;
}
