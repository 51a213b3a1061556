/* A stand-in NCCL, over MPI. A call reads and writes nothing until its stream is asked about. By
 * the GPU's account, a collective or a group takes 10 us, and its largest buffer moves at 10 GB/s.
 *
 *   STAND_IN_SLOW=GPU     that one takes four times as long
 *   STAND_IN_FAULT=WHAT   strikes GPU 1. In making a communicator: refuse, or desert, which leaves
 *                         the others waiting. At a size of STAND_IN_BYTES, once STAND_IN_AFTER such
 *                         calls have gone well: error (from the call), async (later), hang or flip
 */
#include "device/nccl_calls.h"
#include "tests/gpu/gpu.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(result, name, ...) result name(__VA_ARGS__);
NCCL_CALLS(DECLARE)

enum { SYSTEM_ERROR = 2, INVALID_ARGUMENT = 4, INVALID_USAGE = 5 };
enum { MAX_RANKS = 64, MAX_MESSAGES = 256, NO_OP = 99 };

struct ncclComm {
    int rank, ranks, tag;
    int world_ranks[MAX_RANKS];
    unsigned error;
    bool is_gone;
};

struct message {
    bool is_sent;
    int peer;
    char *buffer, *copy;
    size_t length;
    unsigned op; /* by which it joins what is there; NO_OP replaces that */
};

struct batch {
    struct queued queued;
    struct ncclComm *comm;
    unsigned type;
    int count;
    size_t bytes;
    bool has_started, hangs, flips;
    struct message messages[MAX_MESSAGES];
    MPI_Request requests[MAX_MESSAGES];
};

static struct batch *open_batch;
static int group_depth;
static const char *last_error = "";

static bool strikes(const char *fault)
{
    const char *planted = getenv("STAND_IN_FAULT");
    return planted && !strcmp(planted, fault) && gpu_chosen() == 1;
}

static unsigned refuse(unsigned code, const char *why)
{
    last_error = why;
    return code;
}

static size_t size_of(unsigned type)
{
    static const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
    return sizes[type];
}

/* The types of 16 bits, by their bits of fraction. Neither subnormals nor infinities arise in
 * validation, and what timed data comes to does not matter. */
static double widen(uint16_t bits, int fraction)
{
    const int bias = (1 << (14 - fraction)) - 1, exponent = (bits & 0x7fff) >> fraction;
    const double size = ldexp(bits % (1 << fraction) + (1 << fraction), exponent - bias - fraction);
    return !exponent ? 0 : bits >> 15 ? -size : size;
}

static uint16_t narrow(double value, int fraction)
{
    int exponent = 0;
    const long digits = lrint(ldexp(frexp(fabs(value), &exponent), fraction + 1));
    const long bits = (exponent + (1L << (14 - fraction)) - 3) * (1L << fraction) + digits;
    return value == 0 ? 0 : (uint16_t)(bits | (value < 0) << 15);
}

static double join(double a, double b, unsigned op)
{
    return op == NCCL_SUM    ? a + b
           : op == NCCL_PROD ? a * b
           : op == NCCL_MAX  ? fmax(a, b)
                             : fmin(a, b);
}

static void combine(void *to, const void *from, size_t length, unsigned type, unsigned op)
{
    const int fraction = type == NCCL_HALF ? 10 : 7;
#define JOIN(T)                                                                                    \
    (((T *)to)[i] = (T)fmin(join((double)((T *)to)[i], (double)((const T *)from)[i], op), 1e9))
    for (size_t i = 0; i < length / size_of(type); i++)
        if (type == NCCL_FLOAT)
            JOIN(float);
        else if (type == NCCL_DOUBLE)
            JOIN(double);
        else if (type == NCCL_INT32)
            JOIN(int32_t);
        else if (type == NCCL_INT64)
            JOIN(int64_t);
        else
            ((uint16_t *)to)[i] = narrow(join(widen(((uint16_t *)to)[i], fraction),
                                              widen(((const uint16_t *)from)[i], fraction), op),
                                         fraction);
}

static void start(struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        struct message *message = &batch->messages[i];
        const int peer = batch->comm->world_ranks[message->peer], length = (int)message->length;
        message->copy = malloc(message->length + 1);
        if (message->is_sent)
            PMPI_Isend(memcpy(message->copy, message->buffer, message->length), length, MPI_BYTE,
                       peer, batch->comm->tag, MPI_COMM_WORLD, &batch->requests[i]);
        else
            PMPI_Irecv(message->copy, length, MPI_BYTE, peer, batch->comm->tag, MPI_COMM_WORLD,
                       &batch->requests[i]);
    }
    batch->has_started = true;
}

static void deliver(struct batch *batch)
{
    const struct message *last = NULL;
    for (const struct message *one = batch->messages; one < batch->messages + batch->count; one++) {
        if (!one->is_sent && one->op == NO_OP)
            memcpy(one->buffer, one->copy, one->length);
        else if (!one->is_sent)
            combine(one->buffer, one->copy, one->length, batch->type, one->op);
        last = one->is_sent ? last : one;
        free(one->copy);
    }
    if (batch->flips && last)
        last->buffer[last->length - 1] ^= 1;
    const double slowdown = gpu_chosen() == stand_in_setting("STAND_IN_SLOW", -1) ? 4 : 1;
    gpu_add_time(slowdown * (10e-6 + (double)batch->bytes / 1e10));
}

/* What an aborted communicator has under way is left to lie. */
static bool advance(struct queued *queued)
{
    struct batch *batch = (struct batch *)queued;
    MPI_Status statuses[MAX_MESSAGES];
    int is_done = 0;
    if (!batch->comm->is_gone) {
        if (batch->hangs)
            return false;
        if (!batch->has_started)
            start(batch);
        PMPI_Testall(batch->count, batch->requests, &is_done, statuses);
        if (!is_done)
            return false;
        deliver(batch);
    }
    for (int i = 0; batch->has_started && i < batch->count; i++)
        if (batch->requests[i] != MPI_REQUEST_NULL) {
            PMPI_Cancel(&batch->requests[i]);
            PMPI_Request_free(&batch->requests[i]);
        }
    free(batch);
    return true;
}

unsigned ncclGroupStart(void)
{
    if (!group_depth++)
        open_batch = calloc(1, sizeof *open_batch);
    return FINE;
}

static unsigned plant_fault(struct batch *batch)
{
    static long spared;
    if (batch->messages->length != (size_t)stand_in_setting("STAND_IN_BYTES", -1) ||
        spared++ < stand_in_setting("STAND_IN_AFTER", 0))
        return FINE;
    batch->flips = strikes("flip");
    batch->hangs = strikes("hang") || strikes("async");
    if (strikes("async"))
        batch->comm->error = refuse(SYSTEM_ERROR, "a planted error, some time later");
    return strikes("error") ? refuse(SYSTEM_ERROR, "a planted error") : FINE;
}

unsigned ncclGroupEnd(void)
{
    struct batch *batch = open_batch;
    if (--group_depth)
        return FINE;
    const unsigned code = batch->count ? plant_fault(batch) : FINE;
    size_t lengths[2] = {0};
    for (int i = 0; i < batch->count; i++)
        lengths[batch->messages[i].is_sent] += batch->messages[i].length;
    batch->bytes = batch->bytes ? batch->bytes : lengths[lengths[1] > lengths[0]];
    batch->queued.advance = advance;
    if (batch->count && !code)
        gpu_queue(&batch->queued);
    else
        free(batch);
    return code;
}

static unsigned add(struct ncclComm *comm, struct message message, unsigned type)
{
    if (comm->is_gone || message.peer < 0 || message.peer >= comm->ranks)
        return refuse(INVALID_ARGUMENT, "no such communicator or peer");
    if (!gpu_block(message.buffer) || !gpu_bytes(message.buffer, message.length))
        return refuse(INVALID_ARGUMENT, "the GPU cannot reach that buffer");
    message.buffer = gpu_bytes(message.buffer, message.length);
    ncclGroupStart();
    if (open_batch->count == MAX_MESSAGES)
        abort();
    open_batch->comm = comm;
    open_batch->type = type;
    open_batch->messages[open_batch->count++] = message;
    return ncclGroupEnd();
}

unsigned ncclSend(const void *from, size_t count, unsigned type, int peer, struct ncclComm *comm,
                  void *stream)
{
    const struct message message = {true, peer, (char *)from, .length = count * size_of(type)};
    return stream ? add(comm, message, type) : INVALID_ARGUMENT;
}

unsigned ncclRecv(void *to, size_t count, unsigned type, int peer, struct ncclComm *comm,
                  void *stream)
{
    const struct message message = {false, peer, to, NULL, count * size_of(type), NO_OP};
    return stream ? add(comm, message, type) : INVALID_ARGUMENT;
}

enum { EVERY_RANK = -1 };

/* Each source sends to each target. A buffer is one block, or one for each rank. */
struct collective {
    int source, target;
    bool sends_blocks, receives_blocks;
    unsigned op;
};

static unsigned collect(struct collective how, const char *from, char *to, size_t count,
                        unsigned type, struct ncclComm *comm, void *stream)
{
    const size_t length = count * size_of(type);
    const bool sends = how.source == EVERY_RANK || how.source == comm->rank;
    const bool receives = how.target == EVERY_RANK || how.target == comm->rank;
    unsigned code = ncclGroupStart();
    open_batch->bytes =
        length * (how.sends_blocks || how.receives_blocks ? (size_t)comm->ranks : 1);
    for (int peer = 0; !code && peer < comm->ranks; peer++) {
        const size_t offset = (size_t)peer * length;
        if (sends && (how.target == EVERY_RANK || how.target == peer))
            code =
                ncclSend(from + (how.sends_blocks ? offset : 0), count, type, peer, comm, stream);
        if (!code && receives && (how.source == EVERY_RANK || how.source == peer))
            code = add(comm,
                       (struct message){false, peer, to + (how.receives_blocks ? offset : 0), NULL,
                                        length, peer ? how.op : NO_OP},
                       type);
    }
    const unsigned last = ncclGroupEnd();
    return code ? code : last;
}

unsigned ncclBroadcast(const void *from, void *to, size_t count, unsigned type, int root,
                       struct ncclComm *comm, void *stream)
{
    return collect((struct collective){root, EVERY_RANK, .op = NO_OP}, from, to, count, type, comm,
                   stream);
}

unsigned ncclReduce(const void *from, void *to, size_t count, unsigned type, unsigned op, int root,
                    struct ncclComm *comm, void *stream)
{
    return collect((struct collective){EVERY_RANK, root, .op = op}, from, to, count, type, comm,
                   stream);
}

unsigned ncclAllReduce(const void *from, void *to, size_t count, unsigned type, unsigned op,
                       struct ncclComm *comm, void *stream)
{
    return ncclReduce(from, to, count, type, op, EVERY_RANK, comm, stream);
}

unsigned ncclReduceScatter(const void *from, void *to, size_t count, unsigned type, unsigned op,
                           struct ncclComm *comm, void *stream)
{
    return collect((struct collective){EVERY_RANK, EVERY_RANK, true, false, op}, from, to, count,
                   type, comm, stream);
}

unsigned ncclAllGather(const void *from, void *to, size_t count, unsigned type,
                       struct ncclComm *comm, void *stream)
{
    return collect((struct collective){EVERY_RANK, EVERY_RANK, false, true, NO_OP}, from, to, count,
                   type, comm, stream);
}

/* An id is its maker's rank and a tag of its own. */
unsigned ncclGetUniqueId(struct nccl_id *id)
{
    static int made;
    int fields[2] = {0};
    PMPI_Comm_rank(MPI_COMM_WORLD, &fields[0]);
    fields[1] = 1000 + made++ % 400 * MAX_RANKS + fields[0];
    memcpy(id->bytes + sizeof id->bytes - sizeof fields, fields, sizeof fields);
    return FINE;
}

/* The first rank learns where each is, and which GPU it has, and tells them all. */
unsigned ncclCommInitRank(struct ncclComm **made, int ranks, struct nccl_id id, int rank)
{
    int fields[2], own[3] = {0, gpu_chosen(), rank}, all[MAX_RANKS][2] = {{0}};
    memcpy(fields, id.bytes + sizeof id.bytes - sizeof fields, sizeof fields);
    PMPI_Comm_rank(MPI_COMM_WORLD, &own[0]);
    if (strikes("desert"))
        return refuse(SYSTEM_ERROR, "a planted desertion");
    memcpy(all[0], own, sizeof all[0]);
    for (int i = 1; rank == 0 && i < ranks; i++) {
        PMPI_Recv(own, 3, MPI_INT, MPI_ANY_SOURCE, fields[1], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        memcpy(all[own[2]], own, sizeof all[0]);
    }
    for (int i = 1; rank == 0 && i < ranks; i++)
        PMPI_Send(all, 2 * ranks, MPI_INT, all[i][0], fields[1], MPI_COMM_WORLD);
    if (rank != 0)
        PMPI_Sendrecv(own, 3, MPI_INT, fields[0], fields[1], all, 2 * ranks, MPI_INT, fields[0],
                      fields[1], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < ranks; i++)
        for (int j = 0; j < i; j++)
            if (all[i][1] == all[j][1] && !getenv("NCCL_HOSTID"))
                return refuse(INVALID_USAGE, "two ranks have one GPU");
    if (strikes("refuse"))
        return refuse(SYSTEM_ERROR, "a planted refusal");
    *made = calloc(1, sizeof **made);
    **made = (struct ncclComm){rank, ranks, fields[1]};
    for (int i = 0; i < ranks; i++)
        (*made)->world_ranks[i] = all[i][0];
    return FINE;
}

/* It is never freed, so that a later use of it is an error and no crash. */
unsigned ncclCommAbort(struct ncclComm *comm)
{
    comm->is_gone = true;
    gpu_query();
    return FINE;
}

unsigned ncclCommDestroy(struct ncclComm *comm)
{
    if (comm->is_gone)
        abort();
    return ncclCommAbort(comm);
}

unsigned ncclCommGetAsyncError(struct ncclComm *comm, unsigned *error)
{
    *error = comm->error;
    return FINE;
}

unsigned ncclGetVersion(int *version)
{
    *version = 22703;
    return FINE;
}

const char *ncclGetErrorString(unsigned code)
{
    return code == SYSTEM_ERROR ? "system error" : "invalid usage";
}

const char *ncclGetLastError(struct ncclComm *comm)
{
    (void)comm;
    return last_error;
}
