/* Follows requests from their start to their completion. A receive counts when it completes, with
 * the bytes that arrived, and a persistent operation each time that it is started. */
#ifndef NETBENCH_PROFILE_WRAP_REQUESTS_H
#define NETBENCH_PROFILE_WRAP_REQUESTS_H

#include "profile/wrap/pending.h"

/* Handles are integers or aligned pointers. */
ALWAYS_INLINE uint64_t request_key(MPI_Request request)
{
    return (uint64_t)(uintptr_t)request << 2 | 2;
}

ALWAYS_INLINE void request_count_start(struct tally *tally)
{
    count_add(&tally->started, 1);
    if (a_tool_is_watching())
        watermarks_raise(WATERMARK_REQUESTS, tally_outstanding_requests());
}

ALWAYS_INLINE void operation_defer(struct call *call, uint64_t key, bool is_persistent)
{
    struct pending *pending = pending_add(key);
    call->is_deferred = true;
    if (!pending)
        return;
    /* Member by member: a copy of the whole goes through the stack, and stalls on reading it back.
     */
    const struct operation *from = &call->operation;
    pending->operation = (struct operation){
        from->call,  from->flags,      from->communicator, from->ranks,  from->peer,
        from->tag,   from->world_peer, from->world_source, from->source, from->source_tag,
        from->bytes, from->received,   from->size,         from->site};
    pending->ticks = clock_between(call->start, call->stop);
    pending->start = pending->posted = call->start;
    pending->epoch = call->epoch;
    pending->starts = 0;
    pending->is_persistent = is_persistent;
    pending->is_started = !is_persistent;
    pending_keep(pending);
}

ALWAYS_INLINE struct started *started_slot(struct tally *tally, uint64_t key)
{
    return &tally->requests[scramble(key) >> (64 - STARTED_BITS)];
}

ALWAYS_INLINE struct started started_of(const struct operation *operation, uint64_t key,
                                        uint64_t ticks)
{
    const bool is_of_file = call_categories[operation->call] == CATEGORY_IO;
    return (struct started){
        key,
        ticks,
        is_of_file ? key_of(ENTRY_SITE, operation->call, (uintptr_t)operation->site) : 0,
        operation->communicator,
        operation->peer,
        operation->world_peer,
        operation->flags & OPERATION_SENDS ? operation->tag : -1};
}

/* After a nonblocking call, or one that makes a persistent request, has described its operation. */
ALWAYS_INLINE void request_started(struct call *call, MPI_Request request)
{
    if (request == MPI_REQUEST_NULL)
        return;
    request_count_start(call->tally);
    if (call_categories[call->operation.call] == CATEGORY_IO)
        call->tally->has_file_requests = true;
    if (call->operation.flags & OPERATION_AWAITED) {
        operation_defer(call, request_key(request), false);
    } else if (call->operation.flags & OPERATION_RECEIVES && is_tracing()) {
        /* It counts now, and only the trace needs to see it complete. */
        call->operation.flags |= OPERATION_POSTED;
        operation_defer(call, request_key(request), false);
        call->is_deferred = false;
    } else {
        *started_slot(call->tally, request_key(request)) =
            started_of(&call->operation, request_key(request), call->start);
    }
}

void request_prepared(struct call *call, MPI_Request request);

/* After a matching probe, and before the receive of its message. */
void message_matched(struct call *call, MPI_Comm comm, MPI_Message message);
void message_taken(struct call *call, const MPI_Message *message);

enum { FEW_REQUESTS = 32 };

/* What was known about the requests of one call before MPI could free them. */
struct claims {
    int count, unsettled;
    const MPI_Request *requests;
    struct claim *entries;
    MPI_Status *allocated_statuses;
    struct claim few_entries[FEW_REQUESTS];
    MPI_Status few_statuses[FEW_REQUESTS];
};

/* Before a call that may start, complete or free requests; `claims` must last until call->finish.
 * If *statuses is `ignored` and a receive is among the requests, it is pointed at room for them. */
void requests_claim(struct call *call, struct claims *claims, int count,
                    const MPI_Request *requests, MPI_Status **statuses, const MPI_Status *ignored);

/* After that call. `statuses` are those of the first `count` requests, or of those in `indices`.
 * False if none of them was active. */
bool requests_completed(struct call *call, int count, const int *indices,
                        const MPI_Status *statuses);
void requests_restarted(struct call *call);

/* Adds to a copy of the thread's position whom its call waits for, as far as its requests agree. */
void requests_note_peers(struct tally *tally, struct position *position);

/* Until this is called, no status is asked whether its request was cancelled. */
void requests_may_be_cancelled(void);

#endif
