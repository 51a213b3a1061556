#include "analyze/cases/compare_text.h"

#include "base/units.h"
#include "plan/kernel_facts.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 7 };

static void write_row(FILE *out, enum markup markup, const char *const *cells, const int *widths,
                      bool head)
{
    fputs(markup == MARKUP_HTML ? "<tr>" : markup == MARKUP_MARKDOWN ? "|" : "", out);
    for (size_t i = 0; i < COLUMNS; i++) {
        if (markup == MARKUP_HTML)
            fprintf(out, head ? "<th>" : "<td class=\"%s\">", i + 1 == COLUMNS ? cells[i] : "");
        else if (markup == MARKUP_NONE)
            fprintf(out, "%*s", 2 + (int)fmax(0, widths[i] - (int)strlen(cells[i])), "");
        else
            fputc(' ', out);
        write_words(out, markup, cells[i]);
        fputs(markup == MARKUP_MARKDOWN ? " |" : "", out);
    }
    fputs(markup == MARKUP_MARKDOWN && head ? "\n|--:|--:|--:|--:|--:|--:|:--|\n" : "\n", out);
}

static struct short_text figure_of(const struct estimate *estimate, bool as_rate)
{
    return as_rate && estimate->moved_bytes > 0
               ? format_rate(estimate->moved_bytes / estimate->time)
               : format_time(estimate->time);
}

static void write_pair(FILE *out, enum markup markup, const struct comparison *comparison,
                       const struct series_pair *pair)
{
    const struct case_record *series = pair->other->first;
    const char *base = comparison->base->name, *other = comparison->other->name;
    const bool long_names = markup == MARKUP_NONE && strlen(base) + strlen(other) > 36;
    const char *const heads[] = {"size",
                                 long_names ? "baseline" : base,
                                 long_names ? "other" : other,
                                 "time ratio",
                                 "interval",
                                 "repeats",
                                 "verdict"};
    const int widths[] = {
        9, (int)max_u64(10, strlen(heads[1])), (int)max_u64(10, strlen(heads[2])), 10, 14, 7, 7};
    struct long_text title = series_title(series);
    long_text_add(&title, ": ", "%s against %s", other, base);
    fputs(markup == MARKUP_HTML       ? "<details><summary>"
          : markup == MARKUP_MARKDOWN ? "### "
                                      : "",
          out);
    write_words(out, markup, title.text);
    fputs(markup == MARKUP_HTML       ? "</summary><div class=\"scroll\"><table>\n"
          : markup == MARKUP_MARKDOWN ? "\n\n"
                                      : "\n",
          out);
    write_row(out, markup, heads, widths, true);
    const bool as_rate = figure_is_rate(series);
    for (const struct compared *one = pair->cases; one < pair->cases + pair->count; one++) {
        struct short_text texts[COLUMNS - 1] = {format_size(one->bytes),
                                                figure_of(&one->base, as_rate),
                                                figure_of(&one->other, as_rate),
                                                {""},
                                                {"-"},
                                                {""}};
        snprintf(texts[3].text, sizeof texts->text, one->ratio < 0.1 ? "%.2g" : "%.2f", one->ratio);
        if (isfinite(one->low))
            snprintf(texts[4].text, sizeof texts->text,
                     one->low < 0.1 ? "%.2g to %.2g" : "%.2f to %.2f", one->low, one->high);
        snprintf(texts[5].text, sizeof texts->text, "%zu, %zu", one->base.count, one->other.count);
        const char *const cells[] = {texts[0].text,
                                     texts[1].text,
                                     texts[2].text,
                                     texts[3].text,
                                     texts[4].text,
                                     texts[5].text,
                                     verdict_name(one->verdict)};
        write_row(out, markup, cells, widths, false);
    }
    fputs(markup == MARKUP_HTML ? "</table></div></details>\n" : "\n", out);
}

void write_comparison_tables(FILE *out, enum markup markup, const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->pair_count; i++)
        write_pair(out, markup, comparison, &comparison->pairs[i]);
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
    const char *kernel = pair->other->first->kernel;
    const struct compared *last = &pair->cases[pair->count - 1], *small = pair->cases,
                          *worst = small;
    /* With more pairs on one side, the ratio of times is not that of the rates. */
    const bool as_rate = figure_is_rate(pair->other->first) &&
                         fabs(last->base.moved_bytes - last->other.moved_bytes) < 1;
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

static void write_item(FILE *out, enum markup markup, const char *text)
{
    fputs(markup == MARKUP_HTML ? "<li>" : "- ", out);
    write_words(out, markup, text);
    fputc('\n', out);
}

void write_comparison_summary(FILE *out, enum markup markup, const struct comparison *comparison)
{
    static const char *const methods[] = {
        [BY_ONE_RUN] =
            "With one run a side, verdicts rest on the ratio and the intervals there are: "
            "launch-to-launch noise is unknown.",
        [BY_RANGES] = "With too few repeats for a rank test, verdicts rest on the ratio of medians "
                      "and whether the ranges overlap.",
        [BY_RANK_TEST] =
            "Verdicts rest on a rank test across launches, allowing for the number of cases."};
    const size_t *verdicts = comparison->verdicts;
    fputs(markup == MARKUP_HTML ? "<p>" : markup == MARKUP_MARKDOWN ? "Summary of " : "", out);
    write_words(out, markup, comparison->other->name);
    fputs(" against ", out);
    write_words(out, markup, comparison->base->name);
    fprintf(out, ": %zu slower, %zu faster, %zu the same, %zu unclear.\n%s",
            verdicts[VERDICT_SLOWER], verdicts[VERDICT_FASTER], verdicts[VERDICT_SAME],
            verdicts[VERDICT_UNCLEAR],
            markup == MARKUP_HTML       ? "</p><ul>"
            : markup == MARKUP_MARKDOWN ? "\n"
                                        : "");
    bool means = false;
    for (size_t i = 0; i < comparison->pair_count; i++) {
        const struct series_pair *pair = &comparison->pairs[i];
        const struct long_text detail = describe_series(pair->other->first);
        struct long_text line = {""};
        long_text_add(&line, "", "%s%s%s%s: %.100s has %s.", pair->other->first->kernel,
                      *detail.text ? " (" : "", detail.text, *detail.text ? ")" : "",
                      comparison->other->name, describe_pair(pair).text);
        write_item(out, markup, line.text);
        means = means || pair->cases->means;
    }
    for (size_t i = 0; i < JUDGEMENTS; i++)
        if (comparison->judgements[i])
            write_item(out, markup, methods[i]);
    if (means)
        write_item(out, markup,
                   "Where a side comes from another tool, both sides' means are compared.");
    fputs(markup == MARKUP_HTML ? "</ul>\n" : "\n", out);
}
