/* How long the ranks compute while their nonblocking operations are under way. */
#ifndef NETBENCH_ANALYZE_TRACE_OVERLAP_H
#define NETBENCH_ANALYZE_TRACE_OVERLAP_H

#include "analyze/profile/mpi_calls.h"
#include "analyze/profile/programs.h"
#include "analyze/trace/merge.h"

struct overlap_finder;

struct overlap_finder *overlap_open(const struct trace_run *run, struct arena *arena);
void overlap_add(struct overlap_finder *finder, const struct trace_state *call,
                 const struct call_traits *traits);
const struct overlap_room *overlap_found(const struct overlap_finder *finder);

#endif
