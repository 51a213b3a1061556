#include "analyze/draw/panel.h"

#include "analyze/draw/axis.h"
#include "base/csv.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* In pixels, and in letters of ordinary type. */
enum { KEY_LINE = 16, HEADING_ROOM = 60, KEY_ROOM = 70, HALF_KEY_ROOM = 29, MAX_MARKERS = 40 };

struct layout {
    FILE *out;
    enum device device;
    const struct panel *panel;
    struct axis x, y;
    bool lone; /* all marks have one x, so the curves stand side by side */
};

/* A log axis has no zero, so the empty message stands one step left of one byte. */
static double drawn_x(const struct panel *panel, double x)
{
    return panel->x_axis == X_PERCENTILE ? 1 / (1 - x) : fmax(x, 0.5);
}

static struct long_text date_text(double day, const char *form)
{
    struct long_text text = {""};
    struct tm moment = {0};
    gmtime_r(&(time_t){(time_t)round(day * 86400)}, &moment);
    strftime(text.text, sizeof text.text, form, &moment);
    return text;
}

static struct long_text x_text(const struct panel *panel, double x)
{
    if (panel->x_axis == X_DATE)
        return date_text(x, "%Y-%m-%d");
    return panel->x_axis == X_SIZE ? text_of("%s", format_size((uint64_t)fmin(x, 0x1p63)).text)
           : panel->x_axis == X_PERCENTILE ? text_of("%.6g", 100 * x)
                                           : text_of("%.0f", x);
}

/* As in a table, but with no trailing zeros. */
static struct long_text y_text(const struct panel *panel, double y)
{
    if (panel->quantity == QUANTITY_FACTOR || y <= 0)
        return text_of(y <= 0 ? "0" : y < 999 ? "%.3gx" : "%.0fx", y);
    const struct long_text text = panel->quantity == QUANTITY_MESSAGES
                                      ? text_of("%s", format_message_rate(y).text)
                                      : format_quantity(panel->quantity, y);
    double number = 0;
    const char *unit = scan_decimal(text.text, &number);
    return unit ? text_of("%g %s", number, unit) : text;
}

static void fit_axes(struct layout *layout)
{
    const struct panel *panel = layout->panel;
    double x_least = INFINITY, x_most = 0, most = panel->reference;
    double least = most > 0 ? most : (double)INFINITY;
    for (const struct curve *curve = panel->peers; curve < panel->peers + panel->peer_count;
         curve++)
        for (const struct mark *mark = curve->marks; mark < curve->marks + curve->count; mark++) {
            x_least = fmin(x_least, drawn_x(panel, mark->x));
            x_most = fmax(x_most, drawn_x(panel, mark->x));
            /* One wild interval may run off the picture rather than flatten every curve. */
            least = fmin(least, fmax(fmin(mark->low, mark->y), mark->y / 2));
            most = fmax(most, fmin(fmax(mark->high, mark->y), mark->y * (panel->linear ? 1.2 : 2)));
        }
    layout->lone = x_least >= x_most;
    layout->x = (panel->x_axis == X_DATE ? date_axis : binary_axis)(x_least, x_most);
    layout->y = panel->linear ? linear_axis(most) : decimal_axis(least, most);
    if (panel->x_axis != X_PERCENTILE)
        return;
    static const double tails[] = {1, 2, 10, 1e2, 1e3, 1e4, 1e5, 1e6};
    layout->x.tick_count = 0;
    for (size_t i = 0; i < LENGTH(tails); i++)
        if (tails[i] >= layout->x.from && tails[i] <= layout->x.to)
            layout->x.ticks[layout->x.tick_count++] = tails[i];
}

static size_t letters_of(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static struct long_text key_text(const struct curve *curve)
{
    return curve->remark ? text_of("%s (%s)", curve->name, curve->remark)
                         : text_of("%s", curve->name);
}

static size_t longest_key(const struct panel *panel)
{
    size_t longest = 1;
    for (size_t i = 0; i < panel->curve_count; i++)
        longest = max_u64(longest, letters_of(key_text(&panel->curves[i]).text));
    return longest;
}

static size_t key_rows(const struct panel *panel)
{
    return longest_key(panel) <= HALF_KEY_ROOM ? (panel->curve_count + 1) / 2 : panel->curve_count;
}

/* The size of type in which so many letters fit, as a share of the usual. */
static double type_for(size_t letters, double room)
{
    return fmax(0.55, fmin(1, room / (double)max_u64(letters, 1)));
}

static void write_row(const struct layout *layout, const char *kind, double a, double b,
                      const char *text)
{
    fprintf(layout->out, "%s,%.5g,%.5g,", kind, a, b);
    write_chart_text(layout->out, text, layout->device);
    fputc('\n', layout->out);
}

static void write_key(const struct layout *layout)
{
    const struct panel *panel = layout->panel;
    const size_t rows = key_rows(panel);
    for (size_t i = 0; i < panel->curve_count; i++) {
        const struct curve *curve = &panel->curves[i];
        const size_t column = i / rows;
        write_row(layout, "curve", (double)column, (double)(i % rows), key_text(curve).text);
        write_row(layout, "style", (double)curve->colour + 1, (double)curve->dash, "-");
        write_row(layout, "every", ceil((double)curve->count / MAX_MARKERS), 0, "-");
    }
    write_row(layout, "key", type_for(longest_key(panel), KEY_ROOM), layout->lone, "-");
    for (size_t i = 0, row = rows; i < LENGTH(panel->notes) - (layout->device == DEVICE_TEXT); i++)
        if (panel->notes[i])
            write_row(layout, "note", type_for(letters_of(panel->notes[i]), KEY_ROOM + 8),
                      (double)row++, panel->notes[i]);
}

static void write_frame(const struct layout *layout)
{
    static const char *const titles[] = {"Message size", "Ranks", "Nodes", "Percentile",
                                         "Date (UTC)"};
    const struct panel *panel = layout->panel;
    write_row(layout, "heading", type_for(letters_of(panel->heading), HEADING_ROOM), 0,
              panel->heading);
    write_row(layout, "xtitle", 0, 0, titles[panel->x_axis]);
    write_row(layout, "ytitle", 0, 0, panel->y_title);
    for (size_t i = 0; i < layout->x.tick_count; i++) {
        const double x = layout->x.ticks[i];
        write_row(layout, "xtick", axis_place(&layout->x, x), 0,
                  panel->x_axis == X_DATE && x > floor(x)
                      ? date_text(x, "%H:%M").text
                      : x_text(panel, panel->x_axis == X_PERCENTILE ? 1 - 1 / x : floor(x)).text);
    }
    for (size_t i = 0; i < layout->y.tick_count; i++)
        write_row(layout, "ytick", axis_place(&layout->y, layout->y.ticks[i]), 0,
                  y_text(panel, layout->y.ticks[i]).text);
    if (panel->reference > 0)
        write_row(layout, "line", axis_place(&layout->y, panel->reference), 0, "-");
    if (panel->reference > 0 && panel->reference_name)
        write_row(layout, "name", axis_place(&layout->y, panel->reference), 0,
                  panel->reference_name);
    write_key(layout);
}

static struct long_text tip_of(const struct panel *panel, const struct curve *curve,
                               const struct mark *mark)
{
    static const char *const forms[] = {"%s", "%s ranks", "%s nodes", "p%s", "%s"};
    struct long_text tip = text_of("%.300s: %s at", curve->name, y_text(panel, mark->y).text);
    long_text_add(&tip, " ", forms[panel->x_axis], x_text(panel, mark->x).text);
    if (mark->low < mark->high)
        long_text_add(&tip, " ", "(%s to %s)", y_text(panel, mark->low).text,
                      y_text(panel, mark->high).text);
    return tip;
}

static void write_place(const struct layout *layout, size_t curve, const struct mark *mark)
{
    const double count = (double)layout->panel->curve_count;
    const double x = layout->lone ? ((double)curve + 1) / (count + 1)
                                  : axis_place(&layout->x, drawn_x(layout->panel, mark->x));
    fprintf(layout->out, "%.5f,%.5f", x, axis_place(&layout->y, mark->y));
}

/* Three blocks: the marks, the ring and the crosses. None may be empty, so each of the last two
 * starts with a mark outside the panel. */
static void write_curve(const struct layout *layout, size_t index)
{
    const struct curve *curve = &layout->panel->curves[index];
    const struct mark *const end = curve->marks + curve->count;
    FILE *out = layout->out;
    fputs("\n\n", out);
    for (const struct mark *mark = curve->marks; mark < end; mark++) {
        write_place(layout, index, mark);
        fprintf(out, ",%.5f,%.5f\n",
                fmax(0, axis_place(&layout->y, mark->low > 0 ? mark->low : mark->y)),
                fmin(1, axis_place(&layout->y, mark->high > 0 ? mark->high : mark->y)));
    }
    fputs("\n\n-1,-1\n", out);
    if (curve->half_way.y > 0) {
        write_place(layout, index, &curve->half_way);
        fputc('\n', out);
    }
    fputs("\n\n-1,-1\n", out);
    for (const struct mark *mark = curve->marks; mark < end; mark++)
        if (mark->ends_cliff) {
            write_place(layout, index, mark);
            fputc('\n', out);
        }
}

static void write_panel(FILE *out, const void *subject, enum device device)
{
    const struct panel *panel = subject;
    struct layout layout = {out, device, panel};
    fit_axes(&layout);
    write_frame(&layout);
    for (size_t c = 0; c < panel->curve_count; c++)
        write_curve(&layout, c);
    fputs("\n\n", out);
    for (size_t c = 0; c < panel->curve_count && device == DEVICE_PAGE; c++) {
        const struct curve *curve = &panel->curves[c];
        for (const struct mark *mark = curve->marks; mark < curve->marks + curve->count; mark++) {
            write_place(&layout, c, mark);
            fprintf(out, ",@tip%zu@", curve->system);
            write_chart_text(out, tip_of(panel, curve, mark).text, device);
            fputc('\n', out);
        }
    }
}

/* Six digits are more than any of these figures has. */
static double rounded(double value)
{
    double number = NAN;
    return scan_decimal(text_of("%.6g", value).text, &number) ? number : (double)NAN;
}

static void write_csv(FILE *out, const void *subject)
{
    static const char *const xs[] = {"bytes", "ranks", "nodes", "fraction", "date"};
    static const char *const ys[] = {[QUANTITY_TIME] = "seconds",
                                     [QUANTITY_RATE] = "bytes_a_second",
                                     [QUANTITY_MESSAGES] = "messages_a_second",
                                     [QUANTITY_SHARE] = "share",
                                     [QUANTITY_FACTOR] = "ratio",
                                     [QUANTITY_ENERGY] = "joules"};
    const struct panel *panel = subject;
    unsigned lines = CSV_HEADER | CSV_ROW;
    for (const struct curve *curve = panel->curves; curve < panel->curves + panel->curve_count;
         curve++)
        for (const struct mark *mark = curve->marks; mark < curve->marks + curve->count;
             mark++, lines = CSV_ROW) {
            const struct long_text date =
                date_text(panel->x_axis == X_DATE ? mark->x : 0, "%FT%TZ");
            const struct csv_field fields[] = {
                {"system", NAN, curve->system_name},
                {"curve", NAN, curve->name},
                {xs[panel->x_axis], mark->x, panel->x_axis == X_DATE ? date.text : NULL},
                {ys[panel->quantity], rounded(mark->y)},
                {"low", rounded(mark->low)},
                {"high", rounded(mark->high)}};
            csv_write(out, lines, fields, LENGTH(fields));
        }
}

struct chart panel_chart(struct arena *arena, const struct panel *panel)
{
    enum { MARK_WEIGHT = 340 };
    size_t *systems = arena_array(arena, panel->curve_count, sizeof *systems), weight = 0;
    for (size_t i = 0; i < panel->curve_count; i++) {
        systems[i] = panel->curves[i].system;
        const struct curve *curve = &panel->curves[i];
        weight +=
            curve->count * (MARK_WEIGHT + 2 * strlen(curve->name) + strlen(curve->system_name));
    }
    size_t lines = key_rows(panel);
    for (size_t i = 0; i < LENGTH(panel->notes); i++)
        lines += panel->notes[i] != NULL;
    return (struct chart){"panel",
                          write_panel,
                          panel,
                          arena_format(arena, "%s: %s", panel->heading, panel->y_title),
                          write_csv,
                          .weight = weight,
                          .taller = KEY_LINE * (lines - 1),
                          .systems = systems,
                          .system_count = panel->curve_count};
}
