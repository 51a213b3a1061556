/* Pictures, drawn by running gnuplot on the scripts of scripts/. Users' text reaches it only as
 * data. */
#ifndef NETBENCH_ANALYZE_GNUPLOT_H
#define NETBENCH_ANALYZE_GNUPLOT_H

#include "analyze/panels.h"

enum device { DEVICE_TEXT, DEVICE_SVG, DEVICE_PNG, DEVICE_PDF, DEVICE_PAGE };

/* Draws all the panels as one picture. For DEVICE_PAGE each is an <svg> element of its own, with
 * values on hover. The caller frees `*bytes`. */
bool draw_panels(const struct panel *panels, size_t count, enum device device, char **bytes,
                 size_t *length, struct error *error);

#endif
