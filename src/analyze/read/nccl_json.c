/* The file that nccl-tests writes under -J. */
#include "analyze/read/fields.h"
#include "analyze/read/nccl.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct nccl_side read_side(json_t *json)
{
    return (struct nccl_side){
        any_real(field(json, "time")) / 1e6, any_real(field(json, "alg_bw")) * 1e9,
        any_real(field(json, "bus_bw")) * 1e9, any_real(field(json, "nwrong")), NAN};
}

static void take_rows(struct reader *reader, struct nccl_table *table, json_t *rows)
{
    struct fields fields = {.arena = &reader->results->arena};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *json = json_array_get(rows, i);
        const char *op = field_text(&fields, json, "redop"),
                   *root = field_text(&fields, json, "root");
        const char *type = field_text(&fields, json, "type");
        const struct nccl_row row = {
            any_real(field(json, "size")),
            any_real(field(json, "count")),
            type ? type : "float",
            op && *op && strcmp(op, "none") != 0 ? op : NULL,
            root ? *root && !strchr(root, '-') : any_real(field(json, "root")) >= 0,
            {read_side(field(json, "out_of_place")), read_side(field(json, "in_place"))}};
        if (is_size(row.size) &&
            (row.sides[OUT_OF_PLACE].rate >= 0 || row.sides[IN_PLACE].rate >= 0))
            APPEND(table->rows, table->row_count, row);
        else
            table_lose(reader, reader->table.title_line,
                       "result %zu has no size and rate, and is left out", i + 1);
    }
    reader->table.rows = table->row_count;
}

void read_nccl_json(struct reader *reader, const char *text)
{
    struct fields fields = {.arena = &reader->results->arena};
    json_error_t problem;
    json_t *json = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem);
    if (!json) {
        table_lose(reader, reader->table.title_line, "the JSON of nccl-tests is damaged: %s",
                   problem.text);
        return;
    }
    json_t *config = field(json, "config"), *devices = field(config, "devices"),
           *errors = field(json, "errors");
    const char *program = json_string_value(json_array_get(field(json, "args"), 0));
    struct nccl_table table = {program ? nccl_kernel_in(program, "_perf") : NULL,
                               field(json, "rccl_version") || (program && strstr(program, "rccl")),
                               .has_op_column = true,
                               .has_failed =
                                   any_real(field(field(json, "out_of_bounds"), "count")) > 0,
                               .iterations = field_count(&fields, config, "iterations"),
                               .graphs = field_count(&fields, config, "graph"),
                               .aggregated = field_count(&fields, config, "aggregated_iterations")};
    const uint64_t version = field_count(&fields, json, "nccl_version");
    if (version >= 20900)
        reader->table.setup.mpi_library =
            arena_format(fields.arena, "NCCL %" PRIu64 ".%" PRIu64 ".%" PRIu64, version / 10000,
                         version / 100 % 100, version % 100);
    for (size_t i = 0; i < json_array_size(field(json, "env")); i++)
        if (json_is_string(json_array_get(field(json, "env"), i)))
            nccl_note_variable(reader, json_string_value(json_array_get(field(json, "env"), i)));
    for (size_t i = 0; i < json_array_size(devices); i++) {
        json_t *device = json_array_get(devices, i);
        nccl_add_device(reader, &table, min_u64(field_count(&fields, device, "rank"), INT32_MAX),
                        field_count(&fields, device, "group"),
                        field_name(&fields, device, "hostname"),
                        field_name(&fields, device, "device_info"));
    }
    take_rows(reader, &table, field(json, "results"));
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const char *error = json_string_value(json_array_get(errors, i));
        if (error && *error)
            table_lose(reader, reader->table.title_line, "nccl-tests failed: %.200s", error);
    }
    nccl_finish(reader, &table);
    json_decref(json);
}
