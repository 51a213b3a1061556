/* Pictures, drawn by running gnuplot on the scripts of scripts/. Users' text reaches it only as
 * data. */
#ifndef NETBENCH_ANALYZE_DRAW_GNUPLOT_H
#define NETBENCH_ANALYZE_DRAW_GNUPLOT_H

#include "analyze/cases/panels.h"
#include "base/units.h"

enum device { DEVICE_TEXT, DEVICE_SVG, DEVICE_PNG, DEVICE_PDF, DEVICE_PAGE };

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

/* `panel` must last as long as the chart. */
struct chart panel_chart(const struct panel *panel);

/* Draws all the charts as one picture. For DEVICE_PAGE each is an <svg> element of its own, with
 * values on hover. The caller frees `*bytes`. */
bool draw_charts(const struct chart *charts, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error);
bool draw_panels(const struct panel *panels, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error);

#endif
