#include "plan/kernel_facts.h"

#include <string.h>
#include <strings.h>

const struct peer_name peer_names[] = {
    {"osu_latency", "pingpong", "MPI Latency"},
    {"osu_bw", "bandwidth", "MPI Bandwidth"},
    {"osu_bibw", "bibandwidth", "MPI Bi-Directional Bandwidth"},
    {"osu_mbw_mr", "msgrate", "MPI Multiple Bandwidth / Message Rate"},
    {"osu_multi_lat", "multi-pingpong", "MPI Multi Latency"},
    {"osu_latency_mt", "thread-pingpong", "MPI Multi-threaded Latency"},
    {"osu_latency_mp", "pingpong", NULL},
    {"osu_latency_persistent", "pingpong-persistent", "MPI Latency Persistent"},
    {"osu_bw_persistent", "bandwidth-persistent", "MPI Bandwidth Persistent"},
    {"osu_bibw_persistent", "bibandwidth-persistent", "MPI Bi-Directional Bandwidth Persistent"},
    {"osu_partitioned_latency", "partitioned", "MPI Partitioned Latency"},
    {"osu_bw_fan_in", "fan-in", NULL},
    {"osu_bw_fan_out", "fan-out", NULL},
    {"osu_init", "init", NULL},
    {"osu_hello", "init", NULL},

    {"osu_barrier", "barrier", "MPI Barrier Latency"},
    {"osu_bcast", "bcast", "MPI Broadcast Latency"},
    {"osu_reduce", "reduce", "MPI Reduce Latency"},
    {"osu_allreduce", "allreduce", "MPI Allreduce Latency"},
    {"osu_reduce_scatter", "reduce-scatter", "MPI Reduce_scatter Latency"},
    {"osu_reduce_scatter_block", "reduce-scatter-block", "MPI Reduce_scatter_block Latency"},
    {"osu_gather", "gather", "MPI Gather Latency"},
    {"osu_gatherv", "gatherv", "MPI Gatherv Latency"},
    {"osu_scatter", "scatter", "MPI Scatter Latency"},
    {"osu_scatterv", "scatterv", "MPI Scatterv Latency"},
    {"osu_allgather", "allgather", "MPI Allgather Latency"},
    {"osu_allgatherv", "allgatherv", "MPI Allgatherv Latency"},
    {"osu_alltoall", "alltoall", "MPI All-to-All Personalized Exchange Latency"},
    {"osu_alltoallv", "alltoallv", "MPI All-to-Allv Personalized Exchange Latency"},
    {"osu_alltoallw", "alltoallw", "MPI All-to-Allw Personalized Exchange Latency"},

    {"osu_ibarrier", "ibarrier", "MPI Non-blocking Barrier Latency"},
    {"osu_ibcast", "ibcast", "MPI Non-Blocking Broadcast Latency"},
    {"osu_ireduce", "ireduce", "MPI Non-blocking Reduce Latency"},
    {"osu_iallreduce", "iallreduce", "MPI Non-blocking Allreduce Latency"},
    {"osu_ireduce_scatter", "ireduce-scatter", "MPI Non-blocking Reduce_scatter Latency"},
    {"osu_ireduce_scatter_block", "ireduce-scatter-block",
     "MPI Non-blocking Reduce_scatter_block Latency"},
    {"osu_igather", "igather", "MPI Non-blocking Gather Latency"},
    {"osu_igatherv", "igatherv", "MPI Non-blocking Gatherv Latency"},
    {"osu_iscatter", "iscatter", "MPI Non-blocking Scatter Latency"},
    {"osu_iscatterv", "iscatterv", "MPI Non-blocking Scatterv Latency"},
    {"osu_iallgather", "iallgather", "MPI Non-blocking Allgather Latency"},
    {"osu_iallgatherv", "iallgatherv", "MPI Non-blocking Allgatherv Latency"},
    {"osu_ialltoall", "ialltoall", "MPI Non-blocking All-to-All Latency"},
    {"osu_ialltoallv", "ialltoallv", "MPI Non-blocking All-to-Allv Personalized Exchange Latency"},
    {"osu_ialltoallw", "ialltoallw", "MPI Non-blocking All-to-Allw Personalized Exchange Latency"},

    {"osu_barrier_persistent", "barrier-persistent", "MPI Barrier Persistent Latency"},
    {"osu_bcast_persistent", "bcast-persistent", "MPI Broadcast Persistent Latency"},
    {"osu_reduce_persistent", "reduce-persistent", "MPI Reduce Persistent Latency"},
    {"osu_allreduce_persistent", "allreduce-persistent", "MPI Allreduce Persistent Latency"},
    {"osu_reduce_scatter_persistent", "reduce-scatter-persistent",
     "MPI Reduce_scatter Persistent Latency"},
    {"osu_gather_persistent", "gather-persistent", "MPI Gather Persistent Latency"},
    {"osu_gatherv_persistent", "gatherv-persistent", "MPI Gatherv Persistent Latency"},
    {"osu_scatter_persistent", "scatter-persistent", "MPI Scatter Persistent Latency"},
    {"osu_scatterv_persistent", "scatterv-persistent", "MPI Scatterv Persistent Latency"},
    {"osu_allgather_persistent", "allgather-persistent", "MPI Allgather Persistent Latency"},
    {"osu_allgatherv_persistent", "allgatherv-persistent", "MPI Allgatherv Persistent Latency"},
    {"osu_alltoall_persistent", "alltoall-persistent",
     "MPI All-to-All Personalized Exchange Persistent Latency"},
    {"osu_alltoallv_persistent", "alltoallv-persistent",
     "MPI All-to-Allv Personalized Exchange Persistent Latency"},
    {"osu_alltoallw_persistent", "alltoallw-persistent",
     "MPI All-to-Allw Personalized Exchange Persistent Latency"},

    {"osu_neighbor_allgather", "neighbor-allgather", "MPI Neighborhood Allgather Latency"},
    {"osu_ineighbor_allgather", "ineighbor-allgather",
     "MPI Non-blocking Neighborhood Allgather Latency"},
    {"osu_neighbor_allgatherv", "neighbor-allgatherv", "MPI Neighborhood Allgatherv Latency"},
    {"osu_ineighbor_allgatherv", "ineighbor-allgatherv",
     "MPI Non-blocking Neighborhood Allgatherv Latency"},
    {"osu_neighbor_alltoall", "neighbor-alltoall", "MPI Neighborhood Alltoall Latency"},
    {"osu_ineighbor_alltoall", "ineighbor-alltoall",
     "MPI Non-blocking Neighborhood Alltoall Latency"},
    {"osu_neighbor_alltoallv", "neighbor-alltoallv", "MPI Neighborhood All-to-Allv Latency"},
    {"osu_ineighbor_alltoallv", "ineighbor-alltoallv",
     "MPI Non-blocking Neighborhood Alltoallv Latency"},
    {"osu_neighbor_alltoallw", "neighbor-alltoallw", "MPI Neighborhood Alltoallw Latency"},
    {"osu_ineighbor_alltoallw", "ineighbor-alltoallw",
     "MPI Non-blocking Neighborhood Alltoallw Latency"},

    {"osu_put_latency", "put", "MPI_Put Latency"},
    {"osu_get_latency", "get", "MPI_Get latency"},
    {"osu_acc_latency", "accumulate", "MPI_Accumulate latency"},
    {"osu_get_acc_latency", "get-accumulate", "MPI_Get_accumulate latency"},
    {"osu_fop_latency", "fetch-and-op", "MPI_Fetch_and_op latency"},
    {"osu_cas_latency", "compare-and-swap", "MPI_Compare_and_swap latency"},
    {"osu_put_bw", "put-bandwidth", "MPI_Put Bandwidth"},
    {"osu_get_bw", "get-bandwidth", "MPI_Get Bandwidth"},
    {"osu_put_bibw", "put-bibandwidth", "MPI_Put Bi-directional Bandwidth"},

    /* IMB-MPI1 */
    {"PingPong", "pingpong", NULL},
    {"PingPongSpecificSource", "pingpong", NULL},
    {"PingPongAnySource", "any-source", NULL},
    {"PingPing", "pingping", NULL},
    {"PingPingSpecificSource", "pingping", NULL},
    {"Multi-PingPong", "multi-pingpong", NULL},
    {"Sendrecv", "sendrecv", NULL},
    {"Exchange", "exchange", NULL},
    {"Uniband", "msgrate", NULL},
    {"Biband", "bibandwidth", NULL},
    {"Barrier", "barrier", NULL},
    {"Bcast", "bcast", NULL},
    {"Reduce", "reduce", NULL},
    {"Allreduce", "allreduce", NULL},
    {"Reduce_scatter", "reduce-scatter", NULL},
    {"Reduce_scatter_block", "reduce-scatter-block", NULL},
    {"Gather", "gather", NULL},
    {"Gatherv", "gatherv", NULL},
    {"Scatter", "scatter", NULL},
    {"Scatterv", "scatterv", NULL},
    {"Allgather", "allgather", NULL},
    {"Allgatherv", "allgatherv", NULL},
    {"Alltoall", "alltoall", NULL},
    {"Alltoallv", "alltoallv", NULL},

    /* IMB-NBC and IMB-MPI4 */
    {"Ibarrier", "ibarrier", NULL},
    {"Ibarrier_pure", "ibarrier", NULL},
    {"Barrier_persist", "barrier-persistent", NULL},
    {"Barrier_persist_pure", "barrier-persistent", NULL},
    {"Ibcast", "ibcast", NULL},
    {"Ibcast_pure", "ibcast", NULL},
    {"Bcast_persist", "bcast-persistent", NULL},
    {"Bcast_persist_pure", "bcast-persistent", NULL},
    {"Ireduce", "ireduce", NULL},
    {"Ireduce_pure", "ireduce", NULL},
    {"Reduce_persist", "reduce-persistent", NULL},
    {"Reduce_persist_pure", "reduce-persistent", NULL},
    {"Iallreduce", "iallreduce", NULL},
    {"Iallreduce_pure", "iallreduce", NULL},
    {"Allreduce_persist", "allreduce-persistent", NULL},
    {"Allreduce_persist_pure", "allreduce-persistent", NULL},
    {"Ireduce_scatter", "ireduce-scatter", NULL},
    {"Ireduce_scatter_pure", "ireduce-scatter", NULL},
    {"Reduce_scatter_persist", "reduce-scatter-persistent", NULL},
    {"Reduce_scatter_persist_pure", "reduce-scatter-persistent", NULL},
    {"Igather", "igather", NULL},
    {"Igather_pure", "igather", NULL},
    {"Gather_persist", "gather-persistent", NULL},
    {"Gather_persist_pure", "gather-persistent", NULL},
    {"Igatherv", "igatherv", NULL},
    {"Igatherv_pure", "igatherv", NULL},
    {"Gatherv_persist", "gatherv-persistent", NULL},
    {"Gatherv_persist_pure", "gatherv-persistent", NULL},
    {"Iscatter", "iscatter", NULL},
    {"Iscatter_pure", "iscatter", NULL},
    {"Scatter_persist", "scatter-persistent", NULL},
    {"Scatter_persist_pure", "scatter-persistent", NULL},
    {"Iscatterv", "iscatterv", NULL},
    {"Iscatterv_pure", "iscatterv", NULL},
    {"Scatterv_persist", "scatterv-persistent", NULL},
    {"Scatterv_persist_pure", "scatterv-persistent", NULL},
    {"Iallgather", "iallgather", NULL},
    {"Iallgather_pure", "iallgather", NULL},
    {"Allgather_persist", "allgather-persistent", NULL},
    {"Allgather_persist_pure", "allgather-persistent", NULL},
    {"Iallgatherv", "iallgatherv", NULL},
    {"Iallgatherv_pure", "iallgatherv", NULL},
    {"Allgatherv_persist", "allgatherv-persistent", NULL},
    {"Allgatherv_persist_pure", "allgatherv-persistent", NULL},
    {"Ialltoall", "ialltoall", NULL},
    {"Ialltoall_pure", "ialltoall", NULL},
    {"Alltoall_persist", "alltoall-persistent", NULL},
    {"Alltoall_persist_pure", "alltoall-persistent", NULL},
    {"Ialltoallv", "ialltoallv", NULL},
    {"Ialltoallv_pure", "ialltoallv", NULL},
    {"Alltoallv_persist", "alltoallv-persistent", NULL},
    {"Alltoallv_persist_pure", "alltoallv-persistent", NULL},

    /* IMB-EXT and IMB-RMA */
    {"Unidir_put", "put", NULL},
    {"Unidir_get", "get", NULL},
    {"Bidir_put", "put-bibandwidth", NULL},
    {"Bidir_get", "get-bibandwidth", NULL},
    {"Put_local", "put-local", NULL},
    {"Get_local", "get-local", NULL},
    {"Exchange_put", "put-exchange", NULL},
    {"Exchange_get", "get-exchange", NULL},
    {"One_put_all", "put-fan-out", NULL},
    {"One_get_all", "get-fan-in", NULL},
    {"Put_all_local", "put-fan-out-local", NULL},
    {"Get_all_local", "get-fan-in-local", NULL},
    {"All_put_all", "put-alltoall", NULL},
    {"All_get_all", "get-alltoall", NULL},
    {"PingPingAnySource", "any-source-pingping", NULL},
    {"Accumulate", "accumulate", NULL},
    {"Get_accumulate", "get-accumulate", NULL},
    {"Fetch_and_op", "fetch-and-op", NULL},
    {"Compare_and_swap", "compare-and-swap", NULL},
    {"Window", "win-create", NULL},

    /* IMB-P2P */
    {"Stencil2D", "halo2d", NULL},
    {"Stencil3D", "halo3d", NULL},
    {"Birandom", "bisection", NULL},
    {"Unirandom", "random-ring", NULL},
    {"Corandom", "random-ring", NULL},
    {"SendRecv_Replace", "sendrecv", NULL},
};
const size_t peer_name_count = LENGTH(peer_names);

const char *kernel_for_peer_name(const char *name)
{
    for (size_t i = 0; i < peer_name_count; i++)
        if (!strcasecmp(peer_names[i].name, name))
            return peer_names[i].kernel;
    return NULL;
}

const char *osu_title_of(const char *kernel)
{
    for (size_t i = 0; i < peer_name_count; i++)
        if (peer_names[i].title && !strcmp(peer_names[i].kernel, kernel))
            return peer_names[i].title;
    return NULL;
}

static bool has_any(const char *kernel, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(kernel, parts[i]))
            return true;
    return false;
}

bool kernel_is_collective(const char *kernel)
{
    static const char *const parts[] = {"barrier", "bcast",   "reduce",  "scan",
                                        "gather",  "scatter", "alltoall"};
    return has_any(kernel, parts, LENGTH(parts));
}

bool kernel_is_about_rate(const char *kernel)
{
    static const char *const parts[] = {"bandwidth", "msgrate", "bisection", "fan-"};
    return has_any(kernel, parts, LENGTH(parts));
}
