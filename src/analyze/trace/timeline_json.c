/* Chrome trace-event JSON. Events are put together by hand: there may be a hundred million. */
#include "analyze/trace/timeline.h"

#include "base/emit.h"

#include <string.h>

enum { BATCH = 1 << 16, EVENT_BYTES = 3 * (6 * TRACE_TEXT_LIMIT + 2) + 1024 };

struct writer {
    FILE *out;
    const struct trace_run *run;
    const struct timeline_view *view;
    bool *shown; /* for each log */
    uint64_t arrows;
    bool has_failed;
    char *end;
    char bytes[BATCH + EVENT_BYTES];
};

/* The nearest to the picture's colours among the names that chrome://tracing knows. */
static const char *const colours[KIND_COUNT] = {"rail_animation",
                                                "thread_state_uninterruptible",
                                                "thread_state_running",
                                                "thread_state_unknown",
                                                "olive",
                                                "thread_state_iowait",
                                                "rail_response",
                                                "terrible",
                                                "yellow",
                                                "grey",
                                                "rail_idle",
                                                "thread_state_runnable",
                                                "rail_load",
                                                "generic_work",
                                                "black"};

static inline void put(struct writer *writer, const char *text)
{
    writer->end = mempcpy(writer->end, text, strlen(text));
}

static inline void put_number(struct writer *writer, const char *before, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    put(writer, before);
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    writer->end = mempcpy(writer->end, first, (size_t)(digits + sizeof digits - first));
}

static inline void put_microseconds(struct writer *writer, const char *before, int64_t nanoseconds)
{
    put_number(writer, before, (uint64_t)nanoseconds / 1000);
    char *point = writer->end;
    put_number(writer, "", 1000 + (uint64_t)nanoseconds % 1000);
    *point = '.';
}

static void flush_buffer(struct writer *writer)
{
    const size_t length = (size_t)(writer->end - writer->bytes);
    writer->has_failed =
        writer->has_failed || fwrite(writer->bytes, 1, length, writer->out) < length;
    writer->end = writer->bytes;
}

/* Viewers want thread numbers that no other process has, and treat 0 as special. */
static uint64_t thread_id(const struct trace_run *run, size_t log_number, uint32_t thread)
{
    return thread * run->log_count + log_number + 1;
}

static void begin_event(struct writer *writer, const char *opening, const struct trace_lane *lane,
                        int64_t time)
{
    if (writer->end - writer->bytes >= BATCH)
        flush_buffer(writer);
    put(writer, opening);
    put_number(writer, ",\"pid\":", lane->log_number + 1);
    put_number(writer, ",\"tid\":", thread_id(writer->run, lane->log_number, lane->thread));
    put_microseconds(writer, ",\"ts\":", time);
}

/* Members of `args` each end with a comma, and the last one's is taken back. */
static void put_member(struct writer *writer, const char *key, int64_t value)
{
    if (value < 0)
        return;
    put_number(writer, key, (uint64_t)value);
    put(writer, ",");
}

static void put_communicator(struct writer *writer, const struct trace_communicator *communicator)
{
    put(writer, "\"communicator\":\"");
    for (int shift = 60; shift >= 16; shift -= 4)
        *writer->end++ = "0123456789abcdef"[communicator->identity >> shift & 15];
    put(writer, "\",");
    if (!communicator->name.quoted)
        return;
    put(writer, "\"communicator_name\":");
    put(writer, communicator->name.quoted);
    put(writer, ",");
}

static void end_arguments(struct writer *writer)
{
    writer->end -= writer->end[-1] == ',';
    put(writer, "}}");
}

static bool shows(const struct writer *writer, const struct trace_lane *lane, int64_t start,
                  int64_t stop)
{
    return writer->shown[lane->log_number] && stop >= writer->view->from &&
           start <= writer->view->to;
}

static void write_state(void *context, const struct trace_state *state)
{
    struct writer *writer = context;
    if (!shows(writer, state->lane, state->start, state->stop))
        return;
    begin_event(writer, ",\n{\"ph\":\"X\"", state->lane, state->start);
    put_microseconds(writer, ",\"dur\":", state->stop - state->start);
    put(writer, ",\"name\":");
    put(writer, state->name->quoted);
    put(writer, ",\"cat\":\"");
    put(writer, trace_kind_name(state->kind));
    put(writer, "\",\"cname\":\"");
    put(writer, colours[state->kind]);
    put(writer, "\",\"args\":{");
    put_member(writer, state->peer_is_root ? "\"root\":" : "\"peer\":", state->traffic.peer);
    put_member(writer, "\"tag\":", state->traffic.tag);
    if (state->traffic.has_bytes)
        put_member(writer, "\"bytes\":", (int64_t)state->traffic.bytes);
    if (state->received.has_bytes) {
        put_member(writer, "\"source\":", state->received.peer);
        put_member(writer, "\"source_tag\":", state->received.tag);
        put_member(writer, "\"received\":", (int64_t)state->received.bytes);
    }
    if (state->communicator)
        put_communicator(writer, state->communicator);
    if (state->site) {
        put(writer, "\"site\":");
        put(writer, state->site->quoted);
        put(writer, ",");
    }
    if (state->polls) {
        put_member(writer, "\"polls\":", (int64_t)min_u64(state->polls, INT64_MAX));
        put_microseconds(writer, "\"in_calls\":", state->busy);
        put(writer, ",");
    }
    if (state->has_failed)
        put(writer, "\"failed\":true,");
    if (state->is_unfinished)
        put(writer, "\"unfinished\":true,");
    end_arguments(writer);
}

static void write_arrow(void *context, const struct trace_arrow *arrow)
{
    struct writer *writer = context;
    if (!shows(writer, arrow->from, arrow->sent, arrow->sent) ||
        !shows(writer, arrow->to, arrow->arrived, arrow->arrived))
        return;
    writer->arrows++;
    begin_event(writer, ",\n{\"ph\":\"s\"", arrow->from, arrow->sent);
    put_number(writer, ",\"name\":\"message\",\"cat\":\"message\",\"id\":", writer->arrows);
    begin_event(writer, "},\n{\"ph\":\"f\",\"bp\":\"e\"", arrow->to, arrow->arrived);
    put_number(writer, ",\"name\":\"message\",\"cat\":\"message\",\"id\":", writer->arrows);
    put(writer, "}");
}

static void write_communicator(void *context, const struct trace_communicator *communicator,
                               const struct trace_lane *lane, int64_t time, bool is_creation)
{
    struct writer *writer = context;
    if (!shows(writer, lane, time, time))
        return;
    /* It is logged as its call ends, and is shown just inside. */
    begin_event(writer, ",\n{\"ph\":\"i\",\"s\":\"t\"", lane, time > 0 ? time - 1 : 0);
    put(writer, is_creation ? ",\"name\":\"create " : ",\"name\":\"free ");
    put(writer, communicator->facts.remote_size ? "intercommunicator" : "communicator");
    put(writer, "\",\"cat\":\"communicator\",\"args\":{");
    put_communicator(writer, communicator);
    put_member(writer, "\"rank\":", (int64_t)communicator->facts.rank);
    put_member(writer, "\"size\":", (int64_t)communicator->facts.size);
    if (communicator->facts.remote_size)
        put_member(writer, "\"remote_size\":", (int64_t)communicator->facts.remote_size);
    end_arguments(writer);
}

static void begin_metadata(struct emitter *json, const char *name, size_t log_number, uint64_t tid)
{
    fputs(json->follows_value ? ",\n" : "\n", json->out);
    json->follows_value = false;
    emit_object(json, NULL);
    emit_text(json, "ph", "M");
    emit_count(json, "pid", log_number + 1);
    emit_count(json, "tid", tid);
    emit_text(json, "name", name);
    emit_object(json, "args");
}

static void end_metadata(struct emitter *json)
{
    emit_object_end(json);
    emit_object_end(json);
}

static void write_process(struct emitter *json, const struct trace_run *run, size_t number)
{
    struct arena *arena = &run->results->arena;
    const struct trace_log *log = run->logs[number];
    begin_metadata(json, "process_name", number, number + 1);
    emit_text(json, "name",
              arena_format(arena, "%s on %s", timeline_title_of(run, log), log->host));
    emit_count(json, "job", log->job + 1);
    emit_count(json, "rank", log->process.rank);
    emit_text(json, "host", log->host);
    emit_text(json, "program", log->program);
    emit_bool(json, "spawned", log->process.is_spawned);
    end_metadata(json);
    begin_metadata(json, "process_sort_index", number, number + 1);
    emit_count(json, "sort_index", number);
    end_metadata(json);
    for (uint32_t thread = 0; thread < log->threads; thread++) {
        begin_metadata(json, "thread_name", number, thread_id(run, number, thread));
        emit_text(json, "name", arena_format(arena, "thread %u", thread));
        end_metadata(json);
    }
}

static void write_summary(FILE *out, const struct trace_run *run, const struct trace_totals *totals)
{
    uint64_t dropped = 0;
    for (size_t i = 0; i < run->log_count; i++)
        dropped += run->logs[i]->dropped;
    fputs("\n]", out);
    struct emitter json = {out, true};
    emit_text(&json, "displayTimeUnit", "ns");
    emit_object(&json, "otherData");
    emit_text(&json, "version", "netbench " NETBENCH_VERSION);
    emit_count(&json, "states", totals->states);
    emit_count(&json, "messages", totals->arrows);
    emit_count(&json, "unmatched_receives", totals->unmatched);
    emit_count(&json, "dropped_events", dropped);
    emit_count(&json, "clocks", run->clock_count);
    emit_count(&json, "delayed_receives", totals->delayed);
    emit_real(&json, "longest_delay", 1e-9 * (double)totals->longest_delay);
    emit_object_end(&json);
    emit_record_end(&json);
}

bool timeline_write_json(FILE *out, const struct trace_run *run, const struct timeline_view *view,
                         struct trace_totals *totals, struct error *error)
{
    struct arena *arena = &run->results->arena;
    struct writer *writer = arena_array(arena, 1, sizeof *writer);
    *writer = (struct writer){out, run, view, arena_array(arena, run->log_count, sizeof(bool)),
                              .end = writer->bytes};
    fputs("{\"traceEvents\":[", out);
    struct emitter json = {out};
    for (size_t i = 0; i < run->log_count; i++) {
        writer->shown[i] = view_shows(view, run->logs[i]);
        if (writer->shown[i])
            write_process(&json, run, i);
    }
    const struct trace_sink sink = {writer, write_state, write_arrow, write_communicator,
                                    .has_failed = &writer->has_failed};
    if (!trace_merge(run, &sink, totals, error))
        return false;
    flush_buffer(writer);
    write_summary(out, run, totals);
    return true;
}
