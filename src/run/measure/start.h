/* How the ranks start a collective together. All of this is collective over the team. */
#ifndef NETBENCH_RUN_MEASURE_START_H
#define NETBENCH_RUN_MEASURE_START_H

#include "run/measure/series_state.h"

/* Ahead of a visit: under --sync clock, aligns the clocks again when that is due. */
void start_prepare(struct series_state *state);

/* Returns when the ranks are to start. True if this one came too late for an agreed instant. */
bool start_together(const struct series_state *state);

#endif
