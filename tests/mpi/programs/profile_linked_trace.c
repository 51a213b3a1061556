/* Programs whose traces are known. Messages that must be told apart have different sizes. */
#include "profile/include/netbench.h"
#include "scenario.h"

#include <pthread.h>
#include <signal.h>

static char out[4096], in[8][4096];

static void ring(MPI_Comm comm, int bytes, int tag)
{
    int own = 0, size = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(out, bytes, MPI_BYTE, (own + 1) % size, tag, in[0], sizeof *in, MPI_BYTE,
                 MPI_ANY_SOURCE, tag, comm, MPI_STATUS_IGNORE);
}

static void pingpong(int rounds)
{
    for (int i = 0; i < 2 * rounds; i++)
        if (i % 2 == rank)
            MPI_Send(out, 1 + i % 100, MPI_BYTE, 1 - rank, 0, WORLD);
        else
            MPI_Recv(in[0], sizeof *in, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Two receives of one tag, completed in the order opposite to that in which they were matched. */
static void out_of_order(void)
{
    MPI_Request requests[2];
    MPI_Irecv(in[0], 99, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(in[1], 99, MPI_BYTE, left, 2, WORLD, &requests[1]);
    MPI_Send(out, 20, MPI_BYTE, right, 2, WORLD);
    MPI_Send(out, 21, MPI_BYTE, right, 2, WORLD);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in[0], 99, MPI_BYTE, left, 3, WORLD, &requests[0]);
    MPI_Send_init(out, 30, MPI_BYTE, right, 3, WORLD, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void probed_and_cancelled(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Irecv(in[0], 99, MPI_BYTE, left, 4, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Isend(out, 40, MPI_BYTE, right, 4, WORLD, &request);
    MPI_Mprobe(left, 4, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 99, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
}

static void messages(void)
{
    netbench_region_begin(arguments[2]);
    ring(WORLD, 10, 1);
    netbench_region_begin("inner");
    out_of_order();
    netbench_region_end("inner");
    persistent();
    probed_and_cancelled();
    MPI_Bcast(out, 50, MPI_BYTE, 1, WORLD);
    sleep_milliseconds(2);
    netbench_region_end(arguments[2]);
}

static void use_and_free(MPI_Comm comm, const char *name)
{
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_set_name(comm, name);
    ring(comm, 8, 0);
    MPI_Comm_free(&comm);
}

static void intercommunicators(MPI_Comm half)
{
    MPI_Comm inter = MPI_COMM_NULL, made = MPI_COMM_NULL;
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 9, &inter);
    MPI_Comm_set_name(inter, "inter");
    if (rank < 2)
        MPI_Sendrecv(out, 60 + rank, MPI_BYTE, 0, 0, in[0], 99, MPI_BYTE, 0, 0, inter,
                     MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(inter, rank % 2, &made);
    use_and_free(made, "merged");
    MPI_Comm_free(&inter);
}

static void communicators(void)
{
    MPI_Comm made = MPI_COMM_NULL, half = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Group all = MPI_GROUP_NULL, last_two = MPI_GROUP_NULL;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){ranks - 1, ranks - 2}, &last_two);
    MPI_Comm_dup(WORLD, &made);
    use_and_free(made, arguments[2]);
    MPI_Comm_create(WORLD, last_two, &made);
    use_and_free(made, "created");
    if (rank >= ranks - 2) {
        MPI_Comm_create_group(WORLD, last_two, 0, &made);
        use_and_free(made, "grouped");
    }
    MPI_Comm_idup(WORLD, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use_and_free(made, "promised");
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    intercommunicators(half);
    use_and_free(half, rank % 2 ? "odd" : "even");
    MPI_Group_free(&last_two);
    MPI_Group_free(&all);
}

/* Only rank 1 looks away, so the two ranks log different messages. */
static void switches(void)
{
    pingpong(1);
    MPI_Pcontrol(rank == 0);
    pingpong(3);
    MPI_Pcontrol(1);
    EXPECT(netbench_trace_kind("barrier", 0) == 0 && netbench_trace_kind("barier", 0) == -1);
    MPI_Barrier(WORLD);
    netbench_trace_kind("barrier", 1);
    MPI_Barrier(WORLD);
    pingpong(2);
}

static void *talk(void *tag)
{
    static char room[2][8];
    const int own = *(const int *)tag;
    netbench_region_begin("thread");
    for (int i = 0; i < 200; i++)
        MPI_Sendrecv(out, 1 + own, MPI_BYTE, right, own, room[own], 8, MPI_BYTE, left, own, WORLD,
                     MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    static int tags[] = {0, 1};
    pthread_t other;
    pthread_create(&other, NULL, talk, &tags[1]);
    talk(&tags[0]);
    pthread_join(other, NULL);
}

/* Ten bursts of 100 round trips, and then the ending that is asked for. */
static void bursts(void)
{
    netbench_region_begin("bursts");
    for (int burst = 0; burst < 10; burst++) {
        pingpong(100);
        sleep_milliseconds(10);
    }
    MPI_Pcontrol(2);
    MPI_Barrier(WORLD);
    if (rank == 1 && !strcmp(arguments[2], "kill"))
        raise(SIGKILL);
    if (rank == 1 && !strcmp(arguments[2], "abort"))
        MPI_Abort(WORLD, 7);
    MPI_Barrier(WORLD);
    if (rank == 0)
        puts("done");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"messages", messages}, {"communicators", communicators},
        {"switches", switches}, {"threads", threads},
        {"bursts", bursts},     {NULL, NULL},
    };
    return run_scenario(argc, argv, scenarios);
}
