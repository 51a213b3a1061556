/* What the numbers in a lane's records stand for: calls, regions and call sites. */
#ifndef NETBENCH_ANALYZE_TRACE_NAMES_H
#define NETBENCH_ANALYZE_TRACE_NAMES_H

#include "analyze/trace/merge.h"

void trace_name_set(struct trace_name *name, const char *text, size_t length);
void trace_name_free(struct trace_name *name);

struct named_kind {
    struct trace_name name;
    unsigned kind;
};

/* All zeros is the empty one. */
struct lane_names {
    struct named_kind *names;
    const struct trace_name **sites;
    size_t name_count, site_count;
};

/* The sites of all lanes, for tsearch. */
void *site_names_open(const struct trace_run *run);
void site_names_close(void *sites);

/* Takes a TRACE_NAME or a TRACE_SITE. False if it is invalid. */
bool lane_names_add(struct lane_names *lane, void **sites, const struct trace_record *record);
void lane_names_free(struct lane_names *lane);

/* Both are NULL for a number that has not been described. */
static inline const struct named_kind *name_numbered(const struct lane_names *lane, uint64_t number)
{
    return number < lane->name_count && lane->names[number].name.text ? &lane->names[number] : NULL;
}

static inline const struct trace_name *site_numbered(const struct lane_names *lane, uint64_t number)
{
    return number < lane->site_count ? lane->sites[number] : NULL;
}

#endif
