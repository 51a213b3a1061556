/* A kernel's cases as curves, before they are dealt out to panels. */
#ifndef NETBENCH_ANALYZE_CASES_CURVES_H
#define NETBENCH_ANALYZE_CASES_CURVES_H

#include "analyze/cases/cases.h"
#include "analyze/draw/panel.h"

struct draft {
    struct curve curve; /* with no name or style yet */
    const struct series *series;
    const char *detail;    /* what tells it from its system's other curves: "4 ranks, op=max" */
    const char *facet;     /* the same text for curves of different systems that belong together */
    uint64_t bytes, scale; /* whichever the whole curve has; 0 for the other */
    const char *crossing;  /* of a curve on NCCL with its twin on MPI, in words; or NULL */
};

struct curve_request {
    struct results *results;
    const char *kernel;
    enum chart_kind kind;
    const struct chart_list *list;
    const struct comparison *comparisons; /* for PANEL_RATIO */
    size_t comparison_count;
};

struct drafts {
    struct draft *items; /* in the order of their systems; for the caller to free */
    size_t count;
    enum quantity quantity;
};

struct drafts draft_curves(const struct curve_request *request);

#endif
