#include "run/measure/start.h"

#include "comm/clocks.h"

#include <math.h>

enum { CLOCK_TAG = 32767, MARGIN_TRIALS = 9 };

static double wall_clock(void)
{
    return MPI_Wtime();
}

/* When the last rank got here, on rank 0's clock. */
static double last_arrival(const struct series_state *state)
{
    double arrival = clock_to_reference(&state->start.clock, MPI_Wtime());
    MPI_Allreduce(MPI_IN_PLACE, &arrival, 1, MPI_DOUBLE, MPI_MAX, state->team->comm);
    return arrival;
}

/* Three times what it usually takes for every rank to hear of the last arrival. */
static double measure_margin(const struct series_state *state)
{
    double delays[MARGIN_TRIALS];
    for (size_t i = 0; i < MARGIN_TRIALS; i++) {
        const double arrival = last_arrival(state);
        delays[i] = clock_to_reference(&state->start.clock, MPI_Wtime()) - arrival;
    }
    MPI_Allreduce(MPI_IN_PLACE, delays, MARGIN_TRIALS, MPI_DOUBLE, MPI_MAX, state->team->comm);
    sort_values(delays, MARGIN_TRIALS);
    return 3 * fmax(sorted_median(delays, MARGIN_TRIALS), 0) + 2e-6;
}

void start_prepare(struct series_state *state)
{
    struct agreed_start *start = &state->start;
    const bool first = start->margin <= 0;
    /* The drift is never carried further ahead than the span that it was measured over. */
    const double span = fmin(start->last_aligned - start->first_aligned, 0.1);
    if (state->sync != SYNC_CLOCK || (!first && state->now - start->last_aligned < span))
        return;
    start->clock.last = clock_offset_measure(state->team->comm, CLOCK_TAG, wall_clock);
    start->last_aligned = state->now;
    if (first) {
        start->clock.first = start->clock.last;
        start->first_aligned = state->now;
        start->margin = measure_margin(state);
    }
}

bool start_together(const struct series_state *state)
{
    if (state->sync == SYNC_BARRIER) {
        MPI_Barrier(state->team->comm);
        return false;
    }
    const struct clock_line *clock = &state->start.clock;
    const double instant = last_arrival(state) + state->start.margin;
    double wait = instant - clock_to_reference(clock, MPI_Wtime());
    const bool late = wait < 0;
#if SIMULATED
    const struct timespec pause = {(time_t)wait, lround(fmod(wait, 1) * 1e9)};
    if (!late)
        nanosleep(&pause, NULL);
#else
    while (wait > 0)
        wait = instant - clock_to_reference(clock, MPI_Wtime());
#endif
    return late;
}
