#include "run/scan/workers.h"

#include "bench/registry.h"
#include "run/job/progress.h"
#include "run/job/watchdog.h"
#include "run/measure/driver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_ORDER = 16, TAG_MEMBERS, TAG_ALIVE, TAG_DISMISSED, TAG_ASK, TAG_OUTCOME };

/* A team's own watchdogs come first. Whoever only waits for one allows this many times as long,
 * since word comes only between visits. */
enum { PATIENCE = 10 };

struct order {
    struct recipe recipe;
    enum task task;
    int size;   /* of the team, whose members follow: the senders, then the receivers */
    int status; /* to exit with, in a dismissal */
};

static const char *host_of(const struct crew *crew, int rank)
{
    return host_name_of(&crew->job->hosts, rank);
}

/* The one sleeper that keeps its watchdog, for the case that rank 0 hangs. */
static int deputy_of(const struct crew *crew)
{
    return crew->members[(size_t)(crew->ends - 1) * (size_t)crew->width];
}

/* Tells whoever waits for this rank that its work goes on. That rank may be measuring, and MPI need
 * not buffer even an empty message, so this never waits. */
static void reassure(struct crew *crew)
{
    const struct job *job = crew->job;
    if (SIMULATED || MPI_Wtime() - crew->last_word < job->options->timeout / 4)
        return;
    crew->last_word = MPI_Wtime();
    int has_left = 0;
    MPI_Test(&crew->last_heartbeat, &has_left, MPI_STATUS_IGNORE);
    if (has_left)
        MPI_Isend(NULL, 0, MPI_BYTE, job->rank == 0 ? deputy_of(crew) : 0, TAG_ALIVE, job->comm,
                  &crew->last_heartbeat);
}

static void on_visit(void *context, double now, const char *activity)
{
    progress_show(now, activity);
    reassure(context);
}

/* Sleeps until `source` sends something other than a sign of life, and returns its tag. */
static int await_word(struct crew *crew, int source, bool watched, void *word, size_t room)
{
    const struct job *job = crew->job;
    for (;;) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        int arrived = SIMULATED;
        MPI_Irecv(word, (int)room, MPI_BYTE, source, MPI_ANY_TAG, job->comm, &request);
        if (SIMULATED)
            MPI_Wait(&request, &status);
        while (!arrived && (MPI_Test(&request, &arrived, &status), !arrived)) {
            nap();
            if (job->rank == 0)
                on_visit(crew, MPI_Wtime() - job->started, "measuring");
        }
        if (status.MPI_TAG != TAG_ALIVE)
            return status.MPI_TAG;
        if (watched)
            watchdog_feed(INFINITY);
    }
}

static void watch_team(const struct crew *crew, double patience, const int *members, int size)
{
    watchdog_watch(patience * crew->job->options->timeout, EXIT_NO, "scan between %s and %s%s",
                   host_of(crew, members[0]), host_of(crew, members[size / 2]),
                   size > 2 * crew->width ? ", among other pairs" : "");
}

static struct method method_of(struct crew *crew, const struct recipe *recipe)
{
    struct method method = default_method();
    /* Simulated time has no noise for more samples to average out. */
    method.limits.samples = recipe->samples ? recipe->samples : SIMULATED;
    method.limits.seconds = fmin(method.limits.seconds, recipe->seconds);
    method.limits.most_seconds = fmin(method.limits.most_seconds, recipe->seconds);
    method.context = crew;
    return method;
}

static struct outcome carry_out(struct crew *crew, const struct order *order, const int *members)
{
    const bool latency = order->task == TASK_LATENCY;
    const struct kernel *kernel = kernel_named(latency           ? "pingpong"
                                               : order->size > 2 ? "msgrate"
                                                                 : "bandwidth");
    struct variant variant = default_variant(kernel);
    struct size_list sizes = {1, {latency ? 8 : order->recipe.bytes}};
    struct series_plan series;
    variant.value[SETTING_WINDOW] = latency ? 0 : order->recipe.window;
    series_define(&series, kernel, &variant, &sizes);

    watch_team(crew, 1, members, order->size);
    struct team team = team_form(crew->job, members, order->size);
    struct method method = method_of(crew, &order->recipe);
    /* One member gives the signs of life. Rank 0 would never receive those of its own team. */
    int herald = members[0];
    for (int i = 0; i < order->size; i++)
        herald = members[i] == 0 ? 0 : herald;
    method.on_visit = crew->job->rank == herald ? on_visit : NULL;
    struct measurement measurement;
    measure_series(crew->job, &team, &series, &method, &measurement);

    const struct case_record *record = measurement.records;
    /* The mean over ranks is the sum of the pairs' own rates, however unevenly they share. */
    struct outcome outcome = {latency                    ? record->time.median
                              : order->task == TASK_LOAD ? record->rate.all.avg
                                                         : record->rate.median,
                              record->status};
    snprintf(outcome.reason, sizeof outcome.reason, "%s", record->reason ? record->reason : "");
    measurement_free(&measurement);
    watch_team(crew, 1, members, order->size);
    team_free(&team);
    return outcome;
}

static int await_order(struct crew *crew, struct order *order)
{
    const struct job *job = crew->job;
    const bool watched = job->rank == deputy_of(crew);
    if (watched)
        watchdog_watch((PATIENCE + 2) * job->options->timeout, EXIT_NO,
                       "scan, with no word from rank 0 on %s", host_of(crew, 0));
    else
        watchdog_rest();
    return await_word(crew, 0, watched, order, sizeof *order);
}

int crew_serve(struct crew *crew)
{
    MPI_Comm comm = crew->job->comm;
    struct outcome outcome = {0};
    struct order order = {0};
    for (int tag = 0; (tag = await_order(crew, &order)) != TAG_DISMISSED;) {
        if (tag == TAG_ASK) {
            const size_t length = offsetof(struct outcome, reason) + strlen(outcome.reason) + 1;
            MPI_Send(&outcome, (int)length, MPI_BYTE, 0, TAG_OUTCOME, comm);
            continue;
        }
        int *members = allocate((size_t)order.size, sizeof *members);
        MPI_Recv(members, order.size, MPI_INT, 0, TAG_MEMBERS, comm, MPI_STATUS_IGNORE);
        crew->last_word = MPI_Wtime();
        outcome = carry_out(crew, &order, members);
        free(members);
    }
    watchdog_watch(PATIENCE * crew->job->options->timeout, EXIT_NO, "ending the scan");
    MPI_Wait(&crew->last_heartbeat, MPI_STATUS_IGNORE);
    return order.status;
}

static void list_members(const struct crew *crew, const struct flow *flows, size_t count,
                         size_t width, int *members)
{
    for (size_t i = 0; i < count * width; i++) {
        const struct flow *flow = &flows[i / width];
        members[i] = crew->members[(size_t)flow->from * (size_t)crew->width + i % width];
        members[count * width + i] =
            crew->members[(size_t)flow->to * (size_t)crew->width + i % width];
    }
}

/* Returns whether rank 0 is in the team itself. */
static bool send_order(struct crew *crew, const struct order *order, const int *members)
{
    bool own = false;
    watch_team(crew, PATIENCE, members, order->size);
    for (int i = 0; i < order->size; i++) {
        own = own || members[i] == 0;
        if (members[i] == 0)
            continue;
        MPI_Send(order, sizeof *order, MPI_BYTE, members[i], TAG_ORDER, crew->job->comm);
        MPI_Send(members, order->size, MPI_INT, members[i], TAG_MEMBERS, crew->job->comm);
    }
    reassure(crew);
    return own;
}

void crew_measure(struct crew *crew, enum task task, const struct flow *flows, size_t count,
                  struct outcome *outcomes)
{
    const struct job *job = crew->job;
    const size_t width = task == TASK_LATENCY ? 1 : (size_t)crew->width;
    const size_t teams = task == TASK_LOAD ? 1 : count, each = count / teams;
    const size_t size = 2 * each * width;
    const struct order order = {crew->recipe, task, (int)size};
    int *members = allocate(teams * size, sizeof *members);
    size_t own = teams;
    for (size_t i = 0; i < teams; i++) {
        list_members(crew, flows + i * each, each, width, members + i * size);
        own = send_order(crew, &order, members + i * size) ? i : own;
    }
    if (own < teams)
        outcomes[own] = carry_out(crew, &order, members + own * size);
    /* Only now are outcomes asked for, as they would have disturbed this rank's own figure. */
    MPI_Request *asks = allocate(teams, sizeof(MPI_Request));
    for (size_t i = 0; i < teams; i++)
        if (i != own)
            MPI_Isend(NULL, 0, MPI_BYTE, members[i * size], TAG_ASK, job->comm, &asks[i]);
    for (size_t i = 0; i < teams; i++) {
        if (i == own)
            continue;
        watch_team(crew, PATIENCE, members + i * size, order.size);
        await_word(crew, members[i * size], true, &outcomes[i], sizeof *outcomes);
        MPI_Wait(&asks[i], MPI_STATUS_IGNORE);
    }
    free(asks);
    watchdog_watch(PATIENCE * job->options->timeout, EXIT_NO, "writing and judging the scan");
    free(members);
}

void crew_dismiss(struct crew *crew, int status)
{
    watchdog_watch(PATIENCE * crew->job->options->timeout, EXIT_NO, "ending the scan");
    const struct order order = {.status = status};
    for (int rank = 1; rank < crew->job->ranks; rank++)
        MPI_Send(&order, sizeof order, MPI_BYTE, rank, TAG_DISMISSED, crew->job->comm);
    MPI_Wait(&crew->last_heartbeat, MPI_STATUS_IGNORE);
}
