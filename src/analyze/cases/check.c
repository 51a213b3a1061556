/* Cases held against a limit: which ones it means, or why there are none. */
#include "analyze/cases/cases.h"
#include "base/spelling.h"
#include "base/units.h"
#include "plan/kernel_facts.h"
#include "plan/payload.h"
#include "plan/settings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Empty if the case has no such setting. Older files and other tools' logs record only some. */
static struct long_text setting_of(const struct case_record *record, const char *name)
{
    const struct long_text ranks = text_of("%" PRIu64, record->ranks),
                           window = text_of("%" PRIu64, record->window);
    const struct named_text known[] = {
        {"ranks", ranks.text},
        {"placement", placement_name(record->placement)},
        {name, parameter_of(record, name)},
        {name, value_named(record->settings, record->setting_count, name)},
        {"window", record->window ? window.text : NULL},
        {"datatype", record->datatype},
        {"datatype", kernel_has(record->kernel, REDUCES) ? datatype_name(TYPE_FLOAT) : NULL},
        {"op", record->op},
        {"buffers", record->buffers},
        {"sync", record->sync},
        {name, setting_default_text(name)}};
    for (size_t i = 0; i < LENGTH(known); i++)
        if (known[i].value && !strcmp(known[i].name, name))
            return text_of("%s", known[i].value);
    return (struct long_text){""};
}

/* By the kernel and the first `filters` settings. */
static bool selects(const struct limit *limit, size_t filters, const struct case_record *series)
{
    const char *peer = kernel_for_alias(limit->kernel);
    bool fits = !strcmp(series->kernel, peer ? peer : limit->kernel);
    for (size_t i = 0; fits && i < filters; i++) {
        const struct long_text value = setting_of(series, limit->filters[i].name);
        fits = *value.text && !strcmp(value.text, limit->filters[i].value);
    }
    return fits;
}

static bool limit_selects(const struct limit *limit, const struct case_record *series)
{
    return selects(limit, limit->filter_count, series);
}

static bool selects_any(const struct system *system, const struct limit *limit, size_t filters)
{
    for (size_t i = 0; i < system->series_count; i++)
        for (size_t p = 0; p < system->series[i].count; p++)
            if (selects(limit, filters, &system->series[i].points[p].repeats[0]->record))
                return true;
    return false;
}

/* Adds a word to a list unless it is there. A long list ends in "...". */
static void list_once(struct long_text *list, const char *word)
{
    enum { LONG_LIST = 160 };
    const char *item = strlen(list->text) > LONG_LIST ? "..." : word;
    if (*word && !list_has(list->text, item))
        long_text_add(list, ", ", "%s", item);
}

struct long_text describe_missing_kernel(const struct system *systems, size_t count,
                                         const char *name)
{
    struct spelling spelling = {.typed = strcasecmp(name, "latency") != 0 ? name : "pingpong"};
    struct long_text kernels = {""}, text = {""};
    for (const struct system *system = systems; system < systems + count; system++)
        for (size_t i = 0; i < system->series_count; i++) {
            spelling_consider(&spelling, system->series[i].first->kernel);
            list_once(&kernels, system->series[i].first->kernel);
        }
    long_text_add(&text, "", "no kernel '%.60s'", name);
    if (spelling.nearest)
        long_text_add(&text, ": ", "did you mean %s?", spelling.nearest);
    else if (*kernels.text)
        long_text_add(&text, ", ", "only %s", kernels.text);
    return text;
}

static struct long_text describe_missing_setting(const struct system *system,
                                                 const struct limit *limit, size_t filter)
{
    const struct named_text *wanted = &limit->filters[filter];
    struct long_text values = {""}, text = {""}, names = {"ranks, placement, datatype"};
    for (size_t i = 0; i < system->series_count; i++) {
        const struct case_record *series = system->series[i].first;
        if (!selects(limit, filter, series))
            continue;
        list_once(&values, setting_of(series, wanted->name).text);
        for (size_t p = 0; p < series->parameter_count; p++)
            list_once(&names, series->parameters[p].name);
    }
    for (size_t i = 0; i < SETTING_COUNT; i++)
        list_once(&names, setting_table[i].name);
    if (*values.text)
        long_text_add(&text, "", "no %.60s with %.60s=%.60s, only with %s", limit->kernel,
                      wanted->name, wanted->value, values.text);
    else
        long_text_add(&text, "", "no setting '%.60s' for %.60s, only %s", wanted->name,
                      limit->kernel, names.text);
    return text;
}

static struct long_text describe_missing_size(const struct system *system,
                                              const struct limit *limit, uint64_t bytes)
{
    const struct point *below = NULL, *above = NULL;
    for (size_t s = 0; s < system->series_count; s++) {
        const struct series *series = &system->series[s];
        for (const struct point *one = series->points; one < series->points + series->count;
             one++) {
            if (!limit_selects(limit, &one->repeats[0]->record))
                continue;
            if (one->bytes < bytes && (!below || one->bytes > below->bytes))
                below = one;
            if (one->bytes > bytes && (!above || one->bytes < above->bytes))
                above = one;
        }
    }
    struct long_text text =
        text_of("no %.60s of that size%s; the nearest %s", limit->kernel,
                limit->filter_count ? " with those settings" : "", below && above ? "are" : "is");
    if (below)
        long_text_add(&text, " ", "%s", format_size(below->bytes).text);
    if (above)
        long_text_add(&text, below ? " and " : " ", "%s", format_size(above->bytes).text);
    return text;
}

static struct long_text describe_missing_case(const struct system *system,
                                              const struct limit *limit, uint64_t bytes)
{
    for (size_t i = 0; i < limit->filter_count; i++)
        if (!selects_any(system, limit, i + 1))
            return describe_missing_setting(system, limit, i);
    return describe_missing_size(system, limit, bytes);
}

/* False if the point has no such figure. */
static bool check_point(struct checker *checker, const struct point *point)
{
    struct arena *arena = &checker->results->arena;
    double *values = arena_array(arena, point->measured, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < point->measured; i++) {
        values[count] = limit_figure(checker->limit, &point->repeats[i]->record);
        count += isfinite(values[count]) != 0;
    }
    const struct case_record *record = &point->repeats[point->measured % point->count]->record;
    const bool wrong = record->status == CASE_FAILED;
    struct limit_outcome outcome = {record->kernel, arena_text(arena, describe_series(record).text),
                                    record->bytes, record->ranks,
                                    .failed = wrong || point->partial};
    if (!count && !outcome.failed)
        return false;
    judge_values(checker, values, count, &outcome);
    struct long_text text =
        wrong ? text_of("failed (%s)", record->reason ? record->reason : "no reason given")
              : format_quantity(checker->limit->quantity, outcome.value);
    long_text_add(&text, " ", "at %s%s%s", format_size(record->bytes).text,
                  *outcome.detail ? ", " : "", outcome.detail);
    if (count > 1)
        long_text_add(&text, ", ", "%zu repeats", count);
    if (point->partial && !wrong)
        long_text_add(&text, ", ", "but partial: its job died");
    outcome.finding = arena_text(arena, text.text);
    add_outcome(checker, outcome);
    return true;
}

/* `bytes` is NULL for every size. */
static enum limit_claim check_size(struct checker *checker, const uint64_t *bytes,
                                   struct error *error)
{
    const struct system *system = checker->system;
    const char *why = NULL;
    const size_t before = checker->count;
    for (const struct series *series = system->series;
         series < system->series + system->series_count; series++) {
        const struct point *point = bytes ? point_at(series, *bytes) : series->points;
        for (size_t i = 0; point && i < (bytes ? 1 : series->count); i++) {
            const struct case_record *record = &point[i].repeats[0]->record;
            if (limit_selects(checker->limit, record) && !check_point(checker, &point[i]))
                why = point[i].measured ? "the case has no such statistic"
                      : record->reason  ? record->reason
                                        : "it was skipped";
        }
    }
    if (checker->count > before && !why)
        return LIMIT_JUDGED;
    return refuse_limit(
        checker, bytes ? format_size(*bytes).text : "",
        why ? why
            : text_of("it has %s",
                      describe_missing_case(system, checker->limit, bytes ? *bytes : 0).text)
                  .text,
        error);
}

enum limit_claim check_cases(struct checker *checker, struct error *error)
{
    const struct limit *limit = checker->limit;
    if (!selects_any(checker->system, limit, 0))
        return LIMIT_NOT_MINE;
    enum limit_claim claim = LIMIT_JUDGED;
    for (size_t i = 0; claim == LIMIT_JUDGED && i < max_u64(1, limit->size_count); i++)
        claim = check_size(checker, limit->size_count ? &limit->sizes[i] : NULL, error);
    return claim;
}
