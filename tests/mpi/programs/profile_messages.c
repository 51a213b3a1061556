/* Point-to-point and one-sided traffic whose counts and bytes tests/mpi/profile.bats knows. Every
 * rank does the same, around a ring, and every receive has room to spare. */
#include "scenario.h"

#include <pthread.h>
#include <sys/resource.h>

enum { ROOM = 4096, MANY = 3000 };

static char out[ROOM], in[MANY][16], big_in[ROOM];

static MPI_Request post(int tag, int bytes)
{
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Irecv(in[tag], sizeof in[tag], MPI_BYTE, MPI_ANY_SOURCE, tag, WORLD, &receive);
    MPI_Send(out, bytes, MPI_BYTE, right, tag, WORLD);
    return receive;
}

/* Each way to complete a receive, with 1 to 12 bytes. */
static void completions(void)
{
    MPI_Request one = post(0, 1);
    MPI_Status status, statuses[2];
    MPI_Wait(&one, &status);
    EXPECT(status.MPI_SOURCE == left && status.MPI_TAG == 0);
    int flag = 0, index = 0, done = 0, indices[3];
    for (one = post(1, 2); !flag;)
        MPI_Test(&one, &flag, MPI_STATUS_IGNORE);
    MPI_Request some[3] = {MPI_REQUEST_NULL, post(2, 3), post(3, 4)};
    MPI_Waitall(3, some, MPI_STATUSES_IGNORE);
    some[0] = post(4, 5), some[1] = post(5, 6);
    for (flag = 0; !flag;)
        MPI_Testall(2, some, &flag, statuses);
    some[2] = post(6, 7);
    MPI_Waitany(3, some, &index, MPI_STATUS_IGNORE);
    for (some[1] = post(7, 8), flag = 0; !flag;)
        MPI_Testany(3, some, &index, &flag, &status);
    for (some[1] = post(8, 9), some[2] = post(9, 10); done != MPI_UNDEFINED;)
        MPI_Waitsome(3, some, &done, indices, MPI_STATUSES_IGNORE);
    for (some[0] = post(10, 11), some[2] = post(11, 12), done = 0; done != MPI_UNDEFINED;)
        MPI_Testsome(3, some, &done, indices, MPI_STATUSES_IGNORE);

    MPI_Irecv(big_in, ROOM, MPI_BYTE, left, 99, WORLD, &one);
    MPI_Cancel(&one);
    MPI_Wait(&one, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request pair[2];
    MPI_Recv_init(big_in, ROOM, MPI_BYTE, left, 20, WORLD, &pair[0]);
    MPI_Send_init(out, 25, MPI_INT, right, 20, WORLD, &pair[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, pair);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
}

static void matched(void)
{
    MPI_Request sends[2], receive = MPI_REQUEST_NULL;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Issend(out, 30, MPI_BYTE, right, 30, WORLD, &sends[0]);
    MPI_Issend(out, 40, MPI_BYTE, right, 31, WORLD, &sends[1]);
    MPI_Mprobe(left, 30, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(big_in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    for (int flag = 0; !flag;)
        MPI_Improbe(left, 31, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(big_in, ROOM, MPI_BYTE, &message, &receive);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

static void point_to_point(void)
{
    completions();
    persistent();
    matched();
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(5, 2, 4, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(out, 1, strided, right, 40, WORLD, &send);
    MPI_Type_free(&strided);
    MPI_Recv(big_in, ROOM / 8, MPI_DOUBLE, left, 40, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 1000, MPI_BYTE, right, 41, big_in, ROOM, MPI_BYTE, left, 41, WORLD,
                 MPI_STATUS_IGNORE);
}

/* The second communicator is likely to be given the handle of the first. */
static void reordered(void)
{
    for (int direction = 1; direction >= -1; direction -= 2) {
        MPI_Comm comm = MPI_COMM_NULL;
        int place = 0;
        MPI_Comm_split(WORLD, 0, direction * rank, &comm);
        MPI_Comm_rank(comm, &place);
        if (place == 0)
            MPI_Send(out, 20 + 10 * direction, MPI_BYTE, 1, 0, comm);
        if (place == 1)
            MPI_Recv(big_in, ROOM, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
    MPI_Sendrecv(out, 7, MPI_BYTE, 0, 0, big_in, ROOM, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
}

static void one_sided(void)
{
    MPI_Win window = MPI_WIN_NULL;
    int *base = NULL, values[16] = {0}, results[16];
    MPI_Win_allocate(ROOM, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    MPI_Put(values, 10, MPI_INT, right, 0, 10, MPI_INT, window);
    MPI_Put(values, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, window);
    MPI_Get(results, 5, MPI_INT, right, 20, 5, MPI_INT, window);
    MPI_Accumulate(values, 3, MPI_INT, right, 40, 3, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, results + 8, 2, MPI_INT, right, 60, 2, MPI_INT,
                       MPI_NO_OP, window);
    MPI_Fetch_and_op(values, results + 12, MPI_INT, right, 80, MPI_SUM, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* Prints which of these the library has. */
static void newer_calls(void)
{
#if HAVE_LARGE_COUNTS
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Irecv_c(big_in, ROOM, MPI_BYTE, left, 0, WORLD, &receive);
    MPI_Send_c(out, 11, MPI_INT, right, 0, WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Count counts[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    const MPI_Aint places[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    MPI_Alltoallv_c(out, counts, places, MPI_DOUBLE, big_in, counts, places, MPI_DOUBLE, WORLD);
    puts("large counts");
#endif
#if HAVE_MPI4_REQUESTS
    MPI_Request requests[3];
    double sums[4] = {0};
    MPI_Allreduce_init(MPI_IN_PLACE, sums, 4, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    MPI_Precv_init(big_in, 2, 8, MPI_INT, left, 1, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Psend_init(out, 2, 8, MPI_INT, right, 1, WORLD, MPI_INFO_NULL, &requests[2]);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++)
            MPI_Start(&requests[i]);
        MPI_Pready_range(0, 1, requests[2]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
    MPI_Isendrecv(out, 6, MPI_BYTE, right, 2, big_in, 6, MPI_BYTE, left, 2, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    puts("persistent collectives");
#endif
}

static void many_requests(void)
{
    static MPI_Request receives[MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(in[i], sizeof in[i], MPI_BYTE, left, 0, WORLD, &receives[i]);
    for (int i = 0; i < MANY; i++)
        MPI_Send(out, i % 4, MPI_BYTE, right, 0, WORLD);
    MPI_Waitall(MANY, receives, MPI_STATUSES_IGNORE);
}

struct lane {
    int tag;
    MPI_Request first; /* posted by another thread */
};

static void *exchange(void *context)
{
    struct lane *lane = context;
    for (int i = 0; i < 1000; i++) {
        if (i > 0)
            MPI_Irecv(in[lane->tag], 16, MPI_BYTE, left, lane->tag, WORLD, &lane->first);
        MPI_Send(out, 3 + lane->tag, MPI_BYTE, right, lane->tag, WORLD);
        MPI_Wait(&lane->first, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t workers[2];
    struct lane lanes[2];
    for (int tag = 0; tag < 2; tag++) {
        lanes[tag].tag = tag;
        MPI_Irecv(in[tag], 16, MPI_BYTE, left, tag, WORLD, &lanes[tag].first);
        EXPECT(pthread_create(&workers[tag], NULL, exchange, &lanes[tag]) == 0);
    }
    for (int tag = 0; tag < 2; tag++)
        pthread_join(workers[tag], NULL);
}

static void *ask_once(void *unused)
{
    int flag = 0;
    MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    return unused;
}

/* Prints the KiB by which the process grows over 100 rounds, after one. */
static void short_lived_threads(void)
{
    struct rusage first, last;
    for (int round = 0; round <= 100; round++) {
        for (int i = 0; i < 10; i++) {
            pthread_t worker;
            EXPECT(pthread_create(&worker, NULL, ask_once, NULL) == 0);
            pthread_join(worker, NULL);
        }
        for (int i = 0; i < 2000; i++) {
            MPI_Request receive = post(0, i % 16);
            MPI_Wait(&receive, MPI_STATUS_IGNORE);
        }
        getrusage(RUSAGE_SELF, round ? &last : &first);
    }
    printf("%ld\n", last.ru_maxrss - first.ru_maxrss);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"point-to-point", point_to_point},
        {"reordered", reordered},
        {"one-sided", one_sided},
        {"newer-calls", newer_calls},
        {"many-requests", many_requests},
        {"threads", threads},
        {"short-lived-threads", short_lived_threads},
        {NULL, NULL},
    };
    return run_scenario(argc, argv, scenarios);
}
