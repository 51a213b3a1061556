/* Tracing. Each thread writes records to a bounded buffer of its own, with no lock, and flushes it
 * to its rank's file. All but the first two functions are called only if job.traces. */
#ifndef NETBENCH_PROFILE_COUNT_TRACE_H
#define NETBENCH_PROFILE_COUNT_TRACE_H

#include "profile/count/tally.h"
#include "records/profile/trace_format.h"

/* Collective, at the end of MPI_Init. */
void trace_start(void);

/* Writes what every thread has logged, and closes the file. Collective for ENDED_FINALIZE. */
void trace_finish(enum trace_ending ending);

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

/* Logs a call, after any messages of its own. */
void trace_state(struct tally *tally, enum call_id call, unsigned kind, uint64_t start,
                 uint64_t stop, const struct trace_details *details);

/* Logs one end of a message: TRACE_SEND, or TRACE_ARRIVAL at a receive that was `posted` then. */
void trace_message(struct tally *tally, enum trace_type end, uint32_t serial, int peer, int tag,
                   uint64_t bytes, uint64_t ticks, uint64_t posted);

/* Only counts it. */
void trace_skip(struct tally *tally, enum trace_type end, uint32_t serial, int peer, int tag);

/* Logs the ends and beginnings that bring the trace up to date with the thread's open regions. */
void trace_regions(struct tally *tally);

/* Logs any other record on this thread, whatever is switched off. Its time is in plain ticks. */
void trace_event(struct trace_record record);

/* Of this thread's buffer. */
void trace_flush(void);

#endif
