/* Charts as parts of an HTML page. */
#ifndef NETBENCH_ANALYZE_DRAW_PAGE_H
#define NETBENCH_ANALYZE_DRAW_PAGE_H

#include "analyze/draw/gnuplot.h"

/* Turns gnuplot's SVG, which has a picture for each chart and is used up, into <figure> elements
 * with a name, values on hover, and a link to their CSV. */
void write_figures_of_page(FILE *out, char *svg, const struct chart *charts, size_t count);

#endif
