#include "analyze/model/results.h"

#include "analyze/scan/scans.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void results_warn(struct results *results, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    APPEND(results->warnings, results->warning_count, arena_text(&results->arena, text));
}

void results_free(struct results *results)
{
    scans_free(results);
    for (size_t i = 0; i < results->run_count; i++)
        free(results->runs[i].lines);
    free(results->runs);
    free(results->cases);
    free(results->systems);
    free(results->warnings);
    free(results->files);
    arena_free(&results->arena);
    *results = (struct results){0};
}

int parameters_order(const struct case_record *a, const struct case_record *b)
{
    int result = ORDER_OF(a->parameter_count, b->parameter_count);
    for (size_t i = 0; !result && i < a->parameter_count; i++) {
        result = strcmp(a->parameters[i].name, b->parameters[i].name);
        result = result ? result : strcmp(a->parameters[i].value, b->parameters[i].value);
    }
    return result;
}

int series_order(const struct case_record *a, const struct case_record *b)
{
    int result = a->kernel == b->kernel ? 0 : strcmp(a->kernel, b->kernel);
    result = result ? result : ORDER_OF(a->ranks, b->ranks);
    result = result ? result : ORDER_OF(a->placement, b->placement);
    return result ? result : parameters_order(a, b);
}

struct long_text series_title(const struct case_record *record)
{
    struct long_text title = {""};
    long_text_add(&title, "", "%s", record->kernel);
    if (*describe_series(record).text)
        long_text_add(&title, ", ", "%s", describe_series(record).text);
    return title;
}

bool list_has(const char *list, const char *item)
{
    const size_t length = strlen(item);
    for (const char *next = list; next; next = next ? next + strlen(", ") : NULL) {
        if (!strncmp(next, item, length) && (!next[length] || next[length] == ','))
            return true;
        next = strstr(next, ", ");
    }
    return false;
}

bool has_unfinished_run(const struct results *results, const struct system *system)
{
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++)
        if (!run->foreign && !run->profile && !run->ended &&
            &results->systems[run->system] == system)
            return true;
    return false;
}

const char *parameter_of(const struct case_record *record, const char *name)
{
    return value_named(record->parameters, record->parameter_count, name);
}

static int by_size(const void *bytes, const void *point)
{
    return ORDER_OF(*(const uint64_t *)bytes, ((const struct point *)point)->bytes);
}

const struct point *point_at(const struct series *series, uint64_t bytes)
{
    return bsearch(&bytes, series->points, series->count, sizeof *series->points, by_size);
}

struct entry {
    const struct result *result;
    size_t system, position;
};

static int by_identity(const void *left, const void *right)
{
    static const unsigned standing[] = {[CASE_OK] = 0, [CASE_FAILED] = 1, [CASE_SKIPPED] = 2};
    const struct entry *a = left, *b = right;
    const struct case_record *x = &a->result->record, *y = &b->result->record;
    int result = ORDER_OF(a->system, b->system);
    result = result ? result : series_order(x, y);
    result = result ? result : ORDER_OF(x->bytes, y->bytes);
    result = result ? result : ORDER_OF(standing[x->status], standing[y->status]);
    result = result ? result : ORDER_OF(x->partial, y->partial);
    return result ? result : ORDER_OF(a->position, b->position);
}

struct placed_series {
    struct series series;
    size_t system, position;
};

static int by_position(const void *left, const void *right)
{
    const struct placed_series *a = left, *b = right;
    return a->system != b->system ? ORDER_OF(a->system, b->system)
                                  : ORDER_OF(a->position, b->position);
}

/* Cuts sorted entries into series, and returns how many. */
static size_t cut_series(struct results *results, const struct entry *entries,
                         struct placed_series *placed)
{
    const size_t count = results->case_count;
    const struct result **repeats = arena_array(&results->arena, count, sizeof(void *));
    struct point *points = arena_array(&results->arena, count, sizeof *points);
    size_t series_count = 0, point_count = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct case_record *record = &entries[i].result->record;
        const bool starts = i == 0 || entries[i].system != entries[i - 1].system ||
                            series_order(record, &entries[i - 1].result->record);
        if (starts)
            placed[series_count++] = (struct placed_series){
                {record, &points[point_count], 0}, entries[i].system, entries[i].position};
        struct placed_series *current = &placed[series_count - 1];
        if (entries[i].position < current->position) {
            current->position = entries[i].position;
            current->series.first = record;
        }
        if (starts || record->bytes != points[point_count - 1].bytes) {
            points[point_count++] =
                (struct point){record->bytes, &repeats[kept], .partial = record->partial};
            current->series.count++;
        }
        struct point *point = &points[point_count - 1];
        if (record->partial && !point->partial)
            continue;
        repeats[kept++] = entries[i].result;
        point->count++;
        point->measured += record->status == CASE_OK;
    }
    return series_count;
}

void results_index(struct results *results)
{
    struct arena scratch = {0};
    struct entry *entries = arena_array(&scratch, results->case_count, sizeof *entries);
    for (size_t i = 0; i < results->case_count; i++)
        entries[i] =
            (struct entry){results->cases[i], results->runs[results->cases[i]->run].system, i};
    qsort(entries, results->case_count, sizeof *entries, by_identity);
    struct placed_series *placed = arena_array(&scratch, results->case_count, sizeof *placed);
    const size_t count = cut_series(results, entries, placed);
    qsort(placed, count, sizeof *placed, by_position);
    struct series *series = arena_array(&results->arena, count, sizeof *series);
    for (size_t i = 0; i < count; i++) {
        struct system *system = &results->systems[placed[i].system];
        series[i] = placed[i].series;
        if (system->series_count++ == 0)
            system->series = &series[i];
    }
    arena_free(&scratch);
}

bool point_has_means_only(const struct point *point)
{
    for (size_t i = 0; i < point->measured; i++)
        if (point->repeats[i]->means_only)
            return true;
    return false;
}

struct estimate point_estimate(const struct point *point, bool means, double *times)
{
    struct arena scratch = {0};
    double few[16];
    if (!times)
        times = point->measured <= LENGTH(few)
                    ? few
                    : arena_array(&scratch, point->measured, sizeof *times);
    struct estimate estimate = {0, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < point->measured; i++) {
        const struct case_record *record = &point->repeats[i]->record;
        const bool mean = means && isfinite(record->time.all.avg);
        const double time = mean ? record->time.all.avg : headline_time(record);
        if (!(time > 0))
            continue;
        times[estimate.count++] = time;
        estimate.moved_bytes = (double)record->moved_bytes;
        /* The interval is the median's, and says nothing of the mean. */
        estimate.low = mean ? (double)NAN : record->time.low;
        estimate.high = mean ? (double)NAN : record->time.high;
    }
    sort_values(times, estimate.count);
    estimate.time = sorted_median(times, estimate.count);
    if (estimate.count > 1) {
        const struct interval interval = sorted_median_interval(times, estimate.count);
        estimate.low = isfinite(interval.low) ? interval.low : times[0];
        estimate.high = isfinite(interval.high) ? interval.high : times[estimate.count - 1];
    }
    arena_free(&scratch);
    return estimate;
}
