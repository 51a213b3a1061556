/* The classic point-to-point kernels. */
#include "bench/p2p.h"

#include "bench/patterns.h"
#include "bench/registry.h"

static inline double time_round_trips(struct work *w, uint64_t iterations)
{
    const int peer = w->shape.peer;
    if (w->shape.leads) {
        RETURN_TIMED(w, iterations, send_to(w, peer); receive_from(w, peer));
    }
    RETURN_TIMED(w, iterations, receive_from(w, peer); send_to(w, peer));
}

/* The compiler knows that no MPI call changes a local copy. Reading the arguments afresh between a
 * receive and the next send would add 1% to a message in shared memory. */
double time_pingpong(struct work *w, uint64_t iterations)
{
    struct work copy = *w;
    const double seconds = time_round_trips(&copy, iterations);
    w->send = copy.send;
    w->receive = copy.receive;
    w->cold_offset = copy.cold_offset;
    return seconds;
}

static double time_pingping(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, cross(w, w->shape.peer));
}

static inline void post_sends(const struct work *w, MPI_Request *requests)
{
    for (size_t i = 0; i < (size_t)w->window; i++)
        SIZED(w, MPI_Isend, w->send + i * w->lane_extent, n->count, w->type, w->shape.peer, w->tag,
              w->comm, &requests[i]);
}

static inline void post_receives(const struct work *w, MPI_Request *requests)
{
    for (size_t i = 0; i < (size_t)w->window; i++)
        SIZED(w, MPI_Irecv, w->receive + i * w->lane_extent, n->count, w->type, w->shape.peer,
              w->tag, w->comm, &requests[i]);
}

static inline void one_way_window(const struct work *w)
{
    if (w->shape.leads)
        post_sends(w, w->requests);
    else
        post_receives(w, w->requests);
    MPI_Waitall(w->window, w->requests, MPI_STATUSES_IGNORE);
    acknowledge(w);
}

double time_bandwidth(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, one_way_window(w));
}

/* As in osu_bibw, each side's data stands in for an acknowledgement. */
static inline void two_way_window(const struct work *w)
{
    post_receives(w, w->requests);
    post_sends(w, w->requests + w->window);
    MPI_Waitall(2 * w->window, w->requests, MPI_STATUSES_IGNORE);
}

double time_bibandwidth(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, two_way_window(w));
}

static double time_sendrecv(struct work *w, uint64_t iterations)
{
    const int left_rank = w->shape.neighbors[0], right_rank = w->shape.neighbors[1];
    RETURN_TIMED(w, iterations,
                 SIZED(w, MPI_Sendrecv, w->send, n->count, w->type, right_rank, 0, w->receive,
                       n->count, w->type, left_rank, 0, w->comm, MPI_STATUS_IGNORE));
}

/* The tag is the direction of travel, which tells the two sides apart when one rank is on both. */
static inline void exchange_with_neighbors(const struct work *w)
{
    const int *neighbors = w->shape.neighbors;
    int posted = 0;
    for (int side = 0; side < w->shape.neighbor_count; side++)
        if (neighbors[side] != NO_RANK)
            SIZED(w, MPI_Irecv, w->receive + (size_t)side * w->block_extent, n->count, w->type,
                  neighbors[side], side ^ 1, w->comm, &w->requests[posted++]);
    for (int side = 0; side < w->shape.neighbor_count; side++)
        if (neighbors[side] != NO_RANK)
            SIZED(w, MPI_Isend, w->send + (size_t)side * w->block_extent, n->count, w->type,
                  neighbors[side], side, w->comm, &w->requests[posted++]);
    MPI_Waitall(posted, w->requests, MPI_STATUSES_IGNORE);
}

double time_exchange(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, exchange_with_neighbors(w));
}

static double time_nothing(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, (void)0);
}

const struct kernel p2p_kernels[] = {
    {"pingpong", "p2p", "latency: half a round trip between two ranks", TEAM_PAIR, &swap_pattern,
     time_pingpong, IN_DEFAULT_SUITE | ROUND_TRIP, .settings = TAKES_LATENCY},
    {"pingping", "p2p", "two ranks send at once, then receive", TEAM_PAIR, &swap_pattern,
     time_pingping, .settings = TAKES_LATENCY},
    {"bandwidth", "p2p", "a window of sends one way, then an acknowledgement", TEAM_PAIR,
     &stream_pattern, time_bandwidth, IN_DEFAULT_SUITE | WINDOWED, .settings = TAKES_STREAM},
    {"bibandwidth", "p2p", "a window of sends each way at once", TEAM_PAIR, &two_way_pattern,
     time_bibandwidth, IN_DEFAULT_SUITE | WINDOWED, .settings = TAKES_STREAM},
    {"msgrate", "p2p", "bandwidth and message rate of all pairs at once", TEAM_PAIRS,
     &stream_pattern, time_bandwidth, IN_DEFAULT_SUITE | WINDOWED, .settings = TAKES_STREAM},
    {"multi-pingpong", "p2p", "latency of all pairs at once", TEAM_PAIRS, &swap_pattern,
     time_pingpong, ROUND_TRIP, .settings = TAKES_LATENCY},
    {"sendrecv", "p2p", "a ring: to the right, from the left", TEAM_ALL, &shift_pattern,
     time_sendrecv, .settings = TAKES_LATENCY},
    {"exchange", "p2p", "a ring: to and from both neighbours", TEAM_ALL, &ring_pattern,
     time_exchange, .settings = TAKES_LATENCY},
    {"null", "p2p", "no communication: the floor under a collective's time", TEAM_ALL,
     &empty_pattern, time_nothing, SYNCED | NO_PAYLOAD, .settings = TAKES(TAIL)},
    {0},
};
