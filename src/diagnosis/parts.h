/* The diagnosis's own state, shared by its parts. They call an end a host. */
#ifndef NETBENCH_DIAGNOSIS_PARTS_H
#define NETBENCH_DIAGNOSIS_PARTS_H

#include "diagnosis/diagnosis.h"

/* The result of a retest: a suspect's figure and its controls', measured in the same way. */
struct retest {
    bool slow;
    double value, normal;
    uint64_t flows;
};

struct host_state {
    struct retest retests[LINK_METRICS];
    bool suspect; /* in the metric at hand */
    bool blamed;  /* alone or with its group; its links are then ignored */
};

/* A division of the hosts into groups, such as those under one switch. */
struct level {
    int groups;
    int *group_of; /* by host */
    int *sizes;    /* by group */
};

enum { MAX_LEVELS = 4 };

struct diagnosis {
    struct link_table *table;
    const struct prober *prober;
    struct scan_results *results;
    int hosts;
    double threshold;
    const int *host_of;
    bool intra_node; /* in a scan of ranks: judge links within hosts, or those between them */

    struct host_state *states;
    double best_rate; /* of a typical host */
    int level_count;
    struct level levels[MAX_LEVELS]; /* the smallest groups first */
    uint64_t measurements;
    bool out_of_time, out_of_memory;
};

/* Zeroed memory; or NULL, with `out_of_memory` set. */
void *try_allocate(struct diagnosis *diagnosis, size_t count, size_t size);

/* Whether this diagnosis covers the link between two hosts. */
bool in_scope(const struct diagnosis *diagnosis, int a, int b);

/* Whether a link may still be blamed: it is in scope, and neither end is blamed. */
bool is_candidate(const struct diagnosis *diagnosis, const struct link *link);

/* The quantile at `share`, rounding down; NAN if empty. Sorts `values`, which hold no NAN. */
double quantile(double *values, size_t count, double share);

/* The flow that gives `metric` as `end` sees it. */
struct flow flow_of(int end, int partner, enum link_metric metric);

/* Measures flows at once, and keeps what is better in the table. False when time has run out. */
bool remeasure(struct diagnosis *diagnosis, enum link_metric metric, const struct flow *flows,
               size_t count, double *values);

enum { MAX_BEST_FLOWS = 3 };

struct best_flows {
    size_t count;
    struct flow flows[MAX_BEST_FLOWS];
    double figures[MAX_BEST_FLOWS];
};

/* Keeps the flows with the best figures, the very best first. */
void best_flows_add(struct best_flows *best, enum link_metric metric, struct flow flow,
                    double figure);

/* Measures suspects and controls alone, in turn. One figure near `expected` clears the suspect. */
struct retest retest_against_controls(struct diagnosis *diagnosis, enum link_metric metric,
                                      const struct best_flows *suspects,
                                      const struct best_flows *controls, double expected);

/* Adds a finding for each metric that is slow, or one for both directions if they are alike. */
void blame(struct diagnosis *diagnosis, enum finding_kind kind, int *ends, size_t count,
           const struct retest retests[LINK_METRICS]);

/* hosts.c: fills in the hosts' retests, and `best_rate`. */
void diagnose_hosts(struct diagnosis *diagnosis);

/* levels.c: each adds the levels that it finds. By rate, fast links join hosts into groups. By
 * contention, one group holds the few hosts that were usually slow while other pairs ran. */
void find_levels_by_latency(struct diagnosis *diagnosis);
bool find_level_by_rate(struct diagnosis *diagnosis);
bool find_level_by_contention(struct diagnosis *diagnosis);

/* The first level at which a link stays within a group, or the number of levels. */
int tier_of(const struct diagnosis *diagnosis, const struct link *link);

/* groups.c: finds the levels, and blames groups. */
void diagnose_groups(struct diagnosis *diagnosis);

/* The part of diagnose_groups that uses rates. Worth repeating once links are remeasured. */
void diagnose_groups_by_rate(struct diagnosis *diagnosis);

/* links.c: describes the tiers, and blames links. */
void diagnose_links(struct diagnosis *diagnosis);

#endif
