#include "analyze/draw/heatmap.h"
#include "analyze/scan/scans.h"
#include "base/table.h"
#include "records/scan/write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void write_network(FILE *out, enum format format, const struct run *run, bool first)
{
    const struct scan_results *scan = scan_of_run(run);
    if (scan && format == FORMAT_CSV)
        write_links_csv(out, scan, first);
    if (scan && format == FORMAT_TABLE && !write_scan_table(out, scan))
        fputs("There is not enough memory to show the scan\n", out);
    if (run->network && run->network->congestion_count)
        write_congestion(out, format, run->network->congestion, run->network->congestion_count,
                         first);
}

/* Links become marked cells, and hosts and groups marked lines. Returns the cells added. */
static size_t mark_finding(const struct finding *finding, struct heatmap_cell *cells, bool *rows,
                           bool *columns)
{
    const bool sends = finding->metric != METRIC_RECEIVE, receives = finding->metric != METRIC_SEND;
    const size_t first = (size_t)finding->ends[0],
                 last = (size_t)finding->ends[finding->end_count - 1];
    if (finding->kind == SLOW_LINK || finding->kind == FAILED_LINK) {
        cells[0] = (struct heatmap_cell){first, last, NAN, sends};
        cells[1] = (struct heatmap_cell){last, first, NAN, receives};
        return 2;
    }
    for (size_t i = 0; i < finding->end_count; i++) {
        rows[finding->ends[i]] |= sends;
        columns[finding->ends[i]] |= receives;
    }
    return 0;
}

static struct chart chart_of(struct arena *arena, const struct run *run, bool latency)
{
    const struct scan_results *scan = scan_of_run(run);
    const struct link_table *table = &scan->links;
    const size_t ends = (size_t)scan->scan.ends;
    const char **names = arena_array(arena, ends, sizeof *names);
    for (int end = 0; end < scan->scan.ends; end++)
        names[end] = arena_text(arena, end_name(&scan->scan, end).text);
    struct heatmap_cell *cells =
        arena_array(arena, 2 * (table->count + scan->findings.count), sizeof *cells);
    size_t count = 0, marked = 0;
    for (const struct link *link = table->links; link < table->links + table->count; link++) {
        const size_t a = (size_t)link->a, b = (size_t)link->b;
        cells[count++] = (struct heatmap_cell){a, b, latency ? link->latency : link->rate_ab};
        cells[count++] = (struct heatmap_cell){b, a, latency ? link->latency : link->rate_ba};
    }
    bool *rows = arena_array(arena, 2 * ends, sizeof *rows), *columns = rows + ends;
    for (size_t i = 0; i < scan->findings.count; i++)
        if ((scan->findings.items[i].metric == METRIC_LATENCY) == latency) {
            count += mark_finding(&scan->findings.items[i], cells + count, rows, columns);
            marked++;
        }
    const struct heatmap map = {.heading = arena_format(arena, "%s: %s%s", run->record.label,
                                                        latency ? "latency" : "bandwidth",
                                                        marked ? ", faults marked" : ""),
                                .row_title = "From",
                                .column_title = "To",
                                .rows = ends,
                                .columns = ends,
                                .row_labels = names,
                                .column_labels = names,
                                .cells = cells,
                                .cell_count = count,
                                .unit = latency ? HEATMAP_TIME : HEATMAP_RATE,
                                .merge = latency ? HEATMAP_MAX : HEATMAP_MIN,
                                .marked_rows = rows,
                                .marked_columns = columns};
    return heatmap_chart(arena_copy(arena, &map, sizeof map));
}

void add_scan_charts(struct results *results, bool latency, bool bandwidth, struct chart **charts,
                     size_t *count)
{
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++) {
        if (scan_of_run(run) && latency && *count < PANEL_LIMIT)
            APPEND(*charts, *count, chart_of(&results->arena, run, true));
        if (scan_of_run(run) && bandwidth && *count < PANEL_LIMIT)
            APPEND(*charts, *count, chart_of(&results->arena, run, false));
    }
}

static void write_tables(FILE *out, const struct run *run)
{
    char *text = NULL;
    size_t length = 0;
    FILE *table = open_text(&text, &length);
    write_network(table, FORMAT_TABLE, run, true);
    fclose(table);
    write_preformatted(out, text);
    free(text);
}

bool write_network_sections(FILE *out, struct results *results, struct error *error)
{
    for (const struct run *run = results->runs; run < results->runs + results->run_count; run++) {
        if (!run->network)
            continue;
        fputs(scan_of_run(run) ? "<h2>Scan of " : "<h2>Congestion on ", out);
        write_markup(out, run->record.label);
        fputs("</h2>", out);
        write_tables(out, run);
        if (!scan_of_run(run))
            continue;
        const struct chart charts[] = {chart_of(&results->arena, run, true),
                                       chart_of(&results->arena, run, false)};
        char *pictures = NULL;
        size_t length = 0;
        if (!draw_charts(charts, LENGTH(charts), DEVICE_PAGE, &pictures, &length, error))
            return false;
        fprintf(out, "<div class=\"charts\">\n%s</div>\n", pictures);
        free(pictures);
    }
    return true;
}
