/* What a scan says of its ports and GPUs. */
#include "base/fold.h"
#include "records/ports_text.h"
#include "records/scan/write.h"

#include <math.h>
#include <string.h>

void write_scan_transport(FILE *out, enum markup markup, const struct scan_results *results)
{
    const struct scan_record *scan = &results->scan;
    double peak = NAN;
    for (size_t i = 0; scan->survey.transport && i < results->links.count; i++) {
        const struct link *link = &results->links.links[i];
        if (strcmp(scan->hosts[link->a], scan->hosts[link->b]) != 0)
            peak = fmax(peak, fmax(link->rate_ab, link->rate_ba));
    }
    const struct long_text text = describe_transport(&scan->survey, peak);
    if (*text.text)
        write_line(out, markup, LINE_TEXT, "Transport: %s", text.text);
}

/* "" for a further rank of the host before it. */
static struct long_text evidence_of(const struct scan_record *scan, const int *ends, size_t count,
                                    size_t i)
{
    const char *host = scan->hosts[ends[i]];
    struct long_text text = {""};
    if (i && !strcmp(host, scan->hosts[ends[i - 1]]))
        return text;
    for (; scan->ranks && i < count && !strcmp(host, scan->hosts[ends[i]]); i++)
        for (size_t g = 0; g < scan->gpu_count; g++) {
            const struct gpu_record *gpu = &scan->gpus[g];
            if (gpu->ranks && gpu->pci && folded_has(gpu->ranks, scan->ranks[ends[i]]))
                long_text_add(&text, "; ", "rank %d has GPU %s", scan->ranks[ends[i]], gpu->pci);
        }
    const struct long_text ports = host_evidence(&scan->survey, host);
    if (*ports.text)
        long_text_add(&text, "; ", "%s", ports.text);
    return text;
}

void write_evidence(FILE *out, enum markup markup, const struct scan_record *scan, const int *ends,
                    size_t count)
{
    enum { MAX_LINES = 4 };
    size_t lines = 0;
    for (size_t i = 0; i < count; i++) {
        const struct long_text text = evidence_of(scan, ends, count, i);
        if (*text.text && lines++ < MAX_LINES)
            write_line(out, markup, LINE_ITEM, "  On %s, %s", scan->hosts[ends[i]], text.text);
    }
    if (lines > MAX_LINES)
        write_line(out, markup, LINE_ITEM, "  ... and on %zu more", lines - MAX_LINES);
}

void emit_evidence(struct emitter *json, const struct scan_record *scan, const int *ends,
                   size_t count)
{
    size_t members = 0;
    for (size_t i = 0; i < count; i++) {
        const struct long_text text = evidence_of(scan, ends, count, i);
        if (!*text.text)
            continue;
        if (!members++)
            emit_object(json, "evidence");
        emit_text(json, scan->hosts[ends[i]], text.text);
    }
    if (members)
        emit_object_end(json);
}
