/* Keeps rank 0, the writer, informed of a series that it takes no part in. */
#ifndef NETBENCH_RUN_SUITE_RELAY_H
#define NETBENCH_RUN_SUITE_RELAY_H

#include "run/job/output.h"

/* Start from {.job = JOB}. */
struct relay {
    const struct job *job;
    double last_word;
};

/* On the team's first rank, between visits. It sends at most a few messages a second. */
void relay_progress(struct relay *relay, double now, const char *activity);

/* On the team's first rank. Returns when rank 0 has the text. */
void relay_draft(const struct job *job, enum draft_change change, const char *text);

/* On the team's first rank. Sends sealed pages, and frees them. */
void relay_send(const struct job *job, struct pages *pages);

/* On rank 0. Sleeps until `leader` has sent its pages, under the watchdog. */
void relay_receive(const struct job *job, int leader, struct pages *pages);

#endif
