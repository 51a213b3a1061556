/* One MPI call on its way through a wrapper. Every call passes through call_begin and call_end,
 * and every message or collective through count_operation, with all that is known about it.
 * They are inline so that each wrapper keeps only the steps that apply to its call. */
#ifndef NETBENCH_PROFILE_COUNT_CALL_H
#define NETBENCH_PROFILE_COUNT_CALL_H

#include "profile/count/fortran.h"
#include "profile/count/paths.h"
#include "profile/count/tally.h"
#include "profile/count/tool_variables.h"
#include "profile/state/clock.h"

enum operation_flag {
    OPERATION_HAPPENS = 1,  /* unset for a call that moves nothing, as to MPI_PROC_NULL */
    OPERATION_SENDS = 2,    /* to `peer` */
    OPERATION_RECEIVES = 4, /* from `source` */
    OPERATION_AWAITED = 8,  /* what was received is not known before its status is */
    OPERATION_POSTED = 16,  /* what it receives arrives in a later call */
    OPERATION_PREPARED = 32 /* what it sends leaves in one too */
};

/* A message, a collective or a one-sided access. A request keeps it until it completes. */
struct operation {
    uint16_t call;          /* enum call_id: the one that described it */
    uint16_t flags;         /* enum operation_flag */
    uint32_t communicator;  /* the serial of its struct communicator, or 0 */
    int ranks;              /* in that communicator */
    int peer, tag;          /* as the program named them; a collective's root and its turn */
    int world_peer;         /* if it sends; negative for a process of another job */
    int world_source;       /* if it is awaited; or NO_PEER or ANY_PEER */
    int source, source_tag; /* if it receives */
    uint64_t bytes;         /* sent, accessed, or contributed to a collective */
    uint64_t received;
    uint64_t size; /* of a message or of one peer's block */
    const void *site;
};

struct call {
    struct tally *tally;
    unsigned epoch;       /* in which it counts; 0 if the profiler is not active */
    uint64_t start, stop; /* ticks, around the library's function */
    uint64_t late;        /* ticks before `start`, waiting for other ranks */
    struct operation operation;
    struct communicator *on; /* once it has been looked up */
    bool is_deferred;        /* a request counts the operation, later */
    bool is_poll, found_nothing;
    uint64_t file_site; /* that gets its time, since it waits for nothing but that site's I/O */
    /* For `before` statements that leave something to clear up, whether or not the call fails. */
    void (*finish)(struct call *call);
    void *context;
};

/* False if the wrapper must only pass the call on, as for one made from inside another. Frames are
 * compared, so that a handler that left a call by longjmp or an exception does not end profiling.
 */
ALWAYS_INLINE bool call_begin(struct call *call, enum call_id id, const void *site,
                              const void *frame)
{
    if (!atomic_load_explicit(&job.running, memory_order_acquire)) {
        job.missed_calls = true;
        return false;
    }
    struct tally *tally = own_tally ? own_tally : tally_adopt();
    if (!tally || (uintptr_t)frame < tally->outer_frame)
        return false;
    tally->outer_frame = (uintptr_t)frame;
    call->tally = tally;
    call->epoch = atomic_load_explicit(&job.active, memory_order_relaxed)
                      ? atomic_load_explicit(&job.epoch, memory_order_relaxed)
                      : 0;
    call->late = 0;
    site = may_be_in_a_fortran_layer(site) ? fortran_caller(site, frame) : site;
    site = __builtin_expect(job.walks_stacks, 0) ? path_of_call(tally, site, frame) : site;
    call->operation = (struct operation){.call = (uint16_t)id, .site = site};
    call->is_deferred = call->is_poll = call->found_nothing = false;
    call->file_site = 0;
    call->on = NULL;
    call->finish = NULL;
    tally->position.site = key_of(ENTRY_SITE, id, (uintptr_t)site);
    tally->position.from = tally->position.to = tally->position.tag = NO_PEER;
    tally->position.claim_count = 0;
    return true;
}

ALWAYS_INLINE void call_start(struct call *call)
{
    if (!call->is_poll)
        call->tally->position.polling_since = 0;
    call->tally->position.since = call->start = clock_ticks();
}

/* The histogram's ranges: 0, 1, 2 to 3, 4 to 7, and so on. */
static inline unsigned size_range(uint64_t size)
{
    return size ? 64 - (unsigned)__builtin_clzll(size) : 0;
}

/* False if what was begun in that epoch is not to be counted, or has been discarded since. */
ALWAYS_INLINE bool still_counts(struct tally *tally, unsigned epoch)
{
    if (epoch != atomic_load_explicit(&job.epoch, memory_order_relaxed))
        return false;
    if (epoch != atomic_load_explicit(&tally->epoch, memory_order_relaxed))
        tally_renew(tally, epoch);
    return true;
}

ALWAYS_INLINE struct counts *site_counts(struct tally *tally, const struct operation *operation)
{
    return tally_find(tally, key_of(ENTRY_SITE, operation->call, (uintptr_t)operation->site));
}

ALWAYS_INLINE void add_to_counts(struct tally *tally, const struct operation *operation,
                                 struct counts *site, uint64_t ticks)
{
    const uint64_t bytes = operation->bytes + operation->received;
    const uint64_t size = max_u64(operation->size, operation->received);
    const uint64_t range = (uint64_t)operation->ranks << 8 | size_range(size);
    struct counts *bin = tally_find(tally, key_of(ENTRY_BIN, operation->call, range));
    count_add(&site->bytes, bytes);
    count_add(&bin->count, 1);
    count_add(&bin->bytes, bytes);
    count_add(&bin->ticks, ticks);
    count_add(&bin->extra, size);

    if (operation->flags & OPERATION_SENDS && operation->world_peer >= 0) {
        struct counts *peer =
            tally_find(tally, key_of(ENTRY_PEER, 0, (uint64_t)operation->world_peer));
        count_add(&peer->count, 1);
        count_add(&peer->bytes, operation->bytes);
    }
    if (a_tool_is_watching()) {
        count_add(&tally->watched[call_categories[operation->call]].bytes, bytes);
        if (call_categories[operation->call] != CATEGORY_IO)
            watermarks_raise(WATERMARK_MESSAGE, size);
    }
}

/* Counts an operation that was begun in `epoch` and took `ticks` to issue, towards the site that
 * described it. */
ALWAYS_INLINE void count_operation(struct tally *tally, const struct operation *operation,
                                   unsigned epoch, uint64_t ticks)
{
    if (operation->flags & OPERATION_HAPPENS && still_counts(tally, epoch))
        add_to_counts(tally, operation, site_counts(tally, operation), ticks);
}

ALWAYS_INLINE void count_poll(const struct call *call)
{
    struct tally *tally = call->tally;
    const uint64_t gap = clock_between(tally->polled, call->start);
    if (tally->position.polling_since && still_counts(tally, call->epoch))
        count_add(&tally->gaps[gap < job.spin_ticks ? GAP_SPIN : GAP_POLL].ticks, gap);
    if (!call->found_nothing || !tally->position.polling_since)
        tally->position.polling_since = call->found_nothing ? call->start : 0;
    tally->polled = call->stop;
}

ALWAYS_INLINE void call_end(struct call *call, int code)
{
    struct tally *tally = call->tally;
    const struct operation *operation = &call->operation;
    tally->position.since = call->stop;
    tally->outer_frame = 0;
    if (call->is_poll)
        count_poll(call);
    if (!still_counts(tally, call->epoch))
        return;
    const uint64_t ticks = call->late + clock_between(call->start, call->stop);
    struct counts *const site = site_counts(tally, operation);
    count_add(&site->count, 1);
    count_add(&(call->file_site ? tally_find(tally, call->file_site) : site)->ticks, ticks);
    if (call->late)
        count_add(&site->extra, call->late);
    if (a_tool_is_watching()) {
        struct counts *const watched = &tally->watched[call_categories[operation->call]];
        count_add(&watched->count, 1);
        count_add(&watched->ticks, ticks);
    }
    if (operation->flags & OPERATION_HAPPENS && !call->is_deferred && code == MPI_SUCCESS)
        add_to_counts(tally, operation, site, ticks);
}

#endif
