/* A model of a link: time = latency + size / rate, in a piece for each protocol. */
#ifndef NETBENCH_ANALYZE_CASES_FIT_H
#define NETBENCH_ANALYZE_CASES_FIT_H

#include "analyze/model/results.h"

enum { FIT_PIECE_LIMIT = 5, FIT_MIN_POINTS = 4 };

struct fit_point {
    double bytes, seconds;
};

struct fit {
    double latency;
    double peak_rate, half_rate_bytes;           /* NAN if the sizes are too small to tell */
    bool extrapolated;                           /* no measured size reaches half of the peak */
    uint64_t switch_points[FIT_PIECE_LIMIT - 1]; /* the first size of each further piece */
    size_t switch_count;
    uint64_t last_bytes; /* the largest size, and the rate measured there: from fit_series only */
    double last_rate;
    double residual; /* the root mean square of the relative errors */
};

/* Points are in ascending order of size, with positive times. False if there are too few. */
bool fit_curve(const struct fit_point *points, size_t count, struct fit *fit);

/* False for a collective, which is more than a link, or for too few sizes. */
bool fit_series(const struct series *series, struct fit *fit);

/* The peak rate, beside the rate at the largest size where that is well below it. */
struct long_text fit_peak(const struct fit *fit);

/* "4 KiB, 64 KiB", or "none". */
struct long_text fit_switches(const struct fit *fit);

#endif
