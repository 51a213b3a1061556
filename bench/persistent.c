/* Point-to-point kernels on persistent and partitioned requests. A rank's receives come first in
 * its requests, then its sends. */
#include "bench/p2p.h"
#include "bench/patterns.h"
#include "bench/registry.h"

static void init_receives(const struct work *w, MPI_Request *requests)
{
    for (size_t i = 0; i < (size_t)w->window; i++)
        SIZED(w, MPI_Recv_init, w->receive + i * w->lane_extent, n->count, w->type, w->shape.peer,
              w->tag, w->comm, &requests[i]);
}

static void init_sends(const struct work *w, MPI_Request *requests)
{
    for (size_t i = 0; i < (size_t)w->window; i++)
        SIZED(w, MPI_Send_init, w->send + i * w->lane_extent, n->count, w->type, w->shape.peer,
              w->tag, w->comm, &requests[i]);
}

static void open_one_way(struct work *w)
{
    if (w->shape.leads)
        init_sends(w, w->requests);
    else
        init_receives(w, w->requests);
}

static void open_two_way(struct work *w)
{
    init_receives(w, w->requests);
    init_sends(w, w->requests + w->window);
}

static void close_one_way(struct work *w)
{
    for (int i = 0; i < w->window; i++)
        MPI_Request_free(&w->requests[i]);
}

static void close_two_way(struct work *w)
{
    for (int i = 0; i < 2 * w->window; i++)
        MPI_Request_free(&w->requests[i]);
}

/* One by one, because MPI_Startall may start them in any order, and blocks would change places. */
static inline void complete(MPI_Request *requests, int count)
{
    for (int i = 0; i < count; i++)
        MPI_Start(&requests[i]);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static double time_round_trips(struct work *w, uint64_t iterations)
{
    MPI_Request *first = &w->requests[w->shape.leads], *second = &w->requests[!w->shape.leads];
    RETURN_TIMED(w, iterations, complete(first, 1); complete(second, 1));
}

static double time_one_way(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, complete(w->requests, w->window); acknowledge(w));
}

static double time_two_way(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, complete(w->requests, 2 * w->window));
}

#if HAVE_MPI4_REQUESTS
static void open_partitioned(struct work *w)
{
    const int parts = (int)w->variant->value[SETTING_PARTITIONS];
    const MPI_Count count = w->wide.count / parts;
    MPI_Precv_init(w->receive, parts, count, w->type, w->shape.peer, w->tag, w->comm, MPI_INFO_NULL,
                   &w->requests[0]);
    MPI_Psend_init(w->send, parts, count, w->type, w->shape.peer, w->tag, w->comm, MPI_INFO_NULL,
                   &w->requests[1]);
}

static inline void pass_partitions(const struct work *w, bool sending)
{
    MPI_Request *request = &w->requests[sending];
    MPI_Start(request);
    for (int part = 0; sending && part < (int)w->variant->value[SETTING_PARTITIONS]; part++)
        MPI_Pready(part, *request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static double time_partitioned(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, pass_partitions(w, w->shape.leads);
                 pass_partitions(w, !w->shape.leads));
}
#endif

const struct kernel persistent_kernels[] = {
    {"pingpong-persistent", "persistent", "pingpong from persistent requests", TEAM_PAIR,
     &swap_pattern, time_round_trips, PERSISTENT | ROUND_TRIP, TAKES_LATENCY & ~TAKES(COLD),
     .open = open_two_way, .close = close_two_way},
    {"bandwidth-persistent", "persistent", "bandwidth from persistent requests", TEAM_PAIR,
     &stream_pattern, time_one_way, PERSISTENT | WINDOWED, TAKES_STREAM & ~TAKES(COLD),
     .open = open_one_way, .close = close_one_way},
    {"bibandwidth-persistent", "persistent", "bibandwidth from persistent requests", TEAM_PAIR,
     &two_way_pattern, time_two_way, PERSISTENT | WINDOWED, TAKES_STREAM & ~TAKES(COLD),
     .open = open_two_way, .close = close_two_way},
    {"partitioned", "persistent", "pingpong of a message that is made ready in parts", TEAM_PAIR,
     &swap_pattern, SINCE_MPI4(time_partitioned), PERSISTENT | ROUND_TRIP,
     TAKES(TAIL) | TAKES(MISALIGN) | TAKES(DATATYPE) | TAKES(PARTITIONS),
     .open = SINCE_MPI4(open_partitioned), .close = close_two_way},
    {0},
};
