/* A model of a tree of switches, with planted faults and noise, for the diagnosis to probe. */
#ifndef NETBENCH_TESTS_SCAN_NETWORK_H
#define NETBENCH_TESTS_SCAN_NETWORK_H

#include "diagnosis/diagnosis.h"

enum { MAX_HOSTS = 10000 };

/* A healthy host's link has a rate of 1 and a latency of 0.5. Zero leaves a field healthy. */
struct network {
    int hosts;
    int leaf, pod;       /* hosts under one switch, and under one of the next level */
    bool scattered;      /* hosts are numbered with no regard to their switches */
    bool flat_latency;   /* uplinks add none */
    double uplink, core; /* capacities above a leaf and above a pod */
    int cables;          /* that share a leaf's uplink capacity; a hash picks one for each flow */
    double backbone;     /* shared by every path */
    struct {
        double send, receive, latency;
    } host[MAX_HOSTS];
    struct {
        double up, down;
    } leaves[MAX_HOSTS], pods[MAX_HOSTS];
    struct link bad_link;  /* its figures cap the rates and add to the latency */
    double jitter, stalls; /* the spread of every figure, and the share that are halved */
    uint64_t seed, partners;
    uint64_t max_calls; /* calls of the prober before time runs out */
    uint64_t calls;
};

/* Scans the network and diagnoses it. The caller frees the results. */
struct scan_results network_scan(struct network *network, double threshold);

/* "slow-host 3 send; slow-group 4-7 bandwidth", with runs of hosts shortened. It is overwritten by
 * the next call. */
const char *network_findings(struct network *network);

#endif
