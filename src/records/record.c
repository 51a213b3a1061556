#include "records/record.h"

#include "plan/kernel_facts.h"

#include <inttypes.h>
#include <math.h>

struct figures figures_unknown(void)
{
    return (struct figures){NAN, NAN, NAN, spread_unknown()};
}

struct run_record run_record_blank(void)
{
    return (struct run_record){.clock_resolution = NAN, .clock_cost = NAN};
}

struct case_record case_record_blank(void)
{
    return (struct case_record){.late_samples = NAN,
                                .clock_share = NAN,
                                .time = figures_unknown(),
                                .rate = figures_unknown(),
                                .bus_rate = NAN,
                                .message_rate = NAN};
}

bool figure_is_rate(const struct case_record *record)
{
    return record->figure ? record->figure == FIGURE_RATE : kernel_has(record->kernel, GIVES_RATE);
}

const char *case_status_name(enum case_status status)
{
    static const char *const names[] = {"ok", "skipped", "failed"};
    return names[status];
}

const char *placement_name(enum placement placement)
{
    static const char *const names[] = {NULL, "intra-node", "inter-node"};
    return names[placement];
}

struct long_text describe_parameters(const struct case_record *record)
{
    struct long_text text = {""};
    for (size_t i = 0; i < record->parameter_count; i++)
        long_text_add(&text, " ", "%s=%s", record->parameters[i].name, record->parameters[i].value);
    return text;
}

struct long_text describe_series(const struct case_record *record)
{
    struct long_text text = {""};
    if (record->ranks)
        long_text_add(&text, ", ", "%" PRIu64 " rank%s", record->ranks, plural(record->ranks));
    if (record->placement != PLACEMENT_UNKNOWN)
        long_text_add(&text, ", ", "%s", placement_name(record->placement));
    if (record->parameter_count)
        long_text_add(&text, ", ", "%s", describe_parameters(record).text);
    return text;
}

double headline_time(const struct case_record *record)
{
    return isfinite(record->time.median) ? record->time.median : record->time.all.avg;
}

double headline_rate(const struct case_record *record)
{
    return isfinite(record->rate.median) ? record->rate.median : record->rate.all.avg;
}

const struct tail_record *tail_of(const struct case_record *record)
{
    static const struct tail_record unknown = {NAN, NAN, NAN, NAN, NULL, 0};
    return record->tail ? record->tail : &unknown;
}

const struct overlap_record *overlap_of(const struct case_record *record)
{
    static const struct overlap_record unknown = {NAN, NAN, NAN};
    return record->overlap ? record->overlap : &unknown;
}
