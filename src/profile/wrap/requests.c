#include "profile/wrap/requests.h"

#include "profile/wrap/meetings.h"
#include "profile/wrap/operations.h"
#include "profile/wrap/trace_call.h"

#include <stdlib.h>

/* Stands for a request with nothing left to count. Such requests cannot go into the table: MPI
 * libraries give one handle to all sends that are over at once. */
static struct pending plain_request;

static atomic_bool any_was_cancelled;

/* A message may have the same handle as a request. */
static uint64_t message_key(MPI_Message message)
{
    return (uint64_t)(uintptr_t)message << 2 | 3;
}

void request_prepared(struct call *call, MPI_Request request)
{
    call->operation.flags |= OPERATION_POSTED | OPERATION_PREPARED;
    operation_defer(call, request_key(request), true);
}

void message_matched(struct call *call, MPI_Comm comm, MPI_Message message)
{
    if (message != MPI_MESSAGE_NO_PROC && note_communicator(call, comm))
        operation_defer(call, message_key(message), false);
}

void message_taken(struct call *call, const MPI_Message *message)
{
    struct pending *pending = message ? pending_claim(message_key(*message)) : NULL;
    if (!pending)
        return;
    call->operation.communicator = pending->operation.communicator;
    call->operation.ranks = pending->operation.ranks;
    call->operation.flags = OPERATION_AWAITED;
    call->operation.source = call->operation.source_tag = -1;
    pending_remove(pending);
}

void requests_may_be_cancelled(void)
{
    any_was_cancelled = true;
}

static bool was_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    if (atomic_load_explicit(&any_was_cancelled, memory_order_relaxed))
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static bool is_collective(const struct operation *operation)
{
    return call_categories[operation->call] != CATEGORY_POINT_TO_POINT;
}

static void trace_completion(const struct call *call, const struct started *started,
                             const MPI_Status *status)
{
    if (started->tag >= 0 && status && was_cancelled(status))
        trace_event((struct trace_record){
            TRACE_CANCEL, .message = {call->stop, started->communicator, (uint64_t)started->peer,
                                      (uint64_t)started->tag, 0, call->stop - started->ticks}});
    else if (started->communicator && is_logged(call))
        trace_done(call->tally, call->stop, started->ticks);
}

/* `status` is NULL if the request failed or was freed unfinished. */
ALWAYS_INLINE void complete(const struct call *call, struct pending *pending,
                            const MPI_Status *status)
{
    struct tally *tally = call->tally;
    struct operation *operation = &pending->operation;
    if (!pending->is_started)
        return;
    pending->is_started = false;
    count_add(&tally->completed, 1);
    const bool is_awaited = operation->flags & OPERATION_AWAITED;
    if (is_awaited && status) {
        if (was_cancelled(status))
            return;
        note_arrival(operation, status);
        count_operation(tally, operation, pending->epoch, pending->ticks);
    }
    if (is_tracing() && (operation->flags & OPERATION_SENDS || is_collective(operation))) {
        const struct started started = started_of(operation, 0, pending->start);
        trace_completion(call, &started, status);
    }
    /* One that is freed after a cancel has most likely taken no message. */
    if (is_tracing() && operation->flags & (OPERATION_AWAITED | OPERATION_RECEIVES) &&
        (status || !is_awaited || !any_was_cancelled))
        trace_arrival(call, operation, pending->posted, status || !is_awaited);
}

/* Whatever the call did or returned, a request that is now null is gone. */
static void release_claims(struct call *call)
{
    struct claims *claims = call->context;
    for (int i = 0; claims->unsettled > 0 && i < claims->count; i++) {
        struct pending *pending = claims->entries[i].pending;
        const bool is_gone = claims->requests[i] == MPI_REQUEST_NULL;
        if (pending == &plain_request) {
            count_add(&call->tally->completed, is_gone);
        } else if (pending && is_gone) {
            complete(call, pending, NULL);
            pending_remove(pending);
        } else if (pending) {
            pending_keep(pending);
        }
    }
    if (claims->entries != claims->few_entries) {
        free(claims->entries);
        free(claims->allocated_statuses);
    }
}

enum { SEVERAL = INT32_MIN };

static void add_peer(int *known, int peer)
{
    *known = *known == NO_PEER || *known == peer ? peer : SEVERAL;
}

void requests_note_peers(struct tally *tally, struct position *position)
{
    for (const struct claim *one = tally->claims; one < tally->claims + position->claim_count;
         one++) {
        if (!one->pending)
            continue;
        const struct operation *operation = &one->pending->operation;
        const struct started *started = started_slot(tally, one->key);
        if (one->pending == &plain_request && started->key == one->key && started->tag >= 0) {
            add_peer(&position->to, started->world_peer);
            add_peer(&position->tag, started->tag);
        } else if (operation->flags & OPERATION_AWAITED) {
            add_peer(&position->from, operation->world_source);
            add_peer(&position->tag, operation->source_tag);
        } else if (operation->flags & OPERATION_SENDS) {
            add_peer(&position->to, operation->world_peer);
            add_peer(&position->tag, operation->tag);
        }
    }
}

/* 0 unless all the requests are of files. One whose slot was taken counts as the others do. */
static uint64_t file_site_of(struct tally *tally, const struct claims *claims)
{
    uint64_t site = 0;
    for (const struct claim *one = claims->entries; one < claims->entries + claims->count; one++) {
        const struct started *started = started_slot(tally, one->key);
        if (!one->pending || (one->pending == &plain_request && started->key != one->key))
            continue;
        if (one->pending != &plain_request || !started->file_site)
            return 0;
        site = started->file_site;
    }
    return site;
}

void requests_claim(struct call *call, struct claims *claims, int count,
                    const MPI_Request *requests, MPI_Status **statuses, const MPI_Status *ignored)
{
    const bool few = count <= FEW_REQUESTS;
    claims->entries = few ? claims->few_entries : malloc((size_t)count * sizeof(struct claim));
    claims->count = requests && claims->entries ? count : 0;
    claims->requests = requests;
    claims->allocated_statuses = NULL;
    call->finish = release_claims;
    call->context = claims;

    struct tally *tally = call->tally;
    struct claim *entries = claims->entries;
    unsigned flags = 0;
    int unsettled = 0;
    for (int i = 0, end = claims->count; i < end; i++) {
        struct pending *pending = NULL;
        if (requests[i] != MPI_REQUEST_NULL) {
            pending = pending_claim(request_key(requests[i]));
            pending = pending ? pending : &plain_request;
            flags |= pending->operation.flags;
            if (unsettled++ < LISTED_CLAIMS)
                tally->claims[unsettled - 1] = (struct claim){pending, request_key(requests[i])};
        }
        entries[i] = (struct claim){pending, request_key(requests[i])};
    }
    claims->unsettled = unsettled;
    if (tally->has_file_requests)
        call->file_site = file_site_of(tally, claims);
    tally->position.claim_count = unsettled <= LISTED_CLAIMS ? unsettled : 0;
    if (!(flags & OPERATION_AWAITED || (is_tracing() && any_was_cancelled)) || !statuses ||
        *statuses != ignored)
        return;
    if (!few)
        claims->allocated_statuses = malloc((size_t)count * sizeof(MPI_Status));
    if (few || claims->allocated_statuses)
        *statuses = few ? claims->few_statuses : claims->allocated_statuses;
}

bool requests_completed(struct call *call, int count, const int *indices,
                        const MPI_Status *statuses)
{
    struct claims *claims = call->context;
    /* NOLINTNEXTLINE(misc-redundant-expression): MPI need not make the two the same */
    const bool has_statuses = statuses != MPI_STATUS_IGNORE && statuses != MPI_STATUSES_IGNORE;
    struct tally *tally = call->tally;
    int settled = 0;
    for (int i = 0, end = count < claims->count ? count : claims->count; i < end; i++) {
        struct claim *entry = &claims->entries[indices ? indices[i] : i];
        struct pending *pending = entry->pending;
        if (!pending)
            continue;
        entry->pending = NULL;
        settled++;
        if (pending == &plain_request) {
            count_add(&tally->completed, 1);
            if (is_tracing() && started_slot(tally, entry->key)->key == entry->key)
                trace_completion(call, started_slot(tally, entry->key),
                                 has_statuses ? &statuses[i] : NULL);
            continue;
        }
        complete(call, pending, has_statuses ? &statuses[i] : NULL);
        if (pending->is_persistent)
            pending_keep(pending);
        else
            pending_remove(pending);
    }
    claims->unsettled -= settled;
    return settled > 0;
}

void requests_restarted(struct call *call)
{
    const struct claims *claims = call->context;
    for (int i = 0; i < claims->count; i++) {
        struct pending *pending = claims->entries[i].pending;
        if (!pending || pending == &plain_request)
            continue;
        request_count_start(call->tally);
        pending->is_started = true;
        pending->epoch = call->epoch;
        pending->start = call->start;
        pending->posted = call->start + (uint64_t)i;
        if (is_tracing() && pending->operation.flags & OPERATION_SENDS)
            trace_departure(call, &pending->operation);
        if (is_tracing() && is_collective(&pending->operation))
            meet_again(call,
                       &(struct meeting){pending->operation.communicator,
                                         (uint32_t)pending->operation.tag, pending->starts++});
        pending->ticks = clock_between(call->start, call->stop) / (uint64_t)claims->count;
        if (!(pending->operation.flags & OPERATION_AWAITED))
            count_operation(call->tally, &pending->operation, pending->epoch, pending->ticks);
    }
}
