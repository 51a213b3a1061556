#include "bench/nccl_team.h"

#include "device/runtime.h"

#include <stdlib.h>

enum { TAG_ALARM = 32767, POLLS_BETWEEN_CHECKS = 4096 };

struct nccl_visit nccl_visit;

/* An attribute of the team's MPI communicator. */
struct nccl_team {
    struct ncclComm *comm;
    bool is_refused;    /* it could not be made, and is not tried again */
    struct error error; /* of this rank */
};

static struct nccl_team *team;
static MPI_Request *alarms; /* to every rank, once this one has had an error of its own */

static int forget_team(MPI_Comm comm, int key, void *attribute, void *unused)
{
    struct nccl_team *old = attribute;
    (void)comm, (void)key, (void)unused;
    if (old->comm)
        nccl.ncclCommDestroy(old->comm);
    free(old);
    return MPI_SUCCESS;
}

static struct error runtime_error(unsigned code)
{
    const struct runtime *runtime = own_gpu()->runtime;
    struct error error;
    error_set(&error, "%s: %s", runtime->title, runtime->explain(code));
    return error;
}

/* Collective. Whether it went well on every rank. */
static bool agree(const struct work *w, bool fine)
{
    int all = fine;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, w->comm);
    return all;
}

static bool succeeds(unsigned code, struct error (*explain)(unsigned))
{
    if (code)
        team->error = explain(code);
    return !code;
}

static void drop_communicator(void)
{
    if (team->comm)
        nccl.ncclCommAbort(team->comm);
    nccl_visit.comm = team->comm = NULL;
}

static void make_communicator(const struct work *w)
{
    struct nccl_id id = {{0}};
    const int rank = w->shape.rank;
    if (team->comm || team->is_refused)
        return;
    team->error.text[0] = '\0';
    bool fine = nccl_visit.stream ||
                succeeds(own_gpu()->runtime->make_stream(&nccl_visit.stream), runtime_error);
    fine = agree(w, fine && (rank != 0 || succeeds(nccl.ncclGetUniqueId(&id), nccl_explain)));
    MPI_Bcast(&id, sizeof id, MPI_CHAR, 0, w->comm);
    struct ncclComm *made = NULL;
    if (fine && succeeds(nccl.ncclCommInitRank(&made, w->shape.ranks, id, rank), nccl_explain))
        team->comm = made;
    /* The other ranks may wait for this one inside NCCL, where they cannot be told. */
    if (team->error.text[0])
        w->tell_watchdog(team->error.text);
    team->is_refused = !fine || !agree(w, team->comm != NULL);
    if (team->is_refused)
        drop_communicator();
}

int nccl_begin(struct work *w)
{
    static int key = MPI_KEYVAL_INVALID;
    int known = 0;
    if (key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_team, &key, NULL);
    MPI_Comm_get_attr(w->comm, key, &team, &known);
    if (!known) {
        team = calloc(1, sizeof *team);
        if (!team)
            abort();
        MPI_Comm_set_attr(w->comm, key, team);
    }
    make_communicator(w);
    return MPI_SUCCESS;
}

void nccl_open(struct work *w)
{
    make_communicator(w);
    nccl_visit.comm = team->comm;
    if (team->is_refused && team->error.text[0])
        w->wrong = team->error.text;
}

static void raise_alarm(struct work *w, struct error error)
{
    if (!nccl_visit.comm)
        return;
    team->error = error;
    w->wrong = team->error.text;
    alarms = calloc((size_t)w->shape.ranks, sizeof(MPI_Request));
    if (!alarms)
        abort();
    for (int rank = 0; rank < w->shape.ranks; rank++)
        MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_ALARM, w->comm, &alarms[rank]);
    drop_communicator();
}

void nccl_fail(struct work *w, unsigned code)
{
    raise_alarm(w, nccl_explain(code));
}

static void look_for_trouble(struct work *w)
{
    unsigned state = 0;
    int is_alarmed = 0;
    const unsigned code = nccl.ncclCommGetAsyncError(nccl_visit.comm, &state);
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALARM, w->comm, &is_alarmed, MPI_STATUS_IGNORE);
    /* Another rank's error may cause one here, and is the one to report. */
    if (is_alarmed)
        drop_communicator();
    else if (code || state)
        nccl_fail(w, code ? code : state);
}

/* It polls, as a blocking wait would never hear of an error. */
void nccl_wait(struct work *w)
{
    unsigned (*const query)(void *) = own_gpu()->runtime->query_stream;
    for (uint64_t polls = 1; nccl_visit.comm; polls++) {
        const unsigned code = query(nccl_visit.stream);
        if (code == 0)
            return;
        if (code != STREAM_BUSY)
            raise_alarm(w, runtime_error(code));
        else if (polls % POLLS_BETWEEN_CHECKS == 0)
            look_for_trouble(w);
    }
}

void nccl_close(struct work *w)
{
    if (nccl_visit.comm)
        look_for_trouble(w);
    int raised = alarms != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &raised, 1, MPI_INT, MPI_SUM, w->comm);
    if (!raised)
        return;
    drop_communicator();
    for (int i = 0; i < raised; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TAG_ALARM, w->comm, MPI_STATUS_IGNORE);
    if (alarms)
        MPI_Waitall(w->shape.ranks, alarms, MPI_STATUSES_IGNORE);
    free(alarms);
    alarms = NULL;
}
