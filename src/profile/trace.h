/* Tracing. Each thread writes records to a bounded buffer of its own, with no lock, and flushes it
 * to its rank's file. All but the first two functions are called only if job.traces. */
#ifndef NETBENCH_PROFILE_TRACE_H
#define NETBENCH_PROFILE_TRACE_H

#include "core/trace_format.h"
#include "profile/tally.h"

struct call;
struct operation;

/* Collective, at the end of MPI_Init. */
void trace_start(void);

/* Writes what every thread has logged, and closes the file. Collective for ENDED_FINALIZE. */
void trace_finish(enum trace_ending ending);

/* A call that has returned, with the messages that it sent or received by itself. */
void trace_call(struct tally *tally, const struct operation *operation, uint64_t start,
                uint64_t stop, bool is_active, bool has_failed);

/* Before that: a persistent request that it started, or a receive that it completed. A receive
 * that was freed or failed has taken a message too, though it was not `seen` to. */
void trace_restart(const struct call *call, const struct operation *operation);
void trace_completion(const struct call *call, const struct operation *operation, uint64_t posted,
                      bool seen);

/* Logs the ends and beginnings that bring the trace up to date with the thread's open regions. */
void trace_regions(struct tally *tally);

/* Logs any other record on this thread, whatever is switched off. Its time is in plain ticks. */
void trace_event(struct trace_record record);

/* Of this thread's buffer. */
void trace_flush(void);

#endif
