/* Finding out what carried a job's messages. Each rank looks at its own sockets, and each host's
 * first rank at the ports, before anything is timed and after. */
#ifndef NETBENCH_RUN_JOB_SURVEY_H
#define NETBENCH_RUN_JOB_SURVEY_H

#include "ports/counters.h"
#include "ports/hosts.h"
#include "run/job/job.h"

struct port_meter {
    struct rank_traffic own;
    struct port_counters counters;
    double started;
    bool is_stopped;

    /* On rank 0, once it is stopped. */
    struct port_survey survey;
    struct error warnings[MAX_PORT_WARNINGS];
    const char *warning_texts[MAX_PORT_WARNINGS];
};

/* Gives the job its meter, unless it is simulated or has --no-ports. The ranks must meet before
 * they measure. */
void survey_start(struct job *job);

/* Collective the first time. What it returns is known on rank 0 only, and lasts as the job does. */
struct port_survey survey_stop(const struct job *job);

void survey_free(struct job *job);

#endif
