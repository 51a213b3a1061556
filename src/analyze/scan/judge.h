/* A scan held against a limit, or against an earlier scan. Either way some links fall short, and
 * those are put down to a host where it has most of them. */
#ifndef NETBENCH_ANALYZE_SCAN_JUDGE_H
#define NETBENCH_ANALYZE_SCAN_JUDGE_H

#include "analyze/cases/compare_text.h"
#include "analyze/limits/limit.h"
#include "analyze/scan/scans.h"

struct link_outcome {
    bool passed, corrupt;
    double worst;
    const char *finding;
    const char *const *hosts; /* that miss the limit, or end a link that does */
    size_t host_count;
};

/* "link < 2us" or "link > 11GB/s". */
bool is_link_limit(const struct limit *limit);

/* `bound` is the limit's, eased by any tolerance. False if the limit cannot apply to links. */
bool check_links(struct arena *arena, const struct scan_results *scan, const struct limit *limit,
                 double bound, struct link_outcome *outcome, struct error *error);

struct shortfall {
    int end, partner; /* the second is -1 for a host */
    enum link_metric metric;
    double value, wanted;
};

struct scan_comparison {
    const struct system *base, *other;
    const struct scan_results *scan; /* the other's */
    size_t common;                   /* links that both measured; 0 unless both are scans */
    double threshold;
    const struct shortfall *worse;
    size_t count;
};

/* Of each system after the first, kept in the results' arena. Warns if the methods differ. */
const struct scan_comparison *compare_scans(struct results *results, double threshold);

/* Time over the baseline's time. */
double shortfall_ratio(const struct shortfall *shortfall);

/* These write nothing for a comparison with no links in common. */
void write_scan_comparison(FILE *out, enum markup markup, const struct scan_comparison *comparison);
void write_scan_comparison_jsonl(FILE *out, const struct scan_comparison *comparison);
void write_scan_comparison_csv(FILE *out, const struct scan_comparison *comparison, bool first);

#endif
