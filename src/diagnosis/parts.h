/* The diagnosis's own state, shared by its parts. They call an end a host. */
#ifndef NETBENCH_DIAGNOSIS_PARTS_H
#define NETBENCH_DIAGNOSIS_PARTS_H

#include "diagnosis/diagnosis.h"

/* A suspect's figure and its peers', both measured alone or under the same load. */
struct evidence {
    bool slow;
    double value, normal;
    uint64_t flows;
};

struct host_state {
    struct evidence evidence[LINK_METRICS];
    bool suspect; /* in the metric at hand */
    bool blamed;  /* alone or with its group, so that its links say nothing more */
};

/* A division of the hosts into groups, such as those under one switch. */
struct level {
    int groups;
    int *group_of; /* by host */
    int *sizes;    /* by group */
};

enum { MAX_LEVELS = 4 };

struct inquiry {
    struct link_table *table;
    const struct prober *prober;
    struct scan_results *results;
    int hosts;
    double threshold;
    const int *host_of;
    bool intra_node; /* which of the two kinds of link a scan of ranks is being judged by */

    struct host_state *states;
    double best_rate; /* of a typical host */
    int level_count;
    struct level levels[MAX_LEVELS]; /* the smallest groups first */
    uint64_t measurements;
    bool out_of_time, out_of_memory;
};

/* Zeroed memory; or NULL, with `out_of_memory` set. */
void *inquiry_allocate(struct inquiry *inquiry, size_t count, size_t size);

/* Whether this inquiry is about the link between two hosts. */
bool in_scope(const struct inquiry *inquiry, int a, int b);

/* In scope, with neither end blamed. */
bool is_open(const struct inquiry *inquiry, const struct link *link);

/* The value at `share` of the way from the least to the most, rounding down. It sorts `values`,
 * which hold no NAN. NAN if there are none. */
double quantile(double *values, size_t count, double share);

/* The flow that gives `metric` as `end` sees it. */
struct flow flow_of(int end, int partner, enum link_metric metric);

/* Measures flows at once, and keeps what is better in the table. False when time has run out. */
bool remeasure(struct inquiry *inquiry, enum link_metric metric, const struct flow *flows,
               size_t count, double *values);

enum { MAX_WITNESSES = 3 };

struct witnesses {
    size_t count;
    struct flow flows[MAX_WITNESSES];
    double figures[MAX_WITNESSES];
};

/* Keeps the flows with the best figures, the very best first. */
void witnesses_offer(struct witnesses *witnesses, enum link_metric metric, struct flow flow,
                     double figure);

/* Measures suspects and controls alone, in turn. One figure near `expected` clears the suspect. */
struct evidence cross_examine(struct inquiry *inquiry, enum link_metric metric,
                              const struct witnesses *suspects, const struct witnesses *controls,
                              double expected);

/* Adds a finding for each metric that is slow, or one for both directions if they are alike. */
void blame(struct inquiry *inquiry, enum finding_kind kind, int *ends, size_t count,
           const struct evidence evidence[LINK_METRICS]);

/* diagnosis_hosts.c: fills in the hosts' evidence, and `best_rate`. */
void examine_hosts(struct inquiry *inquiry);

/* diagnosis_levels.c: each adds what levels it finds. By rate, groups are joined by fast links. By
 * crowding, one group holds the few hosts that were usually slow among other pairs. */
void find_levels_by_latency(struct inquiry *inquiry);
bool find_level_by_rate(struct inquiry *inquiry);
bool find_level_by_crowding(struct inquiry *inquiry);

/* The first level at which a link stays within a group, or the number of levels. */
int tier_of(const struct inquiry *inquiry, const struct link *link);

/* diagnosis_groups.c: finds the levels, and blames groups. */
void examine_groups(struct inquiry *inquiry);

/* The part of that which goes by rates, and so sees more once links have been measured again. */
void examine_groups_by_rate(struct inquiry *inquiry);

/* diagnosis_links.c: describes the tiers, and blames links. */
void examine_links(struct inquiry *inquiry);

#endif
