/* What to draw of profiles. */
#ifndef NETBENCH_ANALYZE_PROFILE_CHARTS_H
#define NETBENCH_ANALYZE_PROFILE_CHARTS_H

#include "analyze/draw/gnuplot.h"
#include "analyze/profile/programs.h"

#define PROFILE_CHART_CHOICES "categories|calls|regions|ranks|sizes|traffic"
enum profile_chart {
    CHART_CATEGORIES,
    CHART_CALLS,
    CHART_REGIONS,
    CHART_RANKS,
    CHART_SIZES,
    CHART_TRAFFIC,
    PROFILE_CHARTS
};

/* The charts of the `wanted` kinds, or of all for NULL, that the profiles have figures for. They
 * are kept in the results' arena. Returns their count. */
size_t profile_charts(struct results *results, struct programs programs, const bool *wanted,
                      const struct chart **charts);

#endif
