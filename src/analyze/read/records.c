#include "analyze/read/records.h"

#include "core/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct fields {
    struct arena *arena;
    const char *bad, *wanted; /* a field with the wrong kind of value */
};

static json_t *field(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static void refuse(struct fields *fields, const char *key, const char *wanted)
{
    fields->bad = key;
    fields->wanted = wanted;
}

static double any_real(json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static double real(struct fields *fields, json_t *object, const char *key)
{
    json_t *value = field(object, key);
    const double number = any_real(value);
    if (value && !(number >= 0 && number < 1e30))
        refuse(fields, key, "a number from 0 to 1e30");
    return number;
}

static uint64_t count(struct fields *fields, json_t *object, const char *key)
{
    json_t *value = field(object, key);
    const double number = any_real(value);
    const bool whole = number >= 0 && number < 0x1p64 && number <= floor(number);
    if (value && !whole)
        refuse(fields, key, "a whole number");
    return whole ? (uint64_t)number : 0;
}

static int64_t rank(json_t *object, const char *key)
{
    const double number = any_real(field(object, key));
    return is_size(number) ? (int64_t)number : -1;
}

/* Descriptions do not enter any figure, so one in a form that is not known is just ignored. */
static const char *text(struct fields *fields, json_t *object, const char *key)
{
    return arena_text(fields->arena, json_string_value(field(object, key)));
}

static const char *const *texts(struct fields *fields, json_t *array, size_t *length)
{
    const char **list = arena_array(fields->arena, json_array_size(array), sizeof *list);
    *length = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            list[(*length)++] =
                arena_text(fields->arena, json_string_value(json_array_get(array, i)));
    return list;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct named_text *)a)->name, ((const struct named_text *)b)->name);
}

static const struct named_text *named_texts(struct fields *fields, json_t *object, size_t *length)
{
    struct named_text *list = arena_array(fields->arena, json_object_size(object), sizeof *list);
    *length = 0;
    for (void *member = json_object_iter(object); member;
         member = json_object_iter_next(object, member)) {
        json_t *value = json_object_iter_value(member);
        char *dumped = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
        const char *words = dumped ? dumped : json_string_value(value);
        if (words && !json_is_null(value))
            list[(*length)++] =
                (struct named_text){arena_text(fields->arena, json_object_iter_key(member)),
                                    arena_text(fields->arena, words)};
        free(dumped);
    }
    qsort(list, *length, sizeof *list, by_name);
    return list;
}

static bool verdict(const struct fields *fields, struct error *error)
{
    return !fields->bad || FAIL(error, "\"%s\" must be %s", fields->bad, fields->wanted);
}

static void read_ports(struct fields *fields, json_t *array, struct run_record *run)
{
    run->port_count = json_array_size(array);
    struct port_record *ports = arena_array(fields->arena, run->port_count, sizeof *ports);
    for (size_t i = 0; i < run->port_count; i++) {
        json_t *port = json_array_get(array, i);
        ports[i] = (struct port_record){text(fields, port, "name"), text(fields, port, "kind"),
                                        text(fields, port, "state"), any_real(field(port, "rate"))};
    }
    run->ports = ports;
}

bool run_from_json(struct reader *reader, json_t *json, struct run_record *run, struct error *error)
{
    struct fields fields = {.arena = &reader->results->arena};
    const uint64_t format = count(&fields, json, "format");
    if (format > RECORD_FORMAT)
        return FAIL(error,
                    "the file has format %.0f and this netbench reads format %d: use a "
                    "newer netbench",
                    (double)format, RECORD_FORMAT);
    run->label = text(&fields, json, "label");
    run->label = run->label && *run->label ? run->label : NULL;
    run->tool = text(&fields, json, "tool");
    run->version = text(&fields, json, "version");
    run->command = text(&fields, json, "command");
    run->date = text(&fields, json, "date");
    run->ranks = count(&fields, json, "ranks");
    run->hosts = texts(&fields, field(json, "hosts"), &run->host_count);
    run->mpi_library = text(&fields, json, "mpi_library");
    run->mpi_standard = text(&fields, json, "mpi_standard");
    run->thread_level = text(&fields, json, "thread_level");
    run->compiler = text(&fields, json, "compiler");
    run->system = text(&fields, json, "system");
    run->cpu = text(&fields, json, "cpu");
    run->binding = text(&fields, json, "binding");
    run->simulated = json_is_true(field(json, "simulated"));
    run->clock_resolution = any_real(field(field(json, "clock"), "resolution"));
    run->clock_cost = any_real(field(field(json, "clock"), "cost"));
    read_ports(&fields, field(json, "ports"), run);
    run->environment = named_texts(&fields, field(json, "environment"), &run->environment_count);
    run->controls = named_texts(&fields, field(json, "controls"), &run->control_count);
    run->warnings = texts(&fields, field(json, "warnings"), &run->warning_count);
    return verdict(&fields, error);
}

static struct figures read_figures(struct fields *fields, json_t *json, const char *key)
{
    json_t *object = field(json, key);
    if (object && !json_is_object(object))
        refuse(fields, key, "an object");
    return (struct figures){real(fields, object, "median"),
                            real(fields, object, "low"),
                            real(fields, object, "high"),
                            {real(fields, object, "min"), real(fields, object, "avg"),
                             real(fields, object, "max"), real(fields, object, "stddev"),
                             rank(object, "min_rank"), rank(object, "max_rank")}};
}

static const struct tail_record *read_tail(struct fields *fields, json_t *object)
{
    json_t *array = field(object, "curve");
    struct tail_point *curve = arena_array(fields->arena, json_array_size(array), sizeof *curve);
    for (size_t i = 0; i < json_array_size(array); i++)
        curve[i] = (struct tail_point){any_real(json_array_get(json_array_get(array, i), 0)),
                                       any_real(json_array_get(json_array_get(array, i), 1))};
    const struct tail_record tail = {real(fields, object, "p50"),
                                     real(fields, object, "p90"),
                                     real(fields, object, "p99"),
                                     real(fields, object, "p999"),
                                     curve,
                                     json_array_size(array)};
    return arena_copy(fields->arena, &tail, sizeof tail);
}

static void read_counters(struct fields *fields, json_t *array, struct case_record *record)
{
    record->counter_count = json_array_size(array);
    struct counter_record *list = arena_array(fields->arena, record->counter_count, sizeof *list);
    for (size_t i = 0; i < record->counter_count; i++) {
        json_t *item = json_array_get(array, i);
        const char *reading = json_string_value(field(item, "reading"));
        list[i] =
            (struct counter_record){text(fields, item, "name"),
                                    text(fields, item, "class"),
                                    reading && !strcmp(reading, "change"),
                                    {any_real(field(item, "min")), any_real(field(item, "avg")),
                                     any_real(field(item, "max")), any_real(field(item, "stddev")),
                                     rank(item, "min_rank"), rank(item, "max_rank")},
                                    any_real(field(item, "sum")),
                                    any_real(field(item, "change"))};
    }
    record->counters = list;
}

static void read_method(struct fields *fields, json_t *json, struct case_record *record)
{
    record->moved_bytes =
        field(json, "moved_bytes") ? count(fields, json, "moved_bytes") : record->bytes;
    record->samples = count(fields, json, "samples");
    record->iterations = count(fields, json, "iterations");
    record->rounds = count(fields, json, "rounds");
    record->window = count(fields, json, "window");
    record->buffers = text(fields, json, "buffers");
    record->datatype = text(fields, json, "datatype");
    record->op = text(fields, json, "op");
    record->sync = text(fields, json, "sync");
    record->stopped = text(fields, json, "stopped");
    record->grid = text(fields, json, "grid");
    for (size_t i = 0; i < LENGTH(record->pair); i++)
        record->pair[i] =
            arena_text(fields->arena, json_string_value(json_array_get(field(json, "pair"), i)));
    record->validated = json_is_true(field(json, "validated"));
    record->late_samples = real(fields, json, "late_samples");
    record->clock_share = real(fields, json, "clock_share");
}

static void read_extras(struct fields *fields, json_t *json, struct case_record *record)
{
    json_t *overlap = field(json, "overlap");
    record->bus_rate = real(fields, json, "bus_rate");
    record->message_rate = real(fields, json, "message_rate");
    if (field(json, "tail"))
        record->tail = read_tail(fields, field(json, "tail"));
    if (overlap) {
        const struct overlap_record read = {any_real(field(overlap, "fraction")),
                                            real(fields, overlap, "compute"),
                                            real(fields, overlap, "overall")};
        record->overlap = arena_copy(fields->arena, &read, sizeof read);
    }
    read_counters(fields, field(json, "counters"), record);
}

static void read_identity(struct fields *fields, json_t *json, struct case_record *record)
{
    const char *status = json_string_value(field(json, "status"));
    const char *placement = json_string_value(field(json, "placement"));
    record->kernel = text(fields, json, "kernel");
    if (!record->kernel || !*record->kernel)
        refuse(fields, "kernel", "a name");
    if (!field(json, "bytes"))
        refuse(fields, "bytes", "given");
    record->bytes = count(fields, json, "bytes");
    record->ranks = count(fields, json, "ranks");
    for (enum placement i = PLACEMENT_INTRA_NODE; placement && i <= PLACEMENT_INTER_NODE; i++)
        if (!strcmp(placement, placement_name(i)))
            record->placement = i;
    record->parameters = named_texts(fields, field(json, "parameters"), &record->parameter_count);
    for (enum case_status i = CASE_OK; status && i <= CASE_FAILED; i++)
        if (!strcmp(status, case_status_name(i)))
            record->status = i;
    if (field(json, "status") && (!status || strcmp(status, case_status_name(record->status)) != 0))
        refuse(fields, "status", "ok, skipped or failed");
    record->reason = text(fields, json, "reason");
}

bool case_from_json(struct reader *reader, json_t *json, struct case_record *record,
                    struct error *error)
{
    struct fields fields = {.arena = &reader->results->arena};
    *record = case_record_blank();
    read_identity(&fields, json, record);
    read_method(&fields, json, record);
    record->time = read_figures(&fields, json, "time");
    record->rate = read_figures(&fields, json, "rate");
    read_extras(&fields, json, record);
    if (!isfinite(record->rate.median) && record->time.median > 0)
        record->rate.median = (double)record->moved_bytes / record->time.median;
    return verdict(&fields, error);
}
