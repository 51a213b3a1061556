#include "analyze/trace/timeline.h"

#include <inttypes.h>

static bool set_has(const struct number_set *set, uint64_t number)
{
    for (size_t i = 0; i < set->count; i++)
        if (number >= set->ranges[i].first && number <= set->ranges[i].last)
            return true;
    return set->count == 0;
}

bool view_shows(const struct timeline_view *view, const struct trace_log *log)
{
    return set_has(&view->ranks, log->process.rank) && set_has(&view->jobs, log->job + 1);
}

const char *timeline_title_of(const struct trace_run *run, const struct trace_log *log)
{
    struct arena *arena = &run->results->arena;
    if (run->job_count == 1)
        return arena_format(arena, "rank %" PRIu64, log->process.rank);
    return arena_format(arena, "job %zu %.24s, rank %" PRIu64, log->job + 1, log->program,
                        log->process.rank);
}
