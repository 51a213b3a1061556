#include "analyze/commands/command.h"
#include "analyze/scan/judge.h"
#include "base/emit.h"
#include "records/scan/write.h"
#include "records/write_csv.h"

enum { MAX_LISTED = 40 };

static void write_line(FILE *out, enum markup markup, bool item, const struct long_text *line)
{
    static const char *const openings[][2] = {{"\n", "  "}, {"\n", "- "}, {"<p>", "<li>"}};
    fputs(openings[markup][item], out);
    if (markup == MARKUP_HTML)
        write_markup(out, line->text);
    else
        write_escaped(out, line->text, markup == MARKUP_MARKDOWN ? "\\`*_[]<>|&~#$" : "", "\\%c");
    fputs(markup == MARKUP_MARKDOWN && !item ? "\n\n" : "\n", out);
}

static struct long_text describe(const struct scan_record *scan, const struct shortfall *one)
{
    static const char *const subjects[] = {"latency", "sending", "receiving"};
    struct long_text line = {""};
    if (one->partner < 0)
        long_text_add(&line, "", "%s %.150s: %s", scan->ranks ? "Rank" : "Host",
                      end_name(scan, one->end).text, subjects[one->metric]);
    else
        long_text_add(&line, "", "Link from %.150s to %.150s: %s", end_name(scan, one->end).text,
                      end_name(scan, one->partner).text,
                      one->metric == METRIC_LATENCY ? "latency" : "bandwidth");
    long_text_add(&line, " ", "went from %s to %s, %.2fx slower",
                  format_figure(one->metric, one->wanted).text,
                  format_figure(one->metric, one->value).text, shortfall_ratio(one));
    return line;
}

void write_scan_comparison(FILE *out, enum markup markup, const struct scan_comparison *comparison)
{
    if (!comparison->common)
        return;
    struct long_text line = {""};
    long_text_add(&line, "", "Scan of %.200s against %.200s, on %zu link%s in common: %s %g%%%s",
                  comparison->other->name, comparison->base->name, comparison->common,
                  plural(comparison->common),
                  comparison->count ? "these got worse by more than"
                                    : "no host or link got worse by more than",
                  100 * comparison->threshold, comparison->count ? "" : ".");
    write_line(out, markup, false, &line);
    fputs(markup == MARKUP_HTML ? "<ul>" : "", out);
    for (size_t i = 0; i < min_u64(comparison->count, MAX_LISTED); i++) {
        line = describe(&comparison->scan->scan, &comparison->worse[i]);
        write_line(out, markup, true, &line);
    }
    if (comparison->count > MAX_LISTED) {
        snprintf(line.text, sizeof line.text, "and %zu more, which compare --format csv lists",
                 comparison->count - MAX_LISTED);
        write_line(out, markup, true, &line);
    }
    fputs(markup == MARKUP_HTML ? "</ul>\n" : "", out);
}

void write_scan_comparison_jsonl(FILE *out, const struct scan_comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct scan_record *scan = &comparison->scan->scan;
        const struct shortfall *one = &comparison->worse[i];
        const bool latency = one->metric == METRIC_LATENCY;
        struct emitter json = emit_record(out, "comparison");
        emit_text(&json, "base", comparison->base->name);
        emit_text(&json, "system", comparison->other->name);
        emit_text(&json, "kernel", latency ? "pingpong" : "bandwidth");
        emit_count(&json, "bytes", latency ? 8 : scan->bytes);
        emit_count(&json, "ranks", 2);
        emit_text(&json, "kind", finding_kind_name(one->partner < 0 ? SLOW_HOST : SLOW_LINK));
        emit_array(&json, "hosts");
        emit_text(&json, NULL, end_name(scan, one->end).text);
        if (one->partner >= 0)
            emit_text(&json, NULL, end_name(scan, one->partner).text);
        emit_array_end(&json);
        emit_text(&json, "metric", link_metric_name(one->metric));
        emit_real(&json, "ratio", shortfall_ratio(one));
        emit_text(&json, "verdict", verdict_name(VERDICT_SLOWER));
        emit_real(&json, "base_value", one->wanted);
        emit_real(&json, "value", one->value);
        emit_record_end(&json);
    }
}

void write_scan_comparison_csv(FILE *out, const struct scan_comparison *comparison, bool first)
{
    if (first && comparison->common)
        fputs("metric,ratio,base_value,value,host,partner,system,base\n", out);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct scan_record *scan = &comparison->scan->scan;
        const struct shortfall *one = &comparison->worse[i];
        const struct long_text host = end_name(scan, one->end);
        const struct long_text partner = end_name(scan, one->partner < 0 ? 0 : one->partner);
        const double figures[] = {shortfall_ratio(one), one->wanted, one->value};
        const char *const texts[] = {host.text, one->partner < 0 ? NULL : partner.text,
                                     comparison->other->name, comparison->base->name};
        fputs(link_metric_name(one->metric), out);
        for (size_t field = 0; field < LENGTH(figures) + LENGTH(texts); field++) {
            fputc(',', out);
            if (field < LENGTH(figures))
                write_csv_real(out, figures[field]);
            else
                write_csv_text(out, texts[field - LENGTH(figures)]);
        }
        fputc('\n', out);
    }
}
