/* Disjoint sets of numbers. Each starts as its own parent. */
#ifndef NETBENCH_DIAGNOSIS_DISJOINT_H
#define NETBENCH_DIAGNOSIS_DISJOINT_H

static inline int find_root(int *parents, int member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

/* The lower root stays, so that a member's root never comes after it. */
static inline void join(int *parents, int a, int b)
{
    a = find_root(parents, a);
    b = find_root(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

#endif
