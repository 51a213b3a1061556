/* A comparison of cases, as tables and in words. */
#include "analyze/cases/cases.h"
#include "base/units.h"
#include "plan/kernel_facts.h"

#include <math.h>
#include <string.h>

static struct short_text figure_of(const struct estimate *estimate, bool as_rate)
{
    return as_rate && estimate->moved_bytes > 0
               ? format_rate(estimate->moved_bytes / estimate->time)
               : format_time(estimate->time);
}

static void write_pair(FILE *out, enum markup markup, const struct comparison *comparison,
                       const struct series_pair *pair)
{
    const char *base = comparison->base->name, *other = comparison->other->name;
    const bool long_names = markup == MARKUP_NONE && strlen(base) + strlen(other) > 36;
    const bool as_rate = figure_is_rate(pair->other);
    fputs(markup == MARKUP_HTML       ? "<details><summary>"
          : markup == MARKUP_MARKDOWN ? "### "
                                      : "",
          out);
    const struct long_text detail = describe_match(pair->other, pair->base),
                           unlike = describe_unlike_scale(pair->other, pair->base);
    write_words(out, markup,
                text_of("%s%s%s: %s against %s", pair->other->kernel, *detail.text ? ", " : "",
                        detail.text, other, base)
                    .text);
    fputs(markup == MARKUP_HTML ? "</summary>" : "\n", out);
    struct table table = {.alignment = "rrrrrrvl", .is_sparse = true};
    TABLE_ROW(&table, "size", long_names ? "baseline" : base, long_names ? "other" : other,
              "time ratio", "interval", "repeats", "verdict", "unlike");
    for (const struct compared *one = pair->cases; one < pair->cases + pair->count; one++)
        TABLE_ROW(&table, format_size(one->bytes).text, figure_of(&one->base, as_rate).text,
                  figure_of(&one->other, as_rate).text,
                  text_of(one->ratio < 0.1 ? "%.2g" : "%.2f", one->ratio).text,
                  !isfinite(one->low) ? "-"
                                      : text_of(one->low < 0.1 ? "%.2g to %.2g" : "%.2f to %.2f",
                                                one->low, one->high)
                                            .text,
                  text_of("%zu, %zu", one->base.count, one->other.count).text,
                  verdict_name(one->verdict), unlike.text);
    table_write(out, markup, &table);
    fputs(markup == MARKUP_HTML ? "</details>\n" : "", out);
    write_gap(out, markup);
}

void write_case_tables(FILE *out, enum markup markup, const struct comparison *comparison)
{
    for (struct series_pair pair = {0}; next_pair(comparison, &pair);)
        write_pair(out, markup, comparison, &pair);
}

static bool is_clear(const struct compared *one)
{
    return one->verdict == VERDICT_FASTER || one->verdict == VERDICT_SLOWER;
}

static void add_amount(struct long_text *text, const struct compared *one, const char *noun,
                       bool as_rate)
{
    static const char *const fractions[] = {"half", "a third of", "a quarter of", "a fifth of"};
    const double factor = as_rate ? 1 / one->ratio : one->ratio, parts = round(1 / factor);
    if (one->verdict == VERDICT_SAME)
        long_text_add(text, ", ", "the same %s", noun);
    else if (!is_clear(one))
        long_text_add(text, ", ", "no clear difference in %s", noun);
    else if (parts >= 2 && parts <= 5 && fabs(factor * parts - 1) < 0.03)
        long_text_add(text, ", ", "%s the %s", fractions[(size_t)parts - 2], noun);
    else if (factor < 0.1)
        long_text_add(text, ", ", "1/%.0f of the %s", parts, noun);
    else
        long_text_add(text, ", ", factor < 999 ? "%.3gx the %s" : "%.0fx the %s", factor, noun);
}

/* Where the run of largest sizes that agree in verdict, and roughly in ratio, begins. */
static size_t plateau_start(const struct series_pair *pair)
{
    const struct compared *last = &pair->cases[pair->count - 1];
    size_t start = pair->count - 1;
    while (start > 0 && pair->cases[start - 1].verdict == last->verdict &&
           (!is_clear(last) || fabs(log(pair->cases[start - 1].ratio / last->ratio)) < 0.05))
        start--;
    return start;
}

static void add_crossings(struct long_text *text, const struct series_pair *pair)
{
    const struct compared *previous = NULL;
    size_t crossings = 0;
    for (const struct compared *one = pair->cases; one < pair->cases + pair->count; one++) {
        if (!is_clear(one))
            continue;
        if (previous && previous->verdict != one->verdict && ++crossings <= 3)
            long_text_add(text, crossings == 1 ? "; the curves cross " : ", and ",
                          "between %s and %s", format_size(previous->bytes).text,
                          format_size(one->bytes).text);
        previous = one;
    }
    if (crossings > 3)
        long_text_add(text, ", ", "and more often");
}

/* People speak of its bandwidth, and not its latency. */
static bool is_large_pingpong(const char *kernel, const struct compared *one)
{
    return one->bytes >= 4 * KIB && kernel_has(kernel, IS_PINGPONG);
}

static struct long_text describe_pair(const struct series_pair *pair)
{
    const char *kernel = pair->other->kernel;
    const struct compared *last = &pair->cases[pair->count - 1], *small = pair->cases,
                          *worst = small;
    /* With more pairs on one side, the ratio of times is not that of the rates. */
    const bool as_rate =
        figure_is_rate(pair->other) && fabs(last->base.moved_bytes - last->other.moved_bytes) < 1;
    const char *rate_noun = kernel_has(kernel, COUNTS_MESSAGES) ? "message rate" : "bandwidth";
    const char *noun = as_rate ? rate_noun : kernel_has(kernel, IS_PINGPONG) ? "latency" : "time";
    for (const struct compared *one = pair->cases; one <= last; one++) {
        small = one->bytes <= 8 ? one : small;
        if (one->verdict == VERDICT_SLOWER &&
            (worst->verdict != VERDICT_SLOWER || one->ratio > worst->ratio))
            worst = one;
    }
    const struct compared *plateau = &pair->cases[plateau_start(pair)];
    struct long_text text = {""};
    if (plateau > small) {
        add_amount(&text, small, noun, as_rate);
        long_text_add(&text, " ", "at %s", format_size(small->bytes).text);
    }
    const bool wide = is_large_pingpong(kernel, plateau);
    add_amount(&text, last, wide ? rate_noun : noun, as_rate || wide);
    if (plateau == pair->cases && plateau < last)
        long_text_add(&text, " ", "at every size");
    else if (last->bytes)
        long_text_add(&text, " ", plateau < last ? "from %s up" : "at %s",
                      format_size(plateau->bytes).text);
    if (worst->verdict == VERDICT_SLOWER && worst->ratio > 1.05 * fmax(small->ratio, last->ratio)) {
        const bool large = is_large_pingpong(kernel, worst);
        add_amount(&text, worst, large ? rate_noun : noun, as_rate || large);
        long_text_add(&text, " ", "at its worst, %s", format_size(worst->bytes).text);
    }
    add_crossings(&text, pair);
    return text;
}

/* A sentence a kernel, fit to paste into a mail, then how the verdicts were reached. */
void write_case_summary(FILE *out, enum markup markup, const struct comparison *comparison)
{
    static const char *const methods[] = {
        [BY_ONE_RUN] =
            ("With one run a side, verdicts rest on the ratio and the intervals there are: "
             "launch-to-launch noise is unknown."),
        [BY_T_TEST] = "Verdicts rest on t-tests across launches, of cases and of ranges of sizes.",
        [BY_RANK_TEST] = "Where launches are far from normal, verdicts rest on a rank test."};
    size_t verdicts[VERDICTS] = {0};
    bool used[JUDGEMENTS] = {false}, means = false;
    for (const struct compared *one = comparison->rows; one < comparison->rows + comparison->count;
         one++) {
        verdicts[one->verdict]++;
        used[one->judgement] = true;
        means = means || one->means;
    }
    write_line(out, markup, LINE_TEXT,
               "%s%s against %s: %zu slower, %zu faster, %zu the same, %zu unclear.",
               markup == MARKUP_MARKDOWN ? "Summary of " : "", comparison->other->name,
               comparison->base->name, verdicts[VERDICT_SLOWER], verdicts[VERDICT_FASTER],
               verdicts[VERDICT_SAME], verdicts[VERDICT_UNCLEAR]);
    for (struct series_pair pair = {0}; next_pair(comparison, &pair);) {
        const struct long_text detail = describe_match(pair.other, pair.base);
        write_line(out, markup, LINE_BULLET, "%s%s%s%s: %.100s has %s.", pair.other->kernel,
                   *detail.text ? " (" : "", detail.text, *detail.text ? ")" : "",
                   comparison->other->name, describe_pair(&pair).text);
    }
    for (size_t i = 0; i < JUDGEMENTS; i++)
        if (used[i])
            write_line(out, markup, LINE_BULLET, "%s", methods[i]);
    if (means)
        write_line(out, markup, LINE_BULLET,
                   "Where a side comes from another tool, both sides' means are compared.");
    fputc('\n', out);
}
