/* Kernels on NCCL, each the twin of the MPI kernel of its name. A call only queues work on the GPU,
 * so the clock stops once the stream is empty. */
#include "bench/nccl_team.h"
#include "bench/p2p.h"
#include "bench/patterns.h"
#include "bench/registry.h"

static inline unsigned type_of(const struct work *w)
{
    static const unsigned types[] = {NCCL_UINT8, NCCL_INT8,   NCCL_INT32, NCCL_INT64,
                                     NCCL_FLOAT, NCCL_DOUBLE, NCCL_HALF,  NCCL_BFLOAT16};
    return types[w->variant->value[SETTING_DATATYPE]];
}

static inline unsigned op_of(const struct work *w)
{
    static const unsigned ops[] = {NCCL_SUM, NCCL_PROD, NCCL_MIN, NCCL_MAX};
    return ops[w->variant->value[SETTING_OP]];
}

/* The arguments in the middle and at the end of every call. */
#define ELEMENTS (size_t) w->wide.count, type_of(w)
#define STREAM nccl_visit.comm, nccl_visit.stream

/* Each of these queues one iteration, and returns NCCL's code. */

static inline char *block(const struct work *w, char *buffer, int index)
{
    return buffer + (size_t)index * w->block_extent;
}

static inline unsigned bcast(const struct work *w)
{
    return nccl.ncclBroadcast(w->send, w->receive, ELEMENTS, w->shape.root, STREAM);
}

static inline unsigned reduce(const struct work *w)
{
    const bool in_place = w->shape.in_place && w->shape.rank == w->shape.root;
    return nccl.ncclReduce(in_place ? w->receive : w->send, w->receive, ELEMENTS, op_of(w),
                           w->shape.root, STREAM);
}

static inline unsigned allreduce(const struct work *w)
{
    return nccl.ncclAllReduce(w->shape.in_place ? w->receive : w->send, w->receive, ELEMENTS,
                              op_of(w), STREAM);
}

static inline unsigned reduce_scatter(const struct work *w)
{
    const bool in_place = w->shape.in_place;
    return nccl.ncclReduceScatter(in_place ? w->receive : w->send,
                                  block(w, w->receive, in_place ? w->shape.rank : 0), ELEMENTS,
                                  op_of(w), STREAM);
}

static inline unsigned allgather(const struct work *w)
{
    return nccl.ncclAllGather(w->shape.in_place ? block(w, w->receive, w->shape.rank) : w->send,
                              w->receive, ELEMENTS, STREAM);
}

/* `count` messages, whose peers and buffers are so far apart. */
struct messages {
    int count, first_peer, peer_step;
    size_t buffer_step;
};

static const struct messages none = {0};

static inline struct messages one_with(int peer)
{
    return (struct messages){1, peer};
}

static inline struct messages one_with_each(const struct work *w, bool if_so)
{
    return (struct messages){if_so ? w->shape.ranks : 0, 0, 1, w->block_extent};
}

static inline struct messages window(const struct work *w, bool if_so)
{
    return (struct messages){if_so ? w->window : 0, w->shape.peer, 0, w->lane_extent};
}

static inline unsigned group(const struct work *w, struct messages out, struct messages in)
{
    unsigned code = nccl.ncclGroupStart();
    for (int i = 0; !code && i < out.count; i++)
        code = nccl.ncclSend(w->send + (size_t)i * out.buffer_step, ELEMENTS,
                             out.first_peer + i * out.peer_step, STREAM);
    for (int i = 0; !code && i < in.count; i++)
        code = nccl.ncclRecv(w->receive + (size_t)i * in.buffer_step, ELEMENTS,
                             in.first_peer + i * in.peer_step, STREAM);
    const unsigned last = nccl.ncclGroupEnd();
    return code ? code : last;
}

static inline unsigned alltoall(const struct work *w)
{
    return group(w, one_with_each(w, true), one_with_each(w, true));
}

static inline unsigned gather(const struct work *w)
{
    return group(w, one_with(w->shape.root), one_with_each(w, w->shape.rank == w->shape.root));
}

static inline unsigned scatter(const struct work *w)
{
    return group(w, one_with_each(w, w->shape.rank == w->shape.root), one_with(w->shape.root));
}

static inline unsigned sendrecv(const struct work *w)
{
    return group(w, one_with(w->shape.neighbors[1]), one_with(w->shape.neighbors[0]));
}

static inline unsigned leg(const struct work *w, bool sending)
{
    const struct messages one = one_with(w->shape.peer);
    return group(w, sending ? one : none, sending ? none : one);
}

static inline unsigned round_trip(const struct work *w)
{
    const unsigned code = leg(w, w->shape.leads);
    return code ? code : leg(w, !w->shape.leads);
}

static inline unsigned one_way(const struct work *w)
{
    return group(w, window(w, w->shape.leads), window(w, !w->shape.leads));
}

static inline unsigned two_way(const struct work *w)
{
    return group(w, window(w, true), window(w, true));
}

static inline void queue(struct work *w, unsigned (*iteration)(const struct work *))
{
    const unsigned code = nccl_visit.comm ? iteration(w) : 0;
    if (code)
        nccl_fail(w, code);
}

#define TIME_QUEUED(id)                                                                            \
    static double time_queued_##id(struct work *w, uint64_t iterations)                            \
    {                                                                                              \
        RETURN_TIMED(w, iterations, queue(w, id); if (left == 1) nccl_wait(w));                    \
    }

TIME_QUEUED(bcast)
TIME_QUEUED(reduce)
TIME_QUEUED(allreduce)
TIME_QUEUED(reduce_scatter)
TIME_QUEUED(allgather)
TIME_QUEUED(alltoall)
TIME_QUEUED(gather)
TIME_QUEUED(scatter)
TIME_QUEUED(sendrecv)

static double time_round_trips(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, queue(w, round_trip); nccl_wait(w));
}

static double time_one_way(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, queue(w, one_way); nccl_wait(w); acknowledge(w));
}

static double time_two_way(struct work *w, uint64_t iterations)
{
    RETURN_TIMED(w, iterations, queue(w, two_way); nccl_wait(w));
}

enum {
    ONE_BY_ONE = TAKES_BUFFER | TAKES(TAIL),
    STREAMS = TAKES_BUFFER | TAKES(WINDOW) | TAKES(BUFFERS),
    COPIES = TAKES_BUFFER | TAKES_TIMING,
    REDUCES = COPIES | TAKES(OP) | TAKES(IN_PLACE)
};

// clang-format off
#define ROW(name, team, pattern, time, traits, takes)                                              \
    {name, "nccl", "", team, &(pattern), time, traits, takes, .begin = nccl_begin,                 \
     .open = nccl_open, .close = nccl_close}
#define COLLECTIVE(name, id, pattern, traits, takes)                                               \
    ROW(name, TEAM_ALL, pattern, time_queued_##id, SYNCED | QUEUES | (traits), takes)

const struct kernel nccl_kernels[] = {
    ROW("pingpong", TEAM_PAIR, swap_pattern, time_round_trips,
        IN_DEFAULT_SUITE | ROUND_TRIP, ONE_BY_ONE),
    ROW("bandwidth", TEAM_PAIR, stream_pattern, time_one_way, IN_DEFAULT_SUITE | WINDOWED, STREAMS),
    ROW("bibandwidth", TEAM_PAIR, two_way_pattern, time_two_way, WINDOWED, STREAMS),
    ROW("msgrate", TEAM_PAIRS, stream_pattern, time_one_way, WINDOWED, STREAMS),
    ROW("multi-pingpong", TEAM_PAIRS, swap_pattern, time_round_trips, ROUND_TRIP, ONE_BY_ONE),
    ROW("sendrecv", TEAM_ALL, shift_pattern, time_queued_sendrecv,
        IN_DEFAULT_SUITE | QUEUES, ONE_BY_ONE),
    COLLECTIVE("bcast", bcast, nccl_bcast_pattern, IN_DEFAULT_SUITE, COPIES | TAKES(ROOT)),
    COLLECTIVE("reduce", reduce, reduce_pattern, IN_DEFAULT_SUITE, REDUCES | TAKES(ROOT)),
    COLLECTIVE("allreduce", allreduce, allreduce_pattern, IN_DEFAULT_SUITE, REDUCES),
    COLLECTIVE("reduce-scatter", reduce_scatter, nccl_reduce_scatter_pattern,
               IN_DEFAULT_SUITE, REDUCES),
    COLLECTIVE("gather", gather, gather_pattern, 0, COPIES | TAKES(ROOT)),
    COLLECTIVE("scatter", scatter, scatter_pattern, 0, COPIES | TAKES(ROOT)),
    COLLECTIVE("allgather", allgather, allgather_pattern,
               IN_DEFAULT_SUITE, COPIES | TAKES(IN_PLACE)),
    COLLECTIVE("alltoall", alltoall, alltoall_pattern, IN_DEFAULT_SUITE, COPIES),
    {0},
};
// clang-format on
