/* From each rank's trials to the records of a series. */
#include "comm/reduce.h"
#include "run/measure/series_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static enum placement placement_of(const struct rig *rig)
{
    const struct team *team = rig->team;
    const int *host_of = rig->job->hosts.map.host_of;
    /* Fixed pairs are all alike, and may each keep to a host although the team spans several. */
    if (rig->kernel->team == TEAM_PAIRS && !rig->kernel->pattern->arrange &&
        host_of[team->members[0]] == host_of[team->members[team->size / 2]])
        return PLACEMENT_INTRA_NODE;
    if (rig->kernel->team != TEAM_ONE)
        return team->placement;
    if (!*rig->work.child_host)
        return PLACEMENT_UNKNOWN;
    return strcmp(rig->work.child_host, host_name_of(&rig->job->hosts, rig->job->rank)) == 0
               ? PLACEMENT_INTRA_NODE
               : PLACEMENT_INTER_NODE;
}

struct case_record trial_record(const struct rig *rig, const struct trial *trial)
{
    struct case_record record = case_record_blank();
    record.kernel = rig->kernel->name;
    record.bytes = trial->bytes;
    record.ranks = rig->kernel->team == TEAM_ONE ? 2 : (uint64_t)rig->team->size;
    record.placement = placement_of(rig);
    record.parameters = rig->measurement->parameters.items;
    record.parameter_count = rig->measurement->parameters.count;
    record.status = trial->status;
    record.reason = trial->reason;
    return record;
}

static void describe_method(const struct rig *rig, const struct trial *trial,
                            struct case_record *record)
{
    static const char *const syncs[] = {"barrier", "clock", "none"};
    const unsigned traits = rig->kernel->traits;
    record->samples = trial->sampler.slowest.count;
    record->iterations = trial->iterations;
    record->rounds = trial->sampler.rounds;
    record->stopped = stop_reason_name(trial->sampler.stopped);
    record->sync = syncs[rig->streams_meet ? SYNC_BARRIER : rig->sync];
    record->validated = trial->validated;
    record->window = traits & WINDOWED ? trial->window : 0;
    record->op = operation_name(rig->series->operation);
    record->grid = traits & SHOWS_GRID ? rig->measurement->grid : NULL;
    if (!(traits & NO_PAYLOAD)) {
        record->buffers = buffers_policy(rig);
        record->datatype = datatype_name(rig->series->type);
    }
    if (rig->sync == SYNC_CLOCK)
        record->late_samples = (double)trial->late_samples;
    for (size_t i = 0; rig->kernel->team == TEAM_PAIR && i < 2; i++)
        record->pair[i] = host_name_of(&rig->job->hosts, rig->team->members[i]);
}

/* Each of the three times holds one clock read, and the hidden time should hold none. */
static struct overlap_record hidden_share(struct trial *trial, double pure, double clock)
{
    const double compute = distribution_median(&trial->compute);
    const double overall = distribution_median(&trial->overall);
    const double hidden = pure + compute - overall - clock, most = fmin(pure, compute) - clock;
    return (struct overlap_record){most > 0 ? fmin(fmax(hidden / most, 0), 1) : (double)NAN,
                                   compute, overall};
}

/* Seconds of one clock read that fall to one operation. */
static double clock_an_operation(const struct rig *rig, const struct trial *trial)
{
    const double batch = rig->sync == SYNC_NONE ? (double)trial->iterations : 1;
    return rig->job->clock_cost / (batch * operations_an_iteration(rig, trial));
}

/* The figures that need no other rank. Before its first round, a trial has only its calibration. */
static void state_median(const struct rig *rig, struct trial *trial, struct case_record *record)
{
    const struct pattern *pattern = rig->kernel->pattern;
    const uint64_t messages = plan_messages(pattern, &rig->work.shape);
    const double median =
        trial->sampler.rounds ? distribution_median(&trial->sampler.slowest) : trial->first_figure;
    const struct interval interval = sampler_interval(&trial->sampler);
    record->moved_bytes = messages * trial->bytes;
    record->time = (struct figures){median, interval.low, interval.high, spread_unknown()};
    if (!(median > 0))
        return;
    record->clock_share = fmin(clock_an_operation(rig, trial) / median, 1);
    if (trial->bytes)
        record->rate.median = (double)record->moved_bytes / median;
    record->bus_rate = record->rate.median * plan_bus_factor(pattern, rig->team->size);
    if (rig->kernel->traits & WINDOWED)
        record->message_rate = (double)messages / median;
}

struct case_record partial_record(const struct rig *rig, struct trial *trial)
{
    struct case_record record = trial_record(rig, trial);
    if (trial->status != CASE_OK)
        return record;
    describe_method(rig, trial, &record);
    state_median(rig, trial, &record);
    record.partial = true;
    record.samples = record.samples ? record.samples : trial->first_samples;
    return record;
}

static void state_figures(const struct rig *rig, struct trial *trial, const struct moments *merged,
                          struct case_record *record)
{
    state_median(rig, trial, record);
    record->time.all = moments_spread(&merged[0]);
    record->rate.all = moments_spread(&merged[1]);
    if (rig->series->variant.value[SETTING_TAIL]) {
        trial->tail = distribution_tail(&trial->sampler.slowest, trial->tail_points);
        record->tail = &trial->tail;
    }
    if (trial->compute_units) {
        trial->overlap = hidden_share(trial, record->time.median, clock_an_operation(rig, trial));
        record->overlap = &trial->overlap;
    }
}

/* Rows come in the order of the job's ranks, without those that only lent their memory. */
static void gather_raw(const struct rig *rig, struct trial *trial, struct case_record *record)
{
    const struct team *team = rig->team;
    const size_t samples = record->samples, size = team->rank == 0 ? (size_t)team->size : 0;
    double *gathered = allocate(size * samples, sizeof *gathered);
    MPI_Gather(trial->own_samples, (int)samples, MPI_DOUBLE, gathered, (int)samples, MPI_DOUBLE, 0,
               team->comm);
    if (team->rank == 0) {
        const double **rows = allocate((size_t)rig->job->ranks, sizeof *rows);
        for (size_t member = 0; member < size; member++)
            rows[team->members[member]] = gathered + member * samples;
        trial->raw_times = allocate(size * samples, sizeof *trial->raw_times);
        trial->raw_ranks = allocate(size, sizeof *trial->raw_ranks);
        trial->raw = (struct raw_record){trial->raw_times, trial->raw_ranks, 0};
        for (int rank = 0; rank < rig->job->ranks; rank++)
            if (rows[rank] && !isnan(*rows[rank])) {
                memcpy(trial->raw_times + trial->raw.rank_count * samples, rows[rank],
                       samples * sizeof *gathered);
                trial->raw_ranks[trial->raw.rank_count++] = rank;
            }
        record->raw = &trial->raw;
        free(rows);
    }
    free(gathered);
}

void conclude(struct rig *rig)
{
    struct measurement *measurement = rig->measurement;
    struct moments *merged = allocate(2 * measurement->count, sizeof *merged);
    for (size_t i = 0; i < measurement->count; i++) {
        merged[2 * i] = measurement->trials[i].time;
        merged[2 * i + 1] = measurement->trials[i].rate;
    }
    allreduce_moments(merged, 2 * measurement->count, rig->team->comm);

    for (size_t i = 0; i < measurement->count; i++) {
        struct trial *trial = &measurement->trials[i];
        struct case_record *record = &measurement->records[i];
        *record = trial_record(rig, trial);
        if (trial->status != CASE_OK)
            continue;
        describe_method(rig, trial, record);
        state_figures(rig, trial, &merged[2 * i], record);
        if (rig->method.raw)
            gather_raw(rig, trial, record);
        if (rig->method.counters)
            record->counters = trial->counters = pvars_reduce(
                trial->counter_totals, rig->team->comm, rig->job->rank, &record->counter_count);
    }
    free(merged);
}
