#include "records/congestion/record.h"

#include "base/csv.h"
#include "base/emit.h"
#include "base/units.h"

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
    if (record->failed)
        emit_bool(&json, "failed", true);
    emit_record_end(&json);
}

static void write_csv(FILE *out, unsigned lines, const struct congestion_record *record)
{
    const struct congestion_times *quiet = &record->quiet, *loaded = &record->loaded;
    const struct csv_field fields[] = {{"metric", NAN, record->metric},
                                       {"load", NAN, record->load},
                                       {"bytes", (double)record->bytes},
                                       {"quiet_median", quiet->median},
                                       {"loaded_median", loaded->median},
                                       {"slowdown_median", loaded->median / quiet->median},
                                       {"quiet_p99", quiet->p99},
                                       {"loaded_p99", loaded->p99},
                                       {"slowdown_p99", loaded->p99 / quiet->p99},
                                       {"load_rate", record->load_rate}};
    csv_write(out, lines, fields, LENGTH(fields));
}

uint64_t congestion_moved_bytes(const struct congestion_record *record)
{
    return strcmp(record->metric, "bandwidth") != 0 ? 0 : record->bytes;
}

static void add_change(struct table *table, double moved, double quiet, double loaded)
{
    table_cell(table, "%s", (moved > 0 ? format_rate(moved / quiet) : format_time(quiet)).text);
    table_cell(table, "%s", (moved > 0 ? format_rate(moved / loaded) : format_time(loaded)).text);
    table_cell(table, "%s", isfinite(loaded / quiet) ? text_of("%.2fx", loaded / quiet).text : "-");
}

/* The table of the first record's load. Returns how many records that takes. */
static size_t write_load(FILE *out, enum markup markup, const struct congestion_record *records,
                         size_t count)
{
    write_line(out, markup, LINE_TITLE,
               "%" PRIu64 " hosts measure while %" PRIu64 " send %s traffic, %s in all",
               records->measuring_hosts, records->loading_hosts, records->load,
               format_rate(records->load_rate).text);
    struct table table = {.alignment = "lrrrrrr"};
    TABLE_ROW(&table, "", "quiet", "loaded", "slowdown", "quiet p99", "loaded p99", "slowdown");
    const struct congestion_record *record = records;
    for (; record < records + count && !strcmp(record->load, records->load); record++) {
        const double moved = (double)congestion_moved_bytes(record);
        table_cell(&table, "%s at %s", record->metric, format_size(record->bytes).text);
        if (record->reason) {
            TABLE_ROW(&table, record->reason);
            continue;
        }
        add_change(&table, moved, record->quiet.median, record->loaded.median);
        add_change(&table, moved, record->quiet.p99, record->loaded.p99);
    }
    table_write(out, markup, &table);
    return (size_t)(record - records);
}

void write_congestion(FILE *out, struct output_style style, const struct congestion_record *records,
                      size_t count, bool first)
{
    for (size_t i = 0; i < count && style.format == FORMAT_TABLE;)
        i += write_load(out, style.markup, records + i, count - i);
    for (size_t i = 0; i < count; i++)
        if (style.format == FORMAT_JSONL)
            write_jsonl(out, &records[i]);
        else if (style.format == FORMAT_CSV)
            write_csv(out, first && i == 0 ? CSV_HEADER | CSV_ROW : CSV_ROW, &records[i]);
}
