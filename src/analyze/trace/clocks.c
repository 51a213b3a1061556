/* Puts every rank's clock on the timeline. Each rank measured its offset from rank 0 at the job's
 * start and end. The drift of a killed rank, and the offset between two jobs, are found from the
 * messages instead: none can have arrived before it was sent. */
#include "analyze/trace/merge.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#define NO_CLOCK SIZE_MAX
#define DRIFT_LIMIT 0.05

enum { INTERVALS = 32, ROUTE_LIMIT = 1 << 15, ROUNDS = 4 };

static double time_on(const struct run_clock *clock, const struct trace_log *log, double ticks)
{
    return clock->start + clock->nanoseconds_per_tick *
                              ((double)(int64_t)(log->process.origin - clock->origin) + ticks);
}

static double time_of(const struct trace_run *run, const struct trace_log *log, double ticks)
{
    return time_on(&run->clocks[log->clock], log, ticks);
}

static double ticks_in(const struct trace_log *log, double nanoseconds)
{
    return 1e-9 * nanoseconds * (double)log->process.ticks_a_second;
}

/* The monotonic clock, over a whole log, gives a better rate than the profiler's 2 ms did. */
static double tick_length(const struct trace_log *log)
{
    const double stated = 1e9 / (double)log->process.ticks_a_second;
    const struct trace_header *last = &log->last_block;
    const double rate = last->ticks ? (double)last->nanoseconds / (double)last->ticks : 0;
    return last->nanoseconds > 10000000 && fabs(rate / stated - 1) < DRIFT_LIMIT ? rate : stated;
}

/* One moment, in a rank's own ticks and by the clock of its rank 0. */
struct sync_point {
    double ticks, time, error;
};

static struct sync_point sync_point_of(const struct trace_run *run, const struct trace_log *log,
                                       const struct trace_log *first,
                                       const struct trace_clock *alignment)
{
    const double at = (double)alignment->at, offset = (double)(int64_t)unzigzag(alignment->offset);
    return (struct sync_point){ticks_in(log, at), time_of(run, first, ticks_in(first, at + offset)),
                               (double)alignment->error};
}

static bool agrees(const struct run_clock *clock, const struct trace_log *log,
                   struct sync_point point)
{
    const struct trace_log *owner = clock->owner;
    const uint64_t error = max_u64(owner->first_alignment.error, owner->last_alignment.error);
    return fabs(time_on(clock, log, point.ticks) - point.time) <=
           point.error + (double)error + 1000;
}

/* The two ends of a link were made at about the same time, whatever their wall clocks say. */
static double start_by_wall_clock(const struct trace_run *run, const struct trace_log *log)
{
    const double start = (double)(int64_t)(log->process.wall - run->logs[0]->process.wall);
    for (size_t i = 0; i < log->link_count; i++) {
        const struct known_link *other = log->links[i].partner;
        if (!other || other->log->clock == NO_CLOCK)
            continue;
        const double implied = time_of(run, other->log, (double)other->facts.ticks) -
                               (double)log->links[i].facts.ticks * tick_length(log);
        return fabs(implied - start) > 1e9 ? implied : start;
    }
    return start;
}

static void fit_clock(struct run_clock *clock, struct sync_point early, struct sync_point late)
{
    const double ticks = late.ticks - early.ticks;
    const double rate = ticks > 0 ? (late.time - early.time) / ticks : 0;
    if (4 * ticks >= (double)clock->owner->last_block.ticks &&
        fabs(rate / clock->nanoseconds_per_tick - 1) < DRIFT_LIMIT)
        clock->nanoseconds_per_tick = rate;
    const struct sync_point best = early.error < late.error ? early : late;
    clock->start = best.time - clock->nanoseconds_per_tick * best.ticks;
}

/* `first` is the job's rank 0, which already has its clock, or NULL. */
static void set_clock(struct trace_run *run, struct trace_log *log, const struct trace_log *first)
{
    const bool measured = first && log->alignments > 0;
    struct sync_point early = {0}, late = {0};
    if (measured) {
        early = sync_point_of(run, log, first, &log->first_alignment);
        late = sync_point_of(run, log, first, &log->last_alignment);
    }
    for (size_t i = 0; i < run->clock_count; i++) {
        const struct run_clock *clock = &run->clocks[i];
        if (clock->owner->process.clock == log->process.clock &&
            (!measured || (agrees(clock, log, early) && agrees(clock, log, late)))) {
            log->clock = i;
            return;
        }
    }
    struct run_clock clock = {log->process.origin, start_by_wall_clock(run, log), tick_length(log),
                              log, measured ? first->clock : run->clock_count};
    if (measured)
        fit_clock(&clock, early, late);
    log->clock = run->clock_count;
    APPEND(run->clocks, run->clock_count, clock);
}

static void start_at_zero(struct trace_run *run)
{
    double first = INFINITY;
    for (size_t i = 0; i < run->log_count; i++)
        first = fmin(first, time_of(run, run->logs[i], 0));
    for (size_t i = 0; i < run->clock_count; i++)
        run->clocks[i].start -= first;
    run->span = 1;
    for (size_t i = 0; i < run->log_count; i++) {
        const int64_t end = trace_time(run, run->logs[i], run->logs[i]->last_block.ticks);
        run->span = end > run->span ? end : run->span;
    }
}

/* The fastest message from one clock to another in each interval of the run. */
struct route {
    size_t from, to;
    double times[INTERVALS], latencies[INTERVALS];
};

struct correction {
    double offset, drift;
    bool is_aligned;
};

struct clock_solver {
    const struct trace_run *run;
    struct arena arena;
    void *tree;
    struct route *routes[ROUTE_LIMIT];
    size_t route_count;
    struct correction *corrections;
};

static int by_clocks(const void *left, const void *right)
{
    const struct route *a = left, *b = right;
    return a->from != b->from ? ORDER_OF(a->from, b->from) : ORDER_OF(a->to, b->to);
}

static void record_latency(void *context, const struct trace_arrow *arrow)
{
    struct clock_solver *solver = context;
    struct route key;
    key.from = arrow->from->log->clock;
    key.to = arrow->to->log->clock;
    struct route *const *found = tfind(&key, &solver->tree, by_clocks);
    if (key.from == key.to || (!found && solver->route_count == ROUTE_LIMIT))
        return;
    struct route *route = found ? *found : arena_array(&solver->arena, 1, sizeof *route);
    if (!found) {
        *route = (struct route){key.from, key.to};
        for (size_t i = 0; i < INTERVALS; i++)
            route->latencies[i] = INFINITY;
        tsearch(solver->routes[solver->route_count++] = route, &solver->tree, by_clocks);
    }
    const double time = (double)arrow->sent, latency = (double)(arrow->arrived - arrow->sent);
    const size_t interval =
        (size_t)fmin(INTERVALS - 1, INTERVALS * time / (double)solver->run->span);
    if (latency < route->latencies[interval]) {
        route->times[interval] = time;
        route->latencies[interval] = latency;
    }
}

/* A lower or upper bound on a clock's correction at some time. */
struct bound {
    double time, value;
    bool is_upper;
};

static double correction_at(const struct correction *correction, double time)
{
    return correction->offset + correction->drift * time;
}

/* The bounds that messages to and from aligned clocks put on a further correction. */
static size_t bounds_of(const struct clock_solver *solver, size_t clock, struct bound **bounds)
{
    size_t count = 0;
    for (size_t r = 0; r < solver->route_count; r++) {
        const struct route *route = solver->routes[r];
        const struct correction *from = &solver->corrections[route->from];
        const struct correction *to = &solver->corrections[route->to];
        const bool sends = route->from == clock && to->is_aligned;
        for (size_t i = 0; i < INTERVALS && (sends || (route->to == clock && from->is_aligned));
             i++) {
            const double time = route->times[i];
            const double latency =
                route->latencies[i] + correction_at(to, time) - correction_at(from, time);
            if (isfinite(latency))
                APPEND(*bounds, count, (struct bound){time, sends ? latency : -latency, sends});
        }
    }
    return count;
}

struct offset_range {
    double min, max;
};

static struct offset_range offset_range_of(const struct bound *bounds, size_t count, double drift)
{
    struct offset_range range = {-INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++)
        if (bounds[i].is_upper)
            range.max = fmin(range.max, bounds[i].value - drift * bounds[i].time);
        else
            range.min = fmax(range.min, bounds[i].value - drift * bounds[i].time);
    return range;
}

/* Concave, and highest at the least drift that leaves messages a microsecond each way. */
static double score(const struct bound *bounds, size_t count, double drift, double span)
{
    const struct offset_range range = offset_range_of(bounds, count, drift);
    return fmin(range.max - range.min, 2000) - 0.01 * span * fabs(drift);
}

static struct correction fit_correction(const struct bound *bounds, size_t count, double span)
{
    struct offset_range range = offset_range_of(bounds, count, 0);
    if (range.min <= 0 && range.max >= 0)
        return (struct correction){0};
    double low = -DRIFT_LIMIT, high = DRIFT_LIMIT;
    for (int step = 0; step < 64; step++) {
        const double third = (high - low) / 3;
        if (score(bounds, count, low + third, span) < score(bounds, count, high - third, span))
            low += third;
        else
            high -= third;
    }
    range = offset_range_of(bounds, count, low);
    const double width = range.max - range.min;
    const double margin = isfinite(width) ? fmin(width / 2, 50000) : 1000;
    return (struct correction){fmax(range.min + margin, fmin(0, range.max - margin)), low};
}

static void align_clock(struct clock_solver *solver, size_t clock)
{
    struct bound *bounds = NULL;
    const size_t count = bounds_of(solver, clock, &bounds);
    const struct correction change = fit_correction(bounds, count, (double)solver->run->span);
    free(bounds);
    /* Clocks that were measured against this one move with it. */
    for (size_t i = 0; count && i < solver->run->clock_count; i++)
        if (!solver->corrections[i].is_aligned &&
            (i == clock || solver->run->clocks[i].reference == clock)) {
            solver->corrections[i].offset += change.offset;
            solver->corrections[i].drift += change.drift;
        }
    solver->corrections[clock].is_aligned = true;
}

/* Aligns the clocks that exchange messages with an aligned one. False if there were none. */
static bool align_neighbors(struct clock_solver *solver)
{
    bool any = false;
    for (size_t r = 0; r < solver->route_count; r++) {
        const struct route *route = solver->routes[r];
        const bool from = solver->corrections[route->from].is_aligned;
        if (from != solver->corrections[route->to].is_aligned) {
            align_clock(solver, from ? route->to : route->from);
            any = true;
        }
    }
    return any;
}

static void align_all(struct clock_solver *solver)
{
    for (size_t first = 0; first < solver->run->clock_count; first++) {
        solver->corrections[first].is_aligned = true;
        while (align_neighbors(solver))
            continue;
    }
}

static bool align_by_messages(struct trace_run *run, bool *has_moved, struct error *error)
{
    struct arena scratch = {0};
    struct clock_solver *solver = arena_array(&scratch, 1, sizeof *solver);
    solver->run = run;
    solver->corrections = arena_array(&scratch, run->clock_count, sizeof *solver->corrections);
    struct trace_totals totals;
    const struct trace_sink sink = {solver, .arrow = record_latency, .uses_raw_clocks = true};
    const bool fine = trace_merge(run, &sink, &totals, error);
    align_all(solver);
    *has_moved = false;
    for (size_t i = 0; i < run->clock_count; i++) {
        *has_moved = *has_moved || fabs(solver->corrections[i].drift) * (double)run->span > 1000;
        run->clocks[i].start += correction_at(&solver->corrections[i], run->clocks[i].start);
        run->clocks[i].nanoseconds_per_tick *= 1 + solver->corrections[i].drift;
    }
    start_at_zero(run);
    tdestroy(solver->tree, free_nothing);
    arena_free(&solver->arena);
    arena_free(&scratch);
    return fine;
}

bool trace_clocks_align(struct trace_run *run, struct error *error)
{
    for (size_t i = 0; i < run->log_count; i++)
        run->logs[i]->clock = NO_CLOCK;
    const struct trace_log *first = NULL;
    for (size_t i = 0; i < run->log_count; i++) {
        struct trace_log *log = run->logs[i];
        set_clock(run, log, first && first->job == log->job ? first : NULL);
        first = log->process.rank == 0 ? log : first;
    }
    start_at_zero(run);
    /* Correcting the drift changes which messages are the fastest, so this repeats. */
    bool has_moved = run->clock_count > 1;
    for (int round = 0; has_moved && round < ROUNDS; round++)
        if (!align_by_messages(run, &has_moved, error))
            return false;
    return true;
}
