/* Calls that are easily missed: on files, behind wrappers, and at the very end. */
#include "scenario.h"

static int values[1000];

static void files(void)
{
    MPI_File file = MPI_FILE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    const MPI_Offset own = (MPI_Offset)sizeof values * rank,
                     end = (MPI_Offset)sizeof values * ranks;
    EXPECT(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
           MPI_SUCCESS);
    MPI_File_write_at_all(file, own, values, 1000, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, own, values, 10, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
    MPI_File_read_at_all_begin(file, own, values, 100, MPI_INT);
    MPI_File_read_at_all_end(file, values, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, end - 12, values, 1000, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, WORLD); /* wrapper */
}

static void paths(void)
{
    sum(); /* once */
    for (int i = 0; i < 2; i++)
        sum(); /* twice */
}

static int sum_at_the_end(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    sum();
    return MPI_SUCCESS;
}

static void last_calls(void)
{
    static char room[4096];
    void *buffer = NULL;
    int key = MPI_KEYVAL_INVALID, size = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_at_the_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(values, 1, MPI_INT, right, 0, WORLD);
    MPI_Recv(values, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
#if HAVE_MPI41
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Buffer_flush();
    MPI_Request_get_status_all(1, &request, &size, MPI_STATUSES_IGNORE);
#endif
    MPI_Buffer_detach(&buffer, &size);
}

/* Rank 0 prints how many messages rank 1 gets: a library may refuse to cancel a send. */
static void cancelled(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int count = 3, done = 0, is_cancelled = 0;
    MPI_Status status;
    if (rank == 0) {
        MPI_Issend(values, 1, MPI_INT, 1, 0, WORLD, &request);
        MPI_Cancel(&request);
        for (int tries = 0; !done && tries < 20; tries++, sleep_milliseconds(1))
            MPI_Test(&request, &done, &status);
        if (done)
            MPI_Test_cancelled(&status, &is_cancelled);
        count += !is_cancelled;
        printf("%d\n", count);
    }
    MPI_Bcast(&count, 1, MPI_INT, 0, WORLD);
    for (int i = 0; rank == 0 && i < 3; i++, sleep_milliseconds(10))
        MPI_Send(values, 1, MPI_INT, 1, 0, WORLD);
    for (int i = 0; rank == 1 && i < count; i++)
        MPI_Recv(values, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Prints how many messages there are. */
static void roomy_receive(void)
{
#if HAVE_MPI4_REQUESTS
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isendrecv(values, 1, MPI_INT, right, 0, values + 1, 100, MPI_INT, left, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
    if (rank == 0)
        printf("%d\n", HAVE_MPI4_REQUESTS ? ranks : 0);
}

static void polls(void)
{
    int found = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(values, 1, MPI_INT, rank, 1, WORLD, &request);
    for (int i = 0; i < 5000; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    }
    MPI_Send(values + 1, 1, MPI_INT, rank, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void many_calls(void)
{
    for (int i = 0; i < 20000; i++)
        MPI_Barrier(MPI_COMM_SELF);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"files", files},
                                                {"paths", paths},
                                                {"last-calls", last_calls},
                                                {"cancelled", cancelled},
                                                {"roomy-receive", roomy_receive},
                                                {"polls", polls},
                                                {"many-calls", many_calls},
                                                {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
