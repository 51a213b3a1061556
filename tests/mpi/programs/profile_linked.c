/* Programs that call the profiler through netbench.h. */
#include "profile/include/netbench.h"
#include "scenario.h"

#include <pthread.h>

static void recurse(int depth)
{
    netbench_region_begin("recursive");
    sleep_milliseconds(20);
    if (depth > 1)
        recurse(depth - 1);
    netbench_region_end("recursive");
}

/* Rank 2 has no regions. */
static void regions(void)
{
    if (rank == 2)
        return;
    netbench_region_begin("outer");
    netbench_region_begin(rank ? "only on 1" : "only \"on\"\t0");
    netbench_region_end(rank ? "only on 1" : "only \"on\"\t0");
    for (int i = 0; i <= 2 * rank; i++)
        recurse(3);
    netbench_region_end("outer");
}

static void many_regions(void)
{
    for (long i = 0; i < strtol(arguments[2], NULL, 10); i++) {
        char name[32];
        snprintf(name, sizeof name, "%ld of %d", i, rank);
        netbench_region_begin(name);
        netbench_region_end(name);
    }
    MPI_Barrier(WORLD);
}

static void mismatched(void)
{
    for (int i = 0; i < 5; i++) {
        netbench_region_begin("a");
        netbench_region_begin("b");
        netbench_region_end("a");
        netbench_region_end("never begun");
        netbench_region_end(NULL);
    }
}

static void *work(void *unused)
{
    for (int i = 0; i < 5000; i++) {
        netbench_region_begin("work");
        netbench_region_end("work");
    }
    netbench_region_begin("left open");
    return unused;
}

static void region_threads(void)
{
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        EXPECT(pthread_create(&workers[i], NULL, work, NULL) == 0);
    netbench_profile_report();
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
}

static void control(void)
{
    int value = 0;
    EXPECT(netbench_profile_is_active());
    netbench_region_begin("discarded");
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    netbench_region_end("discarded");
    EXPECT(netbench_profile_category_seconds("broadcast") > 0);
    EXPECT(netbench_profile_category_seconds("no such thing") < 0);
    netbench_profile_disable();
    netbench_profile_resume();
    EXPECT(!netbench_profile_is_active() && netbench_profile_category_seconds("broadcast") <= 0);
    netbench_profile_enable();

    MPI_Barrier(WORLD);
    const double kept = netbench_profile_category_seconds("barrier");
    netbench_profile_suspend();
    MPI_Request pair[2];
    MPI_Recv_init(&value, 1, MPI_INT, left, 0, WORLD, &pair[0]);
    MPI_Send_init(&rank, 1, MPI_INT, right, 0, WORLD, &pair[1]);
    MPI_Startall(2, pair);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
    const double later = netbench_profile_category_seconds("barrier");
    EXPECT(!netbench_profile_is_active() && kept > 0 && later >= kept && later <= kept);
    netbench_profile_resume();
    MPI_Startall(2, pair);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    netbench_profile_report();
    MPI_Barrier(WORLD);
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
}

/* Sets the counter that the scenario's argument names, at a moment when all ranks wait. */
static void set_counter(long microjoules)
{
    char fresh[4096];
    snprintf(fresh, sizeof fresh, "%s.new", arguments[2]);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        FILE *file = fopen(fresh, "w");
        EXPECT(file && fprintf(file, "%ld\n", microjoules) > 0 && fclose(file) == 0);
        EXPECT(rename(fresh, arguments[2]) == 0);
    }
    MPI_Barrier(WORLD);
}

/* From 10 J, on a counter that wraps at 100 J: 30 J, 80 J inside that, and 5 J while suspended. */
static void energy(void)
{
    netbench_region_begin("outer");
    set_counter(40000000);
    netbench_region_begin("inner");
    set_counter(20000000);
    netbench_region_end("inner");
    netbench_profile_suspend();
    set_counter(25000000);
    netbench_profile_resume();
    netbench_region_end("outer");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"regions", regions},
        {"many-regions", many_regions},
        {"mismatched", mismatched},
        {"region-threads", region_threads},
        {"control", control},
        {"energy", energy},
        {NULL, NULL},
    };
    return run_scenario(argc, argv, scenarios);
}
