/* Ends a job that has stopped making progress, and says where. It is a one-shot timer that is put
 * off between samples, so it never interrupts a healthy one. Under SimGrid, which finds deadlocks
 * by itself, it does nothing. */
#ifndef NETBENCH_RUN_WATCHDOG_H
#define NETBENCH_RUN_WATCHDOG_H

#include "core/base.h"

void watchdog_identify(int rank, int ranks, const char *host);

/* Allows the activity `seconds` between signs of progress. If it takes longer, the process exits
 * with `status`. */
void watchdog_watch(double seconds, enum exit_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A line that is appended to `descriptor` if the present activity hangs. */
void watchdog_leave_note(int descriptor, const char *line);

/* A sign of progress, `seconds` after the last one. Most calls cost an addition. */
void watchdog_feed(double seconds);

/* Ranks stuck in a kernel speak first, since the others are only waiting for them. */
void watchdog_in_kernel(bool inside);

void watchdog_rest(void);

/* "pingpong at 8 B: rank 1 on b", for other messages. */
const char *watchdog_whereabouts(void);

#endif
