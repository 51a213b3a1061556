/* Programs that do not reach their end. Each rank first writes its process id to the file pid.RANK.
 * A comment marks each line that a rank stays in. */
#include "scenario.h"

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t signals_seen;
static struct sigaction earlier;
static int value;

static void get_ready(void)
{
    char name[32];
    for (int i = 0; i < 5; i++)
        MPI_Barrier(WORLD);
    sleep_milliseconds(150); /* for the profiler to have looked at the handlers */
    snprintf(name, sizeof name, "pid.%d", rank);
    FILE *file = fopen(name, "w");
    EXPECT(file && fprintf(file, "%ld\n", (long)getpid()) > 0 && fclose(file) == 0);
}

/* On a communicator whose ranks are reversed, rank 1 waits for a message from rank 0. */
static void deadlock(void)
{
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    get_ready();
    if (rank == 1)
        MPI_Recv(&value, 1, MPI_INT, ranks - 1, 7, reversed, MPI_STATUS_IGNORE); /* recv */
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);             /* allreduce */
}

/* Rank 0 goes on to MPI_Finalize. */
static void straggler(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    get_ready();
    if (rank == 0)
        return;
    MPI_Issend(&value, 1, MPI_INT, 0, 3, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* wait */
}

static void polling(void)
{
    get_ready();
    while (!value)
        MPI_Iprobe(left, 5, WORLD, &value, MPI_STATUS_IGNORE); /* poll */
}

static void aborts(void)
{
    get_ready();
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    sleep_milliseconds(100);
    MPI_Abort(WORLD, 9); /* abort */
}

static void busy(void)
{
    get_ready();
    for (size_t size = 1;; size = size * 7 % 300007) {
        free(memset(malloc(size), 0, 1));
        MPI_Sendrecv_replace(&value, 1, MPI_INT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, WORLD);
    }
}

static void note_and_pass_on(int number)
{
    signals_seen++;
    if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
        earlier.sa_handler(number);
}

static void leave(int number)
{
    _exit(number == SIGTERM ? 42 : 1);
}

/* It takes the signal as a request to finish. */
static void survives(void)
{
    sleep_milliseconds(50);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_and_pass_on}, &earlier);
    get_ready();
    while (!value) {
        value = signals_seen;
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, WORLD);
    }
    EXPECT(signals_seen == 1);
}

static void leaves(void)
{
    signal(SIGTERM, leave);
    deadlock();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"deadlock", deadlock}, {"straggler", straggler}, {"aborts", aborts}, {"polling", polling},
        {"busy", busy},         {"survives", survives},   {"leaves", leaves}, {NULL, NULL}};
    return run_scenario(argc, argv, scenarios);
}
