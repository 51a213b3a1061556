/* What a call puts into the trace. It is inline, so that most of it is decided as each wrapper is
 * compiled, and the call stays in registers. */
#ifndef NETBENCH_PROFILE_WRAP_TRACE_CALL_H
#define NETBENCH_PROFILE_WRAP_TRACE_CALL_H

#include "profile/count/call.h"
#include "profile/count/trace.h"

/* calls.def ends with the calls on communicators, and then those of dynamic processes. */
ALWAYS_INLINE unsigned kind_of(enum call_id id)
{
    return id >= ID_MPI_Comm_spawn ? KIND_DYNAMIC
           : id >= ID_MPI_Comm_dup ? KIND_COMMUNICATOR
                                   : call_categories[id];
}

ALWAYS_INLINE bool is_logged(const struct call *call)
{
    return call->epoch && trace_kind_is_on(kind_of(call->operation.call));
}

/* Of the operation's message, which leaves as `call` begins. */
ALWAYS_INLINE void trace_departure(const struct call *call, const struct operation *operation)
{
    if (is_logged(call))
        trace_message(call->tally, TRACE_SEND, operation->communicator, operation->peer,
                      operation->tag, operation->bytes, call->start, 0, false);
    else
        trace_skip(call->tally, TRACE_SEND, operation->communicator, operation->peer,
                   operation->tag);
}

/* Of one that arrives as `call` ends. A receive that was freed or failed has taken a message too,
 * though it was not `seen` to. */
ALWAYS_INLINE void trace_arrival(const struct call *call, const struct operation *operation,
                                 uint64_t posted, bool seen)
{
    if (seen && is_logged(call))
        trace_message(call->tally, TRACE_ARRIVAL, operation->communicator, operation->source,
                      operation->source_tag, operation->received, call->stop, posted,
                      !(operation->flags & OPERATION_AWAITED));
    else
        trace_skip(call->tally, TRACE_ARRIVAL, operation->communicator, operation->source,
                   operation->source_tag);
}

ALWAYS_INLINE struct trace_details details_of(const struct operation *operation, unsigned kind,
                                              unsigned flags)
{
    const unsigned has = operation->flags;
    const uint32_t serial = operation->communicator;
    if ((kind == CATEGORY_ONE_SIDED || kind == CATEGORY_IO) && has & OPERATION_HAPPENS)
        return (struct trace_details){flags | TRACE_HAS_BYTES, serial, operation->peer, -1,
                                      operation->bytes};
    if (kind != CATEGORY_POINT_TO_POINT && has & OPERATION_HAPPENS)
        return (struct trace_details){flags | TRACE_HAS_BYTES | TRACE_ROOTED, serial,
                                      operation->peer, operation->tag, operation->bytes};
    if (has & OPERATION_SENDS && !(flags & TRACE_RECEIVES))
        return (struct trace_details){flags | TRACE_HAS_BYTES, serial, operation->peer,
                                      operation->tag, operation->bytes};
    if (has & (OPERATION_RECEIVES | OPERATION_AWAITED))
        return (struct trace_details){flags | (flags & TRACE_RECEIVES ? TRACE_HAS_BYTES : 0),
                                      serial, operation->source, operation->source_tag,
                                      operation->received};
    return (struct trace_details){flags, serial, -1, -1, 0};
}

/* A call that has returned. Its record also stands for the last message that it passed itself. */
ALWAYS_INLINE void trace_call(const struct call *call, bool has_failed)
{
    const struct operation *operation = &call->operation;
    const unsigned kind = kind_of(operation->call);
    const unsigned has = kind == CATEGORY_POINT_TO_POINT ? operation->flags : 0;
    const bool sends = has & OPERATION_SENDS && !(has & OPERATION_PREPARED);
    const bool receives = has & OPERATION_RECEIVES && !(has & OPERATION_POSTED);
    const bool logs = is_logged(call);
    if (sends && (receives || !logs))
        trace_departure(call, operation);
    if (receives && !logs)
        trace_arrival(call, operation, call->start, false);
    if (!logs)
        return;
    const uint64_t site = key_of(ENTRY_SITE, operation->call, (uintptr_t)operation->site);
    if (call->found_nothing) {
        trace_poll(call->tally, site, kind, call->start, call->stop);
        return;
    }
    const unsigned message = receives ? TRACE_RECEIVES : sends ? TRACE_SENDS : 0;
    const struct trace_details details =
        details_of(operation, kind, message | (has_failed ? TRACE_FAILED : 0));
    trace_state(call->tally, site, kind, call->start - call->late, call->stop, &details);
}

#endif
