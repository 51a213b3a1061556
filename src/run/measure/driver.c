#include "run/measure/driver.h"

#include "base/random.h"
#include "run/job/watchdog.h"
#include "run/measure/series_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct method default_method(void)
{
    return (struct method){.limits = {.precision = 0.02,
                                      .seconds = 0.012,
                                      .most_seconds = 2,
                                      .most_samples = MOST_SAMPLES},
                           .deadline = INFINITY,
                           .cutoff = INFINITY};
}

void trial_drop(struct trial *trial, enum case_status status, const char *reason)
{
    if (trial->status != CASE_OK)
        return;
    trial->status = status;
    trial->reason = strdup(reason);
    require_memory(trial->reason != NULL);
}

static void skip_all(struct measurement *measurement, const char *reason)
{
    for (size_t i = 0; i < measurement->count; i++)
        trial_drop(&measurement->trials[i], CASE_SKIPPED, reason);
}

static const char out_of_budget[] = "left out to keep to --budget";

static void agree_on_time(struct rig *rig)
{
    rig->now = MPI_Wtime() - rig->job->started;
    MPI_Allreduce(MPI_IN_PLACE, &rig->now, 1, MPI_DOUBLE, MPI_MAX, rig->team->comm);
}

/* Random pairs that all kept to their hosts would pass memory's speed off as the network's, so the
 * first rank's pair crosses it. */
static void draw_arrangement(struct rig *rig, uint64_t *seed)
{
    const struct team *team = rig->team;
    const int *host_of = rig->job->hosts.map.host_of;
    const bool must_cross = rig->kernel->team == TEAM_PAIRS && rig->kernel->pattern->arrange &&
                            team->placement == PLACEMENT_INTER_NODE;
    struct shape first = {.ranks = team->size, .dims = 1};
    do {
        first.draw = random_next(seed);
        shape_arrange(&first, rig->kernel->pattern);
    } while (must_cross && host_of[team->members[first.peer]] == host_of[team->members[0]]);
    rig->work.shape.draw = first.draw;
}

static double first_round_seconds(const struct rig *rig, const struct trial *trial)
{
    const double iterations =
        (double)(trial->lead_in + trial->iterations * sampler_next(&trial->sampler));
    return fmax(trial->operation_seconds * operations_an_iteration(rig, trial) * iterations,
                rig->visit_seconds);
}

/* Smallest first. So each size has a figure saved, and says what the next may cost, before that one
 * is risked. */
static void prepare_trials(struct rig *rig)
{
    const double least_operations = 8; /* to validate, calibrate and take one sample */
    const struct trial *previous = NULL;
    double promised = 0; /* for the first round of the trials already prepared */
    for (size_t i = 0; i < rig->measurement->count; i++) {
        struct trial *trial = &rig->measurement->trials[i];
        double expected = NAN, risk = 0;
        if (previous) {
            expected = previous->operation_seconds * (double)trial->bytes /
                       (double)max_u64(previous->bytes, 1);
            /* A small message's time is latency, which does not grow with the size. */
            risk = least_operations *
                   (previous->bytes < 16 * KIB ? previous->operation_seconds : expected);
        }
        if (rig->now + promised + risk > rig->method.cutoff)
            trial_drop(trial, CASE_SKIPPED, out_of_budget);
        if (trial->status == CASE_OK)
            validate(rig, trial);
        if (trial->status == CASE_OK) {
            calibrate(rig, trial, expected);
            previous = trial;
            if (rig->now + promised + first_round_seconds(rig, trial) > rig->method.cutoff)
                trial_drop(trial, CASE_SKIPPED, out_of_budget);
        }
        if (trial->status == CASE_OK) {
            promised += first_round_seconds(rig, trial);
            trial->counter_totals = pvars_totals(rig->counters);
        }
        draft_first_figure(rig, trial);
    }
}

static void keep_own_samples(const struct rig *rig, struct trial *trial, size_t count)
{
    const uint64_t moved = plan_messages(rig->kernel->pattern, &rig->work.shape) * trial->bytes;
    for (size_t i = 0; i < count && !isnan(rig->own[i]); i++) {
        moments_add(&trial->time, rig->own[i], rig->job->rank);
        if (moved && rig->own[i] > 0)
            moments_add(&trial->rate, (double)moved / rig->own[i], rig->job->rank);
    }
    if (!rig->method.raw)
        return;
    const uint64_t before = trial->sampler.slowest.count;
    double *samples = realloc(trial->own_samples, (before + count) * sizeof *samples);
    if (!samples)
        out_of_memory();
    trial->own_samples = samples;
    memcpy(samples + before, rig->own, count * sizeof *samples);
}

static void take_round(struct rig *rig, struct trial *trial)
{
    const size_t count = sampler_next(&trial->sampler);
    visit(rig, trial, count, true);
    keep_own_samples(rig, trial, count);
    for (size_t i = 0; rig->sync == SYNC_CLOCK && i < count; i++)
        trial->late_samples += rig->slowest[ROW_LATE][i] > 0;
    if (trial->compute_units)
        require_memory(distribution_add(&trial->overall, rig->slowest[ROW_OVERALL], count) &&
                       distribution_add(&trial->compute, rig->slowest[ROW_COMPUTE], count));
    require_memory(
        sampler_add_round(&trial->sampler, rig->slowest[ROW_TIME], count, rig->visit_seconds));
}

/* Sizes are visited in a new order each round, so that a noisy moment does not dent one of them. */
static void take_rounds(struct rig *rig, uint64_t seed)
{
    const size_t count = rig->measurement->count;
    rig->in_rounds = true;
    for (bool unfinished = true; unfinished;) {
        draft_all_sizes(rig);
        const uint64_t order = random_next(&seed);
        draw_arrangement(rig, &seed);
        unfinished = false;
        for (size_t i = 0; i < count; i++) {
            struct trial *trial = &rig->measurement->trials[shuffled(i, count, order)];
            struct sampler *sampler = &trial->sampler;
            if (trial->status != CASE_OK || sampler->stopped)
                continue;
            if (sampler->rounds > 0 && rig->now >= rig->method.deadline)
                sampler->stopped = STOP_BUDGET;
            else
                take_round(rig, trial);
            unfinished = unfinished || !sampler->stopped;
        }
    }
}

static bool begin_kernel(struct rig *rig)
{
    if (!rig->kernel->begin)
        return true;
    watchdog_in_kernel(true);
    set_error_handler(rig->team->comm, MPI_ERRORS_RETURN);
    const int code = rig->kernel->begin(&rig->work);
    set_error_handler(rig->team->comm, rig->job->fatal_errors);
    set_error_handler(rig->work.made_comm, rig->job->fatal_errors);
    watchdog_in_kernel(false);
    struct error error;
    if (code != MPI_SUCCESS)
        error_set(&error, "this MPI library or launcher cannot do it: %s",
                  mpi_error_text(code).text);
    if (all_fine(rig->team->comm, code == MPI_SUCCESS, &error))
        return true;
    skip_all(rig->measurement, error.text);
    return false;
}

static void name_grid(const struct shape *shape, char *text, size_t size)
{
    for (int dim = 0; dim < shape->dims; dim++) {
        const size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%d", dim ? "x" : "", shape->extents[dim]);
    }
}

static void run_trials(struct rig *rig)
{
    const struct work *w = &rig->work;
    if (begin_kernel(rig)) {
        if (rig->method.counters) {
            const bool own_comm = rig->kernel->traits & SHOWS_GRID && w->made_comm != MPI_COMM_NULL;
            rig->counters =
                pvars_open(rig->method.counters, own_comm ? w->made_comm : w->comm, w->win);
        }
        agree_on_time(rig);
        uint64_t seed = rig->job->options->seed;
        draw_arrangement(rig, &seed);
        name_grid(&w->shape, rig->measurement->grid, sizeof rig->measurement->grid);
        prepare_trials(rig);
        take_rounds(rig, seed);
        pvars_close(rig->counters);
    }
    if (rig->kernel->end)
        rig->kernel->end(&rig->work);
}

static struct rig *rig_make(const struct job *job, const struct team *team,
                            const struct series *series, const struct method *method)
{
    const struct kernel *kernel = series->kernel;
    const uint64_t *value = series->variant.value;
    struct rig *rig = allocate(1, sizeof *rig);
    rig->job = job;
    rig->team = team;
    rig->series = series;
    rig->kernel = kernel;
    rig->method = *method;
    rig->now = method->now;
    rig->sync = kernel->traits & SYNCED ? (enum sync)value[SETTING_SYNC] : SYNC_NONE;
    rig->streams_meet = kernel->traits & WINDOWED && team->size > 2;
    rig->round_trip = rig->compute_units_a_second = NAN;
    if (value[SETTING_TAIL] || kernel->traits & HAPPENS_ONCE)
        rig->method.iterations = 1;
    if (kernel->traits & HAPPENS_ONCE)
        rig->method.limits.samples = 1;
    if (method->raw)
        rig->method.limits.most_samples = max_u64(1, MOST_RAW_TIMES / (uint64_t)team->size);
    rig->work = (struct work){.comm = team->comm,
                              .variant = &series->variant,
                              .init_seconds = job->init_seconds,
                              .program = job->program,
                              .made_comm = MPI_COMM_NULL,
                              .win = MPI_WIN_NULL};
    return rig;
}

void measure_series(const struct job *job, const struct team *team, const struct series *series,
                    const struct method *method, struct measurement *measurement)
{
    const size_t count = series->sizes.count;
    *measurement = (struct measurement){.count = count,
                                        .records = allocate(count, sizeof(struct case_record)),
                                        .trials = allocate(count, sizeof(struct trial))};
    variant_parameters(&series->variant, &measurement->parameters);
    for (size_t i = 0; i < count; i++)
        measurement->trials[i].bytes = series->sizes.bytes[i];
    struct rig *rig = rig_make(job, team, series, method);
    rig->measurement = measurement;
    announce(rig, &measurement->trials[0]);
    if (series->skipped || method->now >= method->cutoff) {
        skip_all(measurement, series->skipped ? series->reason.text : out_of_budget);
    } else {
        buffers_acquire(rig);
        if (rig->mapping)
            run_trials(rig);
        buffers_release(rig);
    }
    watchdog_watch(job->options->timeout, EXIT_NO, "reducing %s", series->kernel->name);
    conclude(rig);
    free(rig);
}

void measurement_free(struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->count; i++) {
        struct trial *trial = &measurement->trials[i];
        sampler_free(&trial->sampler);
        distribution_free(&trial->overall);
        distribution_free(&trial->compute);
        void *const blocks[] = {trial->reason,   trial->own_samples, trial->counter_totals,
                                trial->counters, trial->raw_times,   trial->raw_ranks};
        for (size_t block = 0; block < LENGTH(blocks); block++)
            free(blocks[block]);
    }
    free(measurement->trials);
    free(measurement->records);
}
