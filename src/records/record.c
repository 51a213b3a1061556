#include "records/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
    const struct named_text *a = left, *b = right;
    return strcmp(a->name, b->name);
}

void sort_named_texts(struct named_text *texts, size_t count)
{
    qsort(texts, count, sizeof *texts, by_name);
}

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
