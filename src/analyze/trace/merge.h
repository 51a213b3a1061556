/* Merges a run's logs in time order, in one pass and in bounded memory, and gives the events to a
 * sink. Times are nanoseconds on the timeline. */
#ifndef NETBENCH_ANALYZE_TRACE_MERGE_H
#define NETBENCH_ANALYZE_TRACE_MERGE_H

#include "analyze/trace/run.h"

/* One thread. Lanes are numbered from 0 in the order of the run's logs. */
struct trace_lane {
    const struct trace_log *log;
    size_t number, log_number;
    uint32_t thread;
};

struct trace_name {
    char *text, *quoted; /* the second as a JSON string; both NULL for no name */
};

struct trace_communicator {
    uint64_t identity; /* the same on all its members */
    struct trace_name name;
    struct trace_create facts;
    const struct trace_lane *creator;
    int64_t created;
    bool is_second_side, is_freed;
    uint64_t turns; /* collectives so far, for a log that does not number them */
};

/* What a call sent or received. A peer or a tag is negative if there is none, or more than one. */
struct trace_traffic {
    int64_t peer, tag;
    uint64_t bytes;
    bool has_bytes;
};

struct trace_state {
    const struct trace_lane *lane;
    int64_t start, stop;
    unsigned kind;
    const struct trace_name *name, *site; /* the second may be NULL */
    uint64_t mark;                        /* tells a call from the others of its lane */
    uint64_t group;                       /* the same on all members of a collective call; or 0 */
    uint64_t polls;                       /* if it stands for so many that found nothing */
    int64_t busy;                         /* the part of it that was spent in calls */
    size_t depth;                         /* how many regions are open around it */
    bool has_failed, is_unfinished, peer_is_root;
    const struct trace_communicator *communicator; /* may be NULL */
    struct trace_traffic traffic;
    struct trace_traffic received; /* by a call that also sends */
};

/* Whether it is polls with next to nothing between them, and so a way to wait. */
static inline bool is_spinning(const struct trace_state *state)
{
    const int64_t between = state->stop - state->start - state->busy;
    return state->polls > 0 &&
           (between <= state->busy || (uint64_t)between / state->polls < SPIN_NANOSECONDS);
}

struct trace_arrow {
    const struct trace_lane *from, *to;
    int64_t sent, arrived; /* within the two calls */
    uint64_t bytes;
};

/* A message, as it arrives. Unlike an arrow, it takes receives in the order in which they end. */
struct trace_match {
    const struct trace_lane *from, *to;
    uint64_t send_mark, receive_mark; /* of the calls that started its two ends */
    int64_t sent, posted;
};

/* Any function may be NULL. Nothing that they are given outlasts the call. */
struct trace_sink {
    void *context;
    void (*state)(void *context, const struct trace_state *state);
    void (*arrow)(void *context, const struct trace_arrow *arrow);
    /* A creation comes late, once the communicator has its last name. */
    void (*communicator)(void *context, const struct trace_communicator *communicator,
                         const struct trace_lane *lane, int64_t time, bool is_creation);
    /* If false, a receive that would end before its send began is delayed, with what follows. */
    bool uses_raw_clocks;
    const bool *has_failed; /* may be NULL; ends the merge early when it becomes true */

    /* These three come before the state of the call that they happen in. The last is for a request
     * other than a receive, which the call of that mark started. */
    void (*departure)(void *context, const struct trace_lane *lane, uint64_t mark, int64_t time);
    void (*match)(void *context, const struct trace_match *match);
    void (*completion)(void *context, const struct trace_lane *lane, uint64_t mark, int64_t time);
};

struct trace_totals {
    uint64_t states, arrows;
    uint64_t unmatched; /* receives with no arrow */
    uint64_t delayed;
    int64_t longest_delay;
};

bool trace_merge(const struct trace_run *run, const struct trace_sink *sink,
                 struct trace_totals *totals, struct error *error);

#endif
