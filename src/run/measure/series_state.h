/* The driver's own state, shared by its parts. */
#ifndef NETBENCH_RUN_MEASURE_SERIES_STATE_H
#define NETBENCH_RUN_MEASURE_SERIES_STATE_H

#include "base/clock_line.h"
#include "comm/pvars.h"
#include "run/measure/driver.h"

/* One case while it is measured. */
struct trial {
    uint64_t bytes;
    enum case_status status;
    char *reason;
    bool validated;

    uint64_t window, iterations, lead_in, compute_units; /* from calibration */
    double operation_seconds;                            /* its estimate */
    double first_figure;                                 /* the median of its last visit, */
    uint64_t first_samples;                              /* which had this many */
    size_t cold_offset;

    struct sampler sampler;
    struct moments time, rate; /* this rank's */
    struct distribution overall, compute;
    uint64_t late_samples;
    double *own_samples; /* with --raw */
    struct pvar_totals *counter_totals;

    /* What the case's record points to. */
    struct tail_record tail;
    struct tail_point tail_points[TAIL_POINTS];
    struct overlap_record overlap;
    struct counter_record *counters;
    struct raw_record raw;
    double *raw_times;
    int *raw_ranks;
};

/* Where the two buffers lie in the arena. */
struct regions {
    uint64_t send_bytes, receive_bytes;
};

struct agreed_start {
    struct clock_line clock;
    double first_aligned, last_aligned; /* in the job's time */
    double margin;                      /* from the last rank's arrival to the start */
};

/* What one visit yields for each sample. */
enum row { ROW_TIME, ROW_LATE, ROW_OVERALL, ROW_COMPUTE, ROWS };

struct rig {
    const struct job *job;
    const struct team *team;
    const struct series *series;
    const struct kernel *kernel;
    struct method method;
    struct measurement *measurement;
    double now; /* the job's age, as the team last agreed it */

    struct work work;
    char *mapping;
    struct regions regions, filled;
    enum sync sync;
    bool streams_meet; /* several pairs stream at once, and start each sample together */
    struct agreed_start start;
    struct pvar_set *counters;
    double round_trip, compute_units_a_second; /* from calibration */

    bool in_rounds;
    double drafted; /* when every size last was */
    uint64_t named; /* one more than the size in the draft's last line; 0 if it has none */

    /* The last visit. Times are of one operation. */
    double own[ROUND_MOST_SAMPLES];
    double *slowest[ROWS];
    double visit_seconds;
    double reduced[1 + ROWS * ROUND_MOST_SAMPLES];
};

/* All of these are collective over the team, except where they say otherwise. */

/* Not collective. Takes a trial out of the measurement. */
void trial_drop(struct trial *trial, enum case_status status, const char *reason);

/* Not collective. A trial's identity, as a record with no figures. */
struct case_record trial_record(const struct rig *rig, const struct trial *trial);

/* buffers.c: allocates for the largest trial that fits on every rank, and skips those above it. */
void buffers_acquire(struct rig *rig);
void buffers_release(struct rig *rig);

/* Not collective. Points the work at a trial's buffers, laid out for timing or for validation. */
struct layout buffers_arrange(struct rig *rig, const struct trial *trial, bool validating);

/* Not collective. Puts timing data back where validation has left its own. */
void buffers_refill(const struct rig *rig, const struct layout *layout);

/* Not collective. "reuse", "distinct" or "cold". */
const char *buffers_policy(const struct rig *rig);

/* validate.c: fails the trial if any rank received a wrong byte. */
void validate(struct rig *rig, struct trial *trial);

/* visit.c: takes `count` samples after a lead-in, leaving them in `own` and `slowest`. Only a
 * visit that is `kept` feeds the counters. */
void visit(struct rig *rig, struct trial *trial, size_t count, bool kept);

/* Not collective. Tells the watchdog, the draft and the progress line which trial is in hand. */
void announce(struct rig *rig, const struct trial *trial);

/* Not collective. Operations in one iteration of the trial. */
double operations_an_iteration(const struct rig *rig, const struct trial *trial);

/* calibrate.c: sets the trial's window, iterations, lead-in and computation, and starts its
 * sampler. `expected` is the seconds that an operation may take, or NAN. */
void calibrate(struct rig *rig, struct trial *trial, double expected);

/* draft.c, none of it collective: keeps the method's `on_draft` up to date. The first is for a
 * trial that is about to run, the second for one that has its first figure or never will, and the
 * third for the end of a round. */
void draft_size_in_hand(struct rig *rig, const struct trial *trial);
void draft_first_figure(struct rig *rig, struct trial *trial);
void draft_all_sizes(struct rig *rig);

/* Not collective. What this rank knows of a trial that is still being measured. */
struct case_record partial_record(const struct rig *rig, struct trial *trial);

/* conclude.c: reduces the trials across ranks into the measurement's records. */
void conclude(struct rig *rig);

#endif
