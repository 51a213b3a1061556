/* Tracing. Each thread writes records to a bounded buffer of its own, with no lock, and flushes it
 * to its rank's file. All but the first three functions are called only if job.traces. */
#ifndef NETBENCH_PROFILE_COUNT_TRACE_H
#define NETBENCH_PROFILE_COUNT_TRACE_H

#include "profile/count/tally.h"
#include "records/profile/trace_format.h"

/* Collective, at the end of MPI_Init. */
void trace_start(void);

/* Writes what every thread has logged, and its end. Collective for ENDED_FINALIZE. */
void trace_finish(enum trace_ending ending);

/* From any thread: writes what all have logged so far, and an end that a later one replaces. */
void trace_save(void);

ALWAYS_INLINE bool trace_kind_is_on(unsigned kind)
{
    return !(atomic_load_explicit(&job.kinds_off, memory_order_relaxed) >> kind & 1);
}

struct trace_details {
    unsigned flags; /* enum trace_call_flag */
    uint32_t serial;
    int peer, tag; /* negative for none */
    uint64_t bytes;
};

/* Logs a call, after any messages of its own. `site` is the tally's key. */
void trace_state(struct tally *tally, uint64_t site, unsigned kind, uint64_t start, uint64_t stop,
                 const struct trace_details *details);

/* A poll that found nothing. Those that follow each other are logged as one. */
void trace_poll(struct tally *tally, uint64_t site, unsigned kind, uint64_t start, uint64_t stop);

/* Logs that a request is complete, whose call began at `started`. */
void trace_done(struct tally *tally, uint64_t ticks, uint64_t started);

/* Logs one end of a message: TRACE_SEND, or TRACE_ARRIVAL at a receive that was `posted` then, and
 * of whose `bytes` only a bound may be known. */
void trace_message(struct tally *tally, enum trace_type end, uint32_t serial, int peer, int tag,
                   uint64_t bytes, uint64_t ticks, uint64_t posted, bool is_bound);

/* Only counts it. */
void trace_skip(struct tally *tally, enum trace_type end, uint32_t serial, int peer, int tag);

/* Logs the ends and beginnings that bring the trace up to date with the thread's open regions. */
void trace_regions(struct tally *tally);

/* Logs any other record on this thread, whatever is switched off. Its time is in plain ticks. */
void trace_event(struct trace_record record);

/* Of this thread's buffer. */
void trace_flush(void);

#endif
