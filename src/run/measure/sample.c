/* One visit to one case: a lead-in, a run of samples, and one reduction. */
#include "bench/forms.h"
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"
#include "run/measure/start.h"

#include <math.h>
#include <string.h>

void announce(struct rig *rig, const struct trial *trial)
{
    const struct job *job = rig->job;
    const struct team *team = rig->team;
    char activity[96];
    const bool sized = !(rig->kernel->traits & NO_PAYLOAD);
    snprintf(activity, sizeof activity, "%s%s%s", rig->kernel->name, sized ? " at " : "",
             sized ? format_size(trial->bytes).text : "");
    if (team->size == 2 && team->placement == PLACEMENT_INTER_NODE)
        watchdog_watch(job->options->timeout, EXIT_NO, "%s between %s and %s", activity,
                       host_name_of(&job->hosts, team->members[0]),
                       host_name_of(&job->hosts, team->members[1]));
    else
        watchdog_watch(job->options->timeout, EXIT_NO, "%s", activity);
    draft_size_in_hand(rig, trial);
    if (rig->method.on_visit)
        rig->method.on_visit(rig->method.context, rig->now, activity);
}

double operations_an_iteration(const struct rig *rig, const struct trial *trial)
{
    return (double)trial->window * (rig->kernel->traits & ROUND_TRIP ? 2 : 1);
}

static double run_kernel(struct rig *rig, uint64_t iterations)
{
    watchdog_in_kernel(true);
    const double seconds = rig->kernel->time(&rig->work, iterations);
    watchdog_in_kernel(false);
    return seconds;
}

/* The mean time of one iteration. Sets `*late` if this rank missed an agreed instant. */
static double take_sample(struct rig *rig, uint64_t iterations, bool *late)
{
    double seconds = 0;
    if (rig->sync == SYNC_NONE) {
        /* Pairs that drifted apart would each have the link to themselves, and sum to more than it
         * carries. */
        if (rig->streams_meet)
            MPI_Barrier(rig->team->comm);
        seconds = run_kernel(rig, iterations);
        /* The peer is already timing, so this goes by the sample and not by another clock read. */
        watchdog_feed(isnan(seconds) ? 0 : seconds);
        return seconds / (double)iterations;
    }
    for (uint64_t i = 0; i < iterations; i++) {
        const double before = MPI_Wtime();
        *late |= start_together(rig);
        seconds += run_kernel(rig, 1);
        watchdog_feed(MPI_Wtime() - before);
    }
    return seconds / (double)iterations;
}

static void sample_overlap(struct rig *rig, const struct trial *trial, size_t count)
{
    bool late = false;
    const uint64_t batch = rig->sync == SYNC_NONE ? trial->iterations : 1;
    rig->work.compute_units = trial->compute_units;
    for (size_t i = 0; i < count; i++)
        rig->slowest[ROW_OVERALL][i] = take_sample(rig, trial->iterations, &late);
    for (size_t i = 0; i < count; i++) {
        rig->slowest[ROW_COMPUTE][i] = time_computation(&rig->work, batch) / (double)batch;
        watchdog_feed(rig->slowest[ROW_COMPUTE][i] * (double)batch);
    }
    rig->work.compute_units = 0;
}

static void take_samples(struct rig *rig, struct trial *trial, size_t count, bool kept)
{
    bool late = false;
    struct pvar_set *counters = kept ? rig->counters : NULL;
    const double operations = operations_an_iteration(rig, trial);
    take_sample(rig, kept ? trial->lead_in : 1, &late);
    if (counters)
        pvars_begin(counters);
    for (size_t i = 0; i < count; i++) {
        late = false;
        rig->own[i] = take_sample(rig, trial->iterations, &late) / operations;
        rig->slowest[ROW_LATE][i] = late;
    }
    if (counters)
        pvars_end(counters, trial->counter_totals);
    /* A follower's round trip straddles two of its leader's, so a stall would count twice. */
    const bool straddles = rig->kernel->traits & ROUND_TRIP && rig->team->size > 1 &&
                           rig->series->variant.value[SETTING_TAIL] && !rig->work.shape.leads;
    for (size_t i = 0; i < count; i++) {
        if (straddles)
            rig->own[i] = NAN;
        rig->slowest[ROW_TIME][i] = isnan(rig->own[i]) ? 0 : rig->own[i];
    }
    if (trial->compute_units)
        sample_overlap(rig, trial, count);
}

void visit(struct rig *rig, struct trial *trial, size_t count, bool kept)
{
    const struct kernel *kernel = rig->kernel;
    const size_t rows = trial->compute_units ? ROWS : rig->sync == SYNC_CLOCK ? ROW_LATE + 1 : 1;
    for (size_t row = 0; row < ROWS; row++)
        rig->slowest[row] = rig->reduced + 1 + row * count;
    announce(rig, trial);
    buffers_arrange(rig, trial, false);
    start_prepare(rig);
    if (kernel->open)
        kernel->open(&rig->work);
    take_samples(rig, trial, count, kept);
    if (kernel->close)
        kernel->close(&rig->work);
    trial->cold_offset = rig->work.cold_offset;

    rig->reduced[0] = MPI_Wtime() - rig->job->started;
    MPI_Allreduce(MPI_IN_PLACE, rig->reduced, (int)(1 + rows * count), MPI_DOUBLE, MPI_MAX,
                  rig->team->comm);
    rig->visit_seconds = rig->reduced[0] - rig->now;
    rig->now = rig->reduced[0];
}
