/* Ends a job that has stopped making progress, and says where. It is a one-shot timer that is put
 * off between samples, so it never interrupts a healthy one. Under SimGrid, which finds deadlocks
 * by itself, it does nothing. */
#ifndef NETBENCH_RUN_JOB_WATCHDOG_H
#define NETBENCH_RUN_JOB_WATCHDOG_H

#include "system/results_file.h"

void watchdog_identify(int rank, int ranks, const char *host);

/* Allows the activity `seconds` between signs of progress. If it takes longer, the process exits
 * with `status`. */
void watchdog_watch(double seconds, enum exit_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* On the first few ranks: says so, once, if the present activity is still going on after `seconds`.
 * A thread does that, since a signal could fail a call of a library that is only slow. */
void watchdog_warn_after(double seconds);
void watchdog_cancel_warning(void);

/* A line that ends `file` if the present activity hangs. */
void watchdog_leave_note(const struct results_file *file, const char *line);

/* A sign of progress, `seconds` after the last one. Most calls cost an addition. */
void watchdog_feed(double seconds);

/* Ranks stuck in a kernel speak first, since the others are only waiting for them. */
void watchdog_in_kernel(bool inside);

/* An error that this rank has met, or NULL. If the activity then hangs, it speaks at once. */
void watchdog_add_cause(const char *cause);

void watchdog_rest(void);

/* "pingpong at 8 B: rank 1 on b", for other messages. */
const char *watchdog_whereabouts(void);

#endif
