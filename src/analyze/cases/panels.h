/* What to draw: results turned into panels of named curves. */
#ifndef NETBENCH_ANALYZE_CASES_PANELS_H
#define NETBENCH_ANALYZE_CASES_PANELS_H

#include "analyze/model/results.h"

#define PANEL_CHOICES "time|rate|ratio|scaling|tail"
enum panel_kind { PANEL_TIME, PANEL_RATE, PANEL_RATIO, PANEL_SCALING, PANEL_TAIL, PANEL_KINDS };

enum { PANEL_LIMIT = 400, CURVE_LIMIT = 24, MARK_LIMIT = 512 };

/* `x` is a size, a rank count or a fraction, and `y` a time or a ratio of times. */
struct mark {
    double x, y, low, high, moved_bytes;
};

struct curve {
    const char *name;
    size_t style;
    const struct mark *marks;
    size_t count;
};

struct panel {
    enum panel_kind kind;
    const char *heading;
    double nominal; /* the link's rate, or 0 */
    struct curve curves[CURVE_LIMIT];
    size_t curve_count;
};

struct panel_request {
    const char *const *kernels; /* none means all */
    size_t kernel_count;
    bool kinds[PANEL_KINDS];
    bool natural;   /* of time and rate, only the one that a kernel is about */
    double nominal; /* 0 takes it from the runs' ports, where those agree */
};

/* Panels in the order of their kinds, kept in the results' arena. Warns of what passes a limit. */
size_t choose_panels(struct results *results, const struct panel_request *request,
                     const struct panel **panels);

#endif
