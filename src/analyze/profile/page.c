#include "analyze/profile/page.h"

#include "analyze/predict/write.h"
#include "analyze/profile/charts.h"
#include "analyze/profile/compare.h"
#include "records/profile/write.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void write_profile_cards(FILE *out, struct programs programs)
{
    for (size_t i = 0; i < programs.count; i++) {
        const struct run *run = programs.list[i].run;
        const struct profile_summary *summary = &run->profile->summary;
        const double share = summary->mpi.avg / summary->profiled.avg;
        fputs("<div class=\"card\"><h3>", out);
        write_markup(out, programs.list[i].name);
        fputs("</h3>", out);
        if (isfinite(summary->seconds))
            fprintf(out, "<p><b>%s</b> %s", format_time(summary->seconds).text,
                    summary->complete ? "for the whole run" : "so far");
        if (isfinite(share))
            fprintf(out, "<p><b>%.1f%%</b> of the profiled time in MPI", 100 * share);
        fprintf(out, "<p class=\"note\">A profile of %" PRIu64 " rank%s", run->record.ranks,
                plural(run->record.ranks));
        if (programs.list[i].count > 1)
            fprintf(out, ": the middle one of %zu runs", programs.list[i].count);
        fputs("</div>\n", out);
    }
}

static bool write_charts(FILE *out, struct results *results, struct programs programs,
                         struct error *error)
{
    const struct chart *charts = NULL;
    const size_t count = profile_charts(results, programs, NULL, &charts);
    char *pictures = NULL;
    size_t length = 0;
    if (count && !draw_charts(charts, count, DEVICE_PAGE, &pictures, &length, error))
        return false;
    if (count)
        fprintf(out, "<div class=\"charts\">\n%s</div>\n", pictures);
    free(pictures);
    return true;
}

static void write_tables(FILE *out, const struct program *program, bool open)
{
    char *text = NULL;
    size_t length = 0;
    FILE *report = open_text(&text, &length);
    write_profile_report(report, (struct profile_style){25, 0.001}, &program->run->record,
                         program->run->profile);
    fclose(report);
    fprintf(out, "<details%s><summary>Calls, sites, ranks and regions of ", open ? " open" : "");
    write_markup(out, program->name);
    fputs("</summary>", out);
    write_preformatted(out, text);
    fputs("</details>\n", out);
    free(text);
}

bool write_profile_sections(FILE *out, struct results *results, struct programs programs,
                            struct error *error)
{
    if (!programs.count)
        return true;
    fputs(programs.count > 1 ? "<h2>Profiles</h2>\n" : "<h2>Profile</h2>\n", out);
    if (!write_charts(out, results, programs, error))
        return false;
    for (size_t i = 0; i < programs.count; i++)
        write_tables(out, &programs.list[i], programs.count == 1);
    fputs(programs.count > 1 ? "<h2>Comparison of the profiles</h2>\n" : "", out);
    for (size_t i = 1; i < programs.count; i++) {
        const struct profile_comparison comparison =
            compare_profiles(results, programs.list, &programs.list[i], DEFAULT_THRESHOLD);
        write_changes(out, MARKUP_HTML, &comparison);
    }
    struct error ignored;
    for (size_t i = 0, shown = 0; i < programs.count && results->case_count; i++) {
        struct forecast forecast;
        if (!predict(results, &programs.list[i], NULL, &forecast, &ignored))
            continue;
        fputs(shown++ ? "" : "<h2>Prediction</h2>\n", out);
        write_forecast(out, MARKUP_HTML, &forecast, false);
    }
    return true;
}
