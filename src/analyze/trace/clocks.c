/* Puts every rank's clock on the timeline. The ranks of a job measured theirs against rank 0's at
 * its start and its end. What that leaves open, the drift of a rank that was killed or the offset
 * between two jobs, is settled by the messages, none of which can have arrived before it left. */
#include "analyze/trace/merge.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#define UNPLACED SIZE_MAX
#define DRIFT_LIMIT 0.05

enum { STRETCHES = 32, ROUTE_LIMIT = 1 << 15, ROUNDS = 4 };

static double time_on(const struct run_clock *clock, const struct trace_log *log, double ticks)
{
    return clock->start + clock->nanoseconds_a_tick *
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
static double own_rate(const struct trace_log *log)
{
    const double stated = 1e9 / (double)log->process.ticks_a_second;
    const struct trace_header *last = &log->last_block;
    const double seen = last->ticks ? (double)last->nanoseconds / (double)last->ticks : 0;
    return last->nanoseconds > 10000000 && fabs(seen / stated - 1) < DRIFT_LIMIT ? seen : stated;
}

/* A moment of a rank's ticks, and the same moment by the clock of its rank 0. */
struct sighting {
    double ticks, time, error;
};

static struct sighting sight(const struct trace_run *run, const struct trace_log *log,
                             const struct trace_log *first, const struct trace_clock *alignment)
{
    const double at = (double)alignment->at, offset = (double)(int64_t)unzigzag(alignment->offset);
    return (struct sighting){ticks_in(log, at), time_of(run, first, ticks_in(first, at + offset)),
                             (double)alignment->error};
}

static bool agrees(const struct run_clock *clock, const struct trace_log *log, struct sighting seen)
{
    const struct trace_log *founder = clock->founder;
    const uint64_t error = max_u64(founder->first_alignment.error, founder->last_alignment.error);
    return fabs(time_on(clock, log, seen.ticks) - seen.time) <= seen.error + (double)error + 1000;
}

/* Two ends of a link were made at about the same time, whatever their calendars say. */
static double start_by_calendar(const struct trace_run *run, const struct trace_log *log)
{
    const double start = (double)(int64_t)(log->process.wall - run->logs[0]->process.wall);
    for (size_t i = 0; i < log->link_count; i++) {
        const struct known_link *other = log->links[i].partner;
        if (!other || other->log->clock == UNPLACED)
            continue;
        const double implied = time_of(run, other->log, (double)other->facts.ticks) -
                               (double)log->links[i].facts.ticks * own_rate(log);
        return fabs(implied - start) > 1e9 ? implied : start;
    }
    return start;
}

static void fit_sightings(struct run_clock *clock, struct sighting early, struct sighting late)
{
    const double ticks = late.ticks - early.ticks;
    const double rate = ticks > 0 ? (late.time - early.time) / ticks : 0;
    if (4 * ticks >= (double)clock->founder->last_block.ticks &&
        fabs(rate / clock->nanoseconds_a_tick - 1) < DRIFT_LIMIT)
        clock->nanoseconds_a_tick = rate;
    const struct sighting best = early.error < late.error ? early : late;
    clock->start = best.time - clock->nanoseconds_a_tick * best.ticks;
}

/* `first` is the job's rank 0, which has been placed, or NULL. */
static void place(struct trace_run *run, struct trace_log *log, const struct trace_log *first)
{
    const bool measured = first && log->alignments > 0;
    struct sighting early = {0}, late = {0};
    if (measured) {
        early = sight(run, log, first, &log->first_alignment);
        late = sight(run, log, first, &log->last_alignment);
    }
    for (size_t i = 0; i < run->clock_count; i++) {
        const struct run_clock *clock = &run->clocks[i];
        if (clock->founder->process.clock == log->process.clock &&
            (!measured || (agrees(clock, log, early) && agrees(clock, log, late)))) {
            log->clock = i;
            return;
        }
    }
    struct run_clock clock = {log->process.origin, start_by_calendar(run, log), own_rate(log), log,
                              measured ? first->clock : run->clock_count};
    if (measured)
        fit_sightings(&clock, early, late);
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

/* The quickest message from one clock to another in each stretch of the run. */
struct route {
    size_t from, to;
    double times[STRETCHES], flights[STRETCHES];
};

struct correction {
    double offset, drift;
    bool is_settled;
};

struct clock_survey {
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

static void note_flight(void *context, const struct trace_arrow *arrow)
{
    struct clock_survey *survey = context;
    struct route key;
    key.from = arrow->from->log->clock;
    key.to = arrow->to->log->clock;
    struct route *const *found = tfind(&key, &survey->tree, by_clocks);
    if (key.from == key.to || (!found && survey->route_count == ROUTE_LIMIT))
        return;
    struct route *route = found ? *found : arena_array(&survey->arena, 1, sizeof *route);
    if (!found) {
        *route = (struct route){key.from, key.to};
        for (size_t i = 0; i < STRETCHES; i++)
            route->flights[i] = INFINITY;
        tsearch(survey->routes[survey->route_count++] = route, &survey->tree, by_clocks);
    }
    const double time = (double)arrow->sent, flight = (double)(arrow->arrived - arrow->sent);
    const size_t stretch =
        (size_t)fmin(STRETCHES - 1, STRETCHES * time / (double)survey->run->span);
    if (flight < route->flights[stretch]) {
        route->times[stretch] = time;
        route->flights[stretch] = flight;
    }
}

/* What a clock's correction must be at least, or at most, at some time. */
struct bound {
    double time, value;
    bool is_upper;
};

static double correction_at(const struct correction *correction, double time)
{
    return correction->offset + correction->drift * time;
}

/* From its messages to and from settled clocks, and on top of the correction that it has. */
static size_t bounds_of(const struct clock_survey *survey, size_t clock, struct bound **bounds)
{
    size_t count = 0;
    for (size_t r = 0; r < survey->route_count; r++) {
        const struct route *route = survey->routes[r];
        const struct correction *from = &survey->corrections[route->from];
        const struct correction *to = &survey->corrections[route->to];
        const bool sends = route->from == clock && to->is_settled;
        for (size_t i = 0; i < STRETCHES && (sends || (route->to == clock && from->is_settled));
             i++) {
            const double time = route->times[i];
            const double flight =
                route->flights[i] + correction_at(to, time) - correction_at(from, time);
            if (isfinite(flight))
                APPEND(*bounds, count, (struct bound){time, sends ? flight : -flight, sends});
        }
    }
    return count;
}

struct room {
    double least, most;
};

static struct room room_for_offset(const struct bound *bounds, size_t count, double drift)
{
    struct room room = {-INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++)
        if (bounds[i].is_upper)
            room.most = fmin(room.most, bounds[i].value - drift * bounds[i].time);
        else
            room.least = fmax(room.least, bounds[i].value - drift * bounds[i].time);
    return room;
}

/* Concave, and highest at the least drift that leaves messages a microsecond each way. */
static double merit(const struct bound *bounds, size_t count, double drift, double span)
{
    const struct room room = room_for_offset(bounds, count, drift);
    return fmin(room.most - room.least, 2000) - 0.01 * span * fabs(drift);
}

static struct correction correct(const struct bound *bounds, size_t count, double span)
{
    struct room room = room_for_offset(bounds, count, 0);
    if (room.least <= 0 && room.most >= 0)
        return (struct correction){0};
    double low = -DRIFT_LIMIT, high = DRIFT_LIMIT;
    for (int step = 0; step < 64; step++) {
        const double third = (high - low) / 3;
        if (merit(bounds, count, low + third, span) < merit(bounds, count, high - third, span))
            low += third;
        else
            high -= third;
    }
    room = room_for_offset(bounds, count, low);
    const double width = room.most - room.least;
    const double margin = isfinite(width) ? fmin(width / 2, 50000) : 1000;
    return (struct correction){fmax(room.least + margin, fmin(0, room.most - margin)), low};
}

static void settle(struct clock_survey *survey, size_t clock)
{
    struct bound *bounds = NULL;
    const size_t count = bounds_of(survey, clock, &bounds);
    const struct correction change = correct(bounds, count, (double)survey->run->span);
    free(bounds);
    /* Clocks that were measured against this one move with it. */
    for (size_t i = 0; count && i < survey->run->clock_count; i++)
        if (!survey->corrections[i].is_settled &&
            (i == clock || survey->run->clocks[i].anchor == clock)) {
            survey->corrections[i].offset += change.offset;
            survey->corrections[i].drift += change.drift;
        }
    survey->corrections[clock].is_settled = true;
}

/* Settles the clocks that messages tie to a settled one. False if there were none. */
static bool spread(struct clock_survey *survey)
{
    bool any = false;
    for (size_t r = 0; r < survey->route_count; r++) {
        const struct route *route = survey->routes[r];
        const bool from = survey->corrections[route->from].is_settled;
        if (from != survey->corrections[route->to].is_settled) {
            settle(survey, from ? route->to : route->from);
            any = true;
        }
    }
    return any;
}

static void settle_all(struct clock_survey *survey)
{
    for (size_t first = 0; first < survey->run->clock_count; first++) {
        survey->corrections[first].is_settled = true;
        while (spread(survey))
            continue;
    }
}

static void keep(void *node)
{
    (void)node;
}

static bool align_by_messages(struct trace_run *run, bool *has_moved, struct error *error)
{
    struct arena scratch = {0};
    struct clock_survey *survey = arena_array(&scratch, 1, sizeof *survey);
    survey->run = run;
    survey->corrections = arena_array(&scratch, run->clock_count, sizeof *survey->corrections);
    struct trace_totals totals;
    const bool fine = trace_merge(
        run, &(struct trace_sink){survey, .arrow = note_flight, .takes_clocks_as_they_are = true},
        &totals, error);
    settle_all(survey);
    *has_moved = false;
    for (size_t i = 0; i < run->clock_count; i++) {
        *has_moved = *has_moved || fabs(survey->corrections[i].drift) * (double)run->span > 1000;
        run->clocks[i].start += correction_at(&survey->corrections[i], run->clocks[i].start);
        run->clocks[i].nanoseconds_a_tick *= 1 + survey->corrections[i].drift;
    }
    start_at_zero(run);
    tdestroy(survey->tree, keep);
    arena_free(&survey->arena);
    arena_free(&scratch);
    return fine;
}

bool trace_clocks_align(struct trace_run *run, struct error *error)
{
    for (size_t i = 0; i < run->log_count; i++)
        run->logs[i]->clock = UNPLACED;
    const struct trace_log *first = NULL;
    for (size_t i = 0; i < run->log_count; i++) {
        struct trace_log *log = run->logs[i];
        place(run, log, first && first->job == log->job ? first : NULL);
        first = log->process.rank == 0 ? log : first;
    }
    start_at_zero(run);
    /* With another drift, other messages are the quickest. */
    bool has_moved = run->clock_count > 1;
    for (int round = 0; has_moved && round < ROUNDS; round++)
        if (!align_by_messages(run, &has_moved, error))
            return false;
    return true;
}
