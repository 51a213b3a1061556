/* Finding a case's window, iterations and computation. These visits are also its warm-up. */
#include "bench/forms.h"
#include "run/measure/series_state.h"

#include <math.h>

enum { MOST_STEPS = 6 };

/* The quickest of a few samples, since anything that disturbs one makes it slower. */
static void probe(struct rig *rig, struct trial *trial, double expected)
{
    const double sample = expected * operations_an_iteration(rig, trial);
    const size_t count = sample > 20e-3 ? 1 : sample > 0.5e-3 || isnan(sample) ? 2 : 3;
    visit(rig, trial, count, false);
    sort_values(rig->slowest[ROW_TIME], count);
    trial->operation_seconds = rig->slowest[ROW_TIME][0];
    trial->first_figure = sorted_median(rig->slowest[ROW_TIME], count);
    trial->first_samples = count;
}

static void find_round_trip(struct rig *rig)
{
    struct trial empty = {.window = 1, .iterations = 1};
    probe(rig, &empty, 0);
    rig->round_trip = empty.operation_seconds;
}

static void find_window(struct rig *rig, struct trial *trial, double expected)
{
    uint64_t window = isnan(expected) ? 1 : calibrate_window(expected, rig->round_trip);
    for (int step = 0; step < MOST_STEPS / 2 && (step == 0 || window != trial->window); step++) {
        trial->window = window;
        probe(rig, trial, step == 0 ? expected : trial->operation_seconds);
        window = calibrate_window(trial->operation_seconds, rig->round_trip);
    }
    trial->window = window;
}

static void find_iterations(struct rig *rig, struct trial *trial)
{
    /* Streams that meet need longer samples, for the barrier's skew to vanish in them too. */
    const double least =
        fmax(least_sample_seconds(rig->job->clock_cost, rig->job->clock_resolution),
             rig->streams_meet ? 500e-6 : 0);
    for (int step = 0; step < MOST_STEPS; step++) {
        const double seconds = trial->operation_seconds * operations_an_iteration(rig, trial) *
                               (double)trial->iterations;
        const uint64_t iterations = calibrate_iterations(trial->iterations, seconds, least);
        if (iterations == trial->iterations)
            break;
        trial->iterations = iterations;
        probe(rig, trial, trial->operation_seconds);
    }
}

/* The fastest rank's, so that every rank does the same work. 0 where computing takes no time. */
static double measure_compute_speed(struct rig *rig)
{
    const uint64_t units = 100000;
    double speed = 0;
    rig->work.compute_units = units;
    for (int i = 0; i < 5; i++) {
        const double seconds = time_computation(&rig->work, 1) - rig->job->clock_cost;
        speed = fmax(speed, seconds > 0 ? (double)units / seconds : 0);
    }
    rig->work.compute_units = 0;
    MPI_Allreduce(MPI_IN_PLACE, &speed, 1, MPI_DOUBLE, MPI_MAX, rig->team->comm);
    return speed;
}

/* Samples that a median can be taken of, as the computation should match the usual time. */
static void find_computation(struct rig *rig, struct trial *trial)
{
    if (isnan(rig->compute_units_a_second))
        rig->compute_units_a_second = measure_compute_speed(rig);
    double seconds = trial->operation_seconds;
    if (seconds * (double)trial->iterations < 200e-6) {
        const size_t count = 9;
        visit(rig, trial, count, false);
        sort_values(rig->slowest[ROW_TIME], count);
        seconds = sorted_median(rig->slowest[ROW_TIME], count);
    }
    trial->compute_units = (uint64_t)ceil(seconds * rig->compute_units_a_second);
}

void calibrate(struct rig *rig, struct trial *trial, double expected)
{
    const unsigned traits = rig->kernel->traits;
    const uint64_t chosen_window = rig->series->variant.value[SETTING_WINDOW];
    const double started = rig->now;
    trial->window = max_u64(1, chosen_window);
    trial->iterations = 1;
    if (traits & WINDOWED && isnan(rig->round_trip))
        find_round_trip(rig);
    if (traits & WINDOWED && !chosen_window)
        find_window(rig, trial, expected);
    else
        probe(rig, trial, expected);

    /* Roughly what meeting the other ranks adds to a sample. */
    const double meeting =
        rig->sync == SYNC_NONE ? 0 : rig->start.margin + 1e-6 * log2(rig->team->size);
    if (rig->method.iterations)
        trial->iterations = rig->method.iterations;
    else if (rig->sync == SYNC_NONE)
        find_iterations(rig, trial);
    if (traits & OVERLAPS)
        find_computation(rig, trial);

    const double iteration = trial->operation_seconds * operations_an_iteration(rig, trial);
    const double round_trip =
        rig->team->placement == PLACEMENT_INTER_NODE ? rig->round_trip : (double)NAN;
    /* A simulation has neither caches nor bursts. */
    trial->lead_in =
        SIMULATED ? 1 : calibrate_lead_in(iteration + meeting, trial->window, round_trip);
    const double sample = (iteration + meeting) * (double)trial->iterations;
    trial->sampler = sampler_start(&rig->method.limits, trial->compute_units ? 4 * sample : sample);
    trial->sampler.spent = rig->now - started;
    if (rig->method.raw)
        trial->sampler.slowest.exact_limit = MOST_RAW_TIMES;
}
