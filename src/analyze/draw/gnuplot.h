/* Pictures, drawn by running gnuplot on the scripts of scripts/. Users' text reaches it only as
 * data. */
#ifndef NETBENCH_ANALYZE_DRAW_GNUPLOT_H
#define NETBENCH_ANALYZE_DRAW_GNUPLOT_H

#include "analyze/model/memory.h"
#include "base/text.h"
#include "base/units.h"

enum device { DEVICE_TEXT, DEVICE_SVG, DEVICE_PNG, DEVICE_PDF, DEVICE_PAGE };

/* By the ending of a picture's name; DEVICE_TEXT for any other. */
enum device device_for(const char *path);

/* One panel of a picture: a script, and the function that writes the CSV file that it reads. */
struct chart {
    const char *script; /* "heatmap" for scripts/heatmap.gp */
    void (*write)(FILE *out, const void *subject, enum device device);
    const void *subject;
    double nominal; /* the setting of that name in setup.gp */
};

/* One field of a chart's file, which the script reads back as `text`. */
void write_chart_text(FILE *out, const char *text, enum device device);

/* A name that fits beside an axis. Names differ at either end, so a long one loses its middle. */
struct short_text shortened(const char *name);

/* Panels of curves come first. */
#define CHART_CHOICES                                                                              \
    "time|rate|ratio|scaling|tail|categories|calls|regions|ranks|sizes|traffic|slowdown"
enum chart_kind {
    PANEL_TIME,
    PANEL_RATE,
    PANEL_RATIO,
    PANEL_SCALING,
    PANEL_TAIL,
    CHART_CATEGORIES,
    CHART_CALLS,
    CHART_REGIONS,
    CHART_RANKS,
    CHART_SIZES,
    CHART_TRAFFIC,
    CHART_SLOWDOWN,
    CHART_KINDS
};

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
    enum chart_kind kind;
    const char *heading;
    double nominal; /* the link's rate, or 0 */
    struct curve curves[CURVE_LIMIT];
    size_t curve_count;
};

/* `panel` must last as long as the chart. */
struct chart panel_chart(const struct panel *panel);

/* Draws all the charts as one picture. For DEVICE_PAGE each is an <svg> element of its own, with
 * values on hover. The caller frees `*bytes`. */
bool draw_charts(const struct chart *charts, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error);

/* Nothing if there are none. */
bool write_page_charts(FILE *out, const struct chart *charts, size_t count, struct error *error);

/* What the user asked for, and the charts that answer it. */
struct chart_list {
    const char *const *kernels; /* none means all */
    size_t kernel_count;
    bool wanted[CHART_KINDS];
    bool natural;         /* of time and rate, only the one that a kernel is about */
    double nominal;       /* 0 takes it from the runs' ports, where those agree */
    struct chart *charts; /* grown with APPEND */
    size_t count;
};

#endif
