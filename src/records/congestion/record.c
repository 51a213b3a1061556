#include "records/congestion/record.h"

#include "base/emit.h"
#include "base/units.h"
#include "records/write_csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void emit_times(struct emitter *json, const char *key, const struct congestion_times *times)
{
    emit_object(json, key);
    emit_real(json, "median", times->median);
    emit_real(json, "p99", times->p99);
    emit_count(json, "samples", times->samples);
    emit_object_end(json);
}

static void write_jsonl(FILE *out, const struct congestion_record *record)
{
    struct emitter json = emit_record(out, "congestion");
    emit_text(&json, "metric", record->metric);
    emit_text(&json, "load", record->load);
    emit_count(&json, "bytes", record->bytes);
    emit_count(&json, "measuring_hosts", record->measuring_hosts);
    emit_count(&json, "loading_hosts", record->loading_hosts);
    emit_real(&json, "load_rate", record->load_rate);
    emit_times(&json, "quiet", &record->quiet);
    emit_times(&json, "loaded", &record->loaded);
    emit_object(&json, "slowdown");
    emit_real(&json, "median", record->loaded.median / record->quiet.median);
    emit_real(&json, "p99", record->loaded.p99 / record->quiet.p99);
    emit_object_end(&json);
    if (record->reason)
        emit_text(&json, "reason", record->reason);
    emit_record_end(&json);
}

static void write_csv(FILE *out, const struct congestion_record *record)
{
    const struct congestion_times *quiet = &record->quiet, *loaded = &record->loaded;
    const double figures[] = {quiet->median,    loaded->median, loaded->median / quiet->median,
                              quiet->p99,       loaded->p99,    loaded->p99 / quiet->p99,
                              record->load_rate};
    write_csv_text(out, record->metric);
    fputc(',', out);
    write_csv_text(out, record->load);
    fprintf(out, ",%" PRIu64, record->bytes);
    for (size_t i = 0; i < LENGTH(figures); i++) {
        fputc(',', out);
        write_csv_real(out, figures[i]);
    }
    fputc('\n', out);
}

static void write_heading(FILE *out, const struct congestion_record *record)
{
    fprintf(out, "\n%" PRIu64 " hosts measure while %" PRIu64 " send ", record->measuring_hosts,
            record->loading_hosts);
    write_printable(out, record->load);
    fprintf(out, " traffic, %s in all\n", format_rate(record->load_rate).text);
    fprintf(out, "  %-22s%11s%11s%10s%12s%12s%10s\n", "", "quiet", "loaded", "slowdown",
            "quiet p99", "loaded p99", "slowdown");
}

static void write_change(FILE *out, const struct congestion_record *record, double quiet,
                         double loaded, int width)
{
    const bool rate = !strcmp(record->metric, "bandwidth");
    const double times[] = {quiet, loaded};
    for (size_t i = 0; i < LENGTH(times); i++)
        fprintf(
            out, "%*s", width,
            (rate ? format_rate((double)record->bytes / times[i]) : format_time(times[i])).text);
    if (isfinite(loaded / quiet))
        fprintf(out, "%9.2fx", loaded / quiet);
    else
        fprintf(out, "%10s", "-");
}

static void write_row(FILE *out, const struct congestion_record *record)
{
    struct long_text name = {""};
    long_text_add(&name, "", "%s at %s", record->metric, format_size(record->bytes).text);
    fputs("  ", out);
    write_printable(out, name.text);
    fprintf(out, "%*s", (int)(22 - min_u64(strlen(name.text), 21)), "");
    if (record->reason) {
        write_printable(out, record->reason);
    } else {
        write_change(out, record, record->quiet.median, record->loaded.median, 11);
        write_change(out, record, record->quiet.p99, record->loaded.p99, 12);
    }
    fputc('\n', out);
}

void write_congestion(FILE *out, enum format format, const struct congestion_record *records,
                      size_t count, bool first)
{
    if (format == FORMAT_CSV && first)
        fputs("metric,load,bytes,quiet_median,loaded_median,slowdown_median,quiet_p99,loaded_p99,"
              "slowdown_p99,load_rate\n",
              out);
    for (size_t i = 0; i < count; i++) {
        if (format == FORMAT_TABLE && (i == 0 || strcmp(records[i].load, records[i - 1].load) != 0))
            write_heading(out, &records[i]);
        if (format == FORMAT_TABLE)
            write_row(out, &records[i]);
        else if (format == FORMAT_JSONL)
            write_jsonl(out, &records[i]);
        else if (format == FORMAT_CSV)
            write_csv(out, &records[i]);
    }
}
