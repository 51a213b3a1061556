#include "analyze/trace/merge.h"

#include "analyze/trace/communicators.h"
#include "analyze/trace/messages.h"
#include "analyze/trace/names.h"

#include <stdlib.h>

/* How long a receive waits for its send: with aligned clocks, and with raw ones. A delay shrinks by
 * 1 ns in every DELAY_DECAY. */
enum { MAX_WAIT_NS = 10000000, MAX_RAW_WAIT_NS = 2000000000, DELAY_DECAY = 16 };
enum { DEPTH_LIMIT = 1 << 16 };

struct delay {
    int64_t at, amount;
};

struct open_region {
    int64_t start;
    uint64_t name;
};

/* The messages that precede a call's own record. */
struct call_traffic {
    struct trace_traffic traffic;
    uint64_t serial;
};

struct lane {
    struct trace_lane place;
    struct trace_cursor cursor;
    struct trace_record record; /* the next */
    int64_t time, due;          /* its time with no delay, and when to handle it */
    size_t position;            /* in the heap */
    struct channel *awaited;
    struct delay delay, delay_before_call;
    int64_t latest;
    struct lane_names names;
    struct open_region *regions;
    size_t depth, deepest;
    struct call_traffic sent, received;
    uint64_t group; /* of the call whose record comes next */
};

struct merge {
    const struct trace_run *run;
    const struct trace_sink *sink;
    struct trace_totals *totals;
    struct error *error;
    struct lane *lanes;
    struct lane **heap;
    size_t lane_count, heap_count;
    struct messages *messages;
    struct communicators communicators;
    void *sites;
};

static int64_t delayed(struct delay delay, int64_t time)
{
    const int64_t left = delay.amount - (time > delay.at ? (time - delay.at) / DELAY_DECAY : 0);
    return left > 0 ? time + left : time;
}

static void reschedule(struct merge *merge, struct lane *lane, int64_t due)
{
    struct lane **heap = merge->heap;
    size_t at = lane->position;
    for (; at > 0 && heap[(at - 1) / 2]->due > due; at = (at - 1) / 2)
        (heap[at] = heap[(at - 1) / 2])->position = at;
    for (size_t child = 2 * at + 1; child < merge->heap_count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap_count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due >= due)
            break;
        (heap[at] = heap[child])->position = at;
    }
    lane->due = due;
    (heap[at] = lane)->position = at;
}

static void wake(struct merge *merge, const struct trace_lane *waiter)
{
    if (waiter)
        reschedule(merge, &merge->lanes[waiter->number], merge->lanes[waiter->number].time);
}

static bool invalid_record(const struct merge *merge, const struct lane *lane)
{
    return trace_log_damaged(lane->place.log, lane->cursor.offset, "a record makes no sense",
                             merge->error);
}

static int64_t start_of_call(const struct merge *merge, const struct lane *lane)
{
    const int64_t start =
        trace_time(merge->run, lane->place.log, lane->record.time - lane->record.call.duration);
    return start < lane->time ? start : lane->time;
}

/* False if the communicator is not known. */
static bool key_of(struct merge *merge, const struct lane *lane, uint64_t serial, uint64_t peer,
                   uint64_t tag, bool arrives, struct channel_key *key)
{
    const struct trace_communicator *on =
        communicators_find(&merge->communicators, &lane->place, serial);
    if (!on)
        return false;
    const bool from_second = on->facts.remote_size && on->is_second_side != arrives;
    *key = (struct channel_key){on->identity + from_second, arrives ? peer : on->facts.rank,
                                arrives ? on->facts.rank : peer, tag};
    return true;
}

struct message {
    uint64_t serial, peer, tag, bytes, age;
    bool is_bound;
};

static struct message message_of(const struct trace_record *record)
{
    if (record->type == TRACE_CALL)
        return (struct message){record->call.serial, record->call.peer - 1, record->call.tag - 1,
                                record->call.bytes, record->call.duration};
    return (struct message){record->message.serial,
                            record->message.peer,
                            record->message.tag,
                            record->message.bytes,
                            record->type == TRACE_ARRIVAL ? record->message.age : 0,
                            record->type == TRACE_ARRIVAL && record->message.is_bound};
}

static void add_traffic(struct call_traffic *all, struct message more)
{
    struct trace_traffic *traffic = &all->traffic;
    if (!traffic->has_bytes)
        *all = (struct call_traffic){{(int64_t)more.peer, (int64_t)more.tag, 0, true}, more.serial};
    all->serial = all->serial == more.serial ? all->serial : 0;
    traffic->peer = all->serial && traffic->peer == (int64_t)more.peer ? traffic->peer : -1;
    traffic->tag = traffic->tag == (int64_t)more.tag ? traffic->tag : -1;
    traffic->bytes += more.bytes;
}

/* An arrow's ends lie 1 ns inside their calls, so that no viewer takes them for a neighbour's. */
static void send(struct merge *merge, struct lane *lane, int64_t start)
{
    const struct message message = message_of(&lane->record);
    const struct message_end end = {&lane->place, delayed(lane->delay, start) + 1, message.bytes,
                                    lane->record.time - message.age};
    struct channel_key key;
    if (merge->sink->departure)
        merge->sink->departure(merge->sink->context, &lane->place, end.mark, end.time - 1);
    if (key_of(merge, lane, message.serial, message.peer, message.tag, false, &key))
        wake(merge, messages_send(merge->messages, key, end));
}

/* False if the lane has been put back, to wait for the send. */
static bool arrive(struct merge *merge, struct lane *lane)
{
    const struct message message = message_of(&lane->record);
    const bool raw = merge->sink->uses_raw_clocks;
    struct channel_key key;
    if (!lane->awaited) {
        if (!key_of(merge, lane, message.serial, message.peer, message.tag, true, &key)) {
            merge->totals->unmatched++;
            return true;
        }
        lane->awaited = messages_expect(merge->messages, key);
        if (channel_must_wait(lane->awaited, &lane->place)) {
            reschedule(merge, lane, lane->time + (raw ? MAX_RAW_WAIT_NS : MAX_WAIT_NS));
            return false;
        }
    }
    const struct message_end *sent = channel_next_send(lane->awaited);
    const int64_t needed = sent ? sent->time + 2 - lane->time : 0;
    /* On one clock, a receive that seems early has been matched with the wrong send. */
    if (!raw && merge->run->clock_count > 1 && needed <= MAX_WAIT_NS &&
        lane->time + needed > delayed(lane->delay, lane->time)) {
        lane->delay = (struct delay){lane->time, needed};
        merge->totals->delayed++;
        if (needed > merge->totals->longest_delay)
            merge->totals->longest_delay = needed;
    }
    const struct message_end end = {&lane->place, delayed(lane->delay, lane->time) - 1,
                                    message.bytes, .is_bound = message.is_bound};
    const uint64_t posted = lane->record.time - message.age;
    if (sent && merge->sink->match)
        merge->sink->match(
            merge->sink->context,
            &(struct trace_match){
                sent->lane, &lane->place, sent->mark, posted, sent->time - 1,
                delayed(lane->delay_before_call, trace_time(merge->run, lane->place.log, posted))});
    messages_arrive(merge->messages, lane->awaited, end, posted);
    lane->awaited = NULL;
    return true;
}

static void skip(struct merge *merge, const struct lane *lane)
{
    const struct trace_record *record = &lane->record;
    struct channel_key key;
    if (key_of(merge, lane, record->skipped.serial, record->skipped.peer, record->skipped.tag,
               record->skipped.is_arrival, &key))
        wake(merge, messages_skip(merge->messages, key, record->skipped.count,
                                  record->skipped.is_arrival));
}

static void cancel(struct merge *merge, const struct lane *lane)
{
    const struct trace_record *record = &lane->record;
    struct channel_key key;
    if (key_of(merge, lane, record->message.serial, record->message.peer, record->message.tag,
               false, &key))
        messages_cancel(merge->messages, key, record->time - record->message.age);
}

static void emit_state(struct merge *merge, const struct trace_state *state)
{
    merge->totals->states++;
    if (merge->sink->state)
        merge->sink->state(merge->sink->context, state);
}

static uint64_t group_of(const struct trace_communicator *on, uint64_t turn)
{
    return on ? trace_mix(on->identity, turn) | 1 : 0;
}

static void handle_polls(struct merge *merge, const struct lane *lane,
                         const struct named_kind *named)
{
    const struct trace_record *record = &lane->record;
    const int64_t start = delayed(lane->delay, start_of_call(merge, lane));
    const int64_t stop = delayed(lane->delay, lane->time);
    const double share = (double)min_u64(record->polls.busy, record->polls.duration) /
                         (double)max_u64(record->polls.duration, 1);
    emit_state(merge, &(struct trace_state){.lane = &lane->place,
                                            .start = start,
                                            .stop = stop,
                                            .kind = named->kind,
                                            .name = &named->name,
                                            .site = site_numbered(&lane->names, record->polls.site),
                                            .mark = record->time - record->polls.duration,
                                            .polls = max_u64(record->polls.count, 1),
                                            .busy = (int64_t)(share * (double)(stop - start)),
                                            .depth = lane->depth,
                                            .traffic = {-1, -1}});
}

static void handle_call(struct merge *merge, struct lane *lane, const struct named_kind *named)
{
    const struct trace_record *record = &lane->record;
    const bool is_flush = named->kind == KIND_FLUSH;
    const int64_t start = start_of_call(merge, lane);
    if (record->call.flags & TRACE_SENDS)
        send(merge, lane, start);
    if (record->call.flags & TRACE_RECEIVES)
        add_traffic(&lane->received, message_of(record));
    struct call_traffic own = {{(int64_t)(record->call.peer - 1), (int64_t)(record->call.tag - 1),
                                record->call.bytes, record->call.flags & TRACE_HAS_BYTES},
                               record->call.serial};
    struct trace_state state = {
        .lane = &lane->place,
        .start = delayed(is_flush ? lane->delay : lane->delay_before_call, start),
        .stop = delayed(lane->delay, lane->time),
        .kind = named->kind,
        .name = &named->name,
        .site = site_numbered(&lane->names, record->call.site),
        .mark = record->time - record->call.duration,
        .depth = lane->depth,
        .has_failed = record->call.flags & TRACE_FAILED,
        .peer_is_root = record->call.flags & TRACE_ROOTED};
    state.start = state.start < state.stop ? state.start : state.stop;
    if (!is_flush) {
        const bool sends = lane->sent.traffic.has_bytes;
        own = sends ? lane->sent : lane->received.traffic.has_bytes ? lane->received : own;
        state.received = sends ? lane->received.traffic : state.received;
        lane->sent.traffic.has_bytes = lane->received.traffic.has_bytes = false;
        lane->delay_before_call = lane->delay;
        state.group = lane->group;
        lane->group = 0;
    }
    state.traffic = own.traffic;
    state.busy = state.stop - state.start;
    struct trace_communicator *on =
        communicators_find(&merge->communicators, &lane->place, own.serial);
    state.communicator = on;
    if (state.peer_is_root) {
        state.group = on ? group_of(on, record->call.tag ? record->call.tag : ++on->turns) : 0;
        state.traffic.tag = -1;
    }
    emit_state(merge, &state);
}

static bool begin_region(struct lane *lane, int64_t time)
{
    if (!name_numbered(&lane->names, lane->record.name.number) || lane->depth == DEPTH_LIMIT)
        return false;
    if (lane->depth == lane->deepest)
        lane->regions = grow(lane->regions, lane->deepest++, sizeof *lane->regions);
    lane->regions[lane->depth++] = (struct open_region){time, lane->record.name.number};
    return true;
}

static void end_region(struct merge *merge, struct lane *lane, int64_t time, bool is_unfinished)
{
    const struct open_region *region = &lane->regions[--lane->depth];
    emit_state(merge, &(struct trace_state){.lane = &lane->place,
                                            .start = region->start,
                                            .stop = time > region->start ? time : region->start,
                                            .kind = KIND_REGION,
                                            .name = &lane->names.names[region->name].name,
                                            .depth = lane->depth,
                                            .is_unfinished = is_unfinished,
                                            .traffic = {-1, -1}});
}

/* False if the record is invalid. */
static bool handle_record(struct merge *merge, struct lane *lane)
{
    const int64_t time = delayed(lane->delay, lane->time);
    lane->latest = time > lane->latest ? time : lane->latest;
    switch (lane->record.type) {
    case TRACE_NAME:
    case TRACE_SITE:
        return lane_names_add(&lane->names, &merge->sites, &lane->record);
    case TRACE_CALL:
    case TRACE_POLLS: {
        const struct named_kind *named = name_numbered(&lane->names, lane->record.call.name);
        if (named && lane->record.type == TRACE_CALL)
            handle_call(merge, lane, named);
        else if (named)
            handle_polls(merge, lane, named);
        return named;
    }
    case TRACE_DONE:
        if (merge->sink->completion)
            merge->sink->completion(merge->sink->context, &lane->place,
                                    lane->record.time - lane->record.done.age, time);
        return true;
    case TRACE_MEETING:
        lane->group = group_of(
            communicators_find(&merge->communicators, &lane->place, lane->record.meeting.serial),
            lane->record.meeting.turn);
        return true;
    case TRACE_CANCEL:
        cancel(merge, lane);
        return true;
    case TRACE_SEND:
        send(merge, lane, lane->time);
        add_traffic(&lane->sent, message_of(&lane->record));
        return true;
    case TRACE_ARRIVAL:
        add_traffic(&lane->received, message_of(&lane->record));
        return true;
    case TRACE_SKIPPED:
        skip(merge, lane);
        return true;
    case TRACE_REGION_BEGIN:
        return begin_region(lane, time);
    case TRACE_REGION_END:
        if (lane->depth == 0)
            return false;
        end_region(merge, lane, time, false);
        return true;
    default:
        communicators_apply(&merge->communicators, &lane->place, &lane->record, time);
        return true;
    }
}

static bool call_has(const struct trace_record *record, enum trace_call_flag flag)
{
    return record->type == TRACE_CALL && record->call.flags & flag;
}

static bool advance(struct merge *merge, struct lane *lane)
{
    const enum cursor_step step = trace_cursor_next(&lane->cursor, &lane->record, merge->error);
    if (step == CURSOR_RECORD) {
        lane->time = trace_time(merge->run, lane->place.log, lane->record.time);
        reschedule(merge, lane,
                   call_has(&lane->record, TRACE_SENDS) ? start_of_call(merge, lane) : lane->time);
        return true;
    }
    while (lane->depth > 0)
        end_region(merge, lane, lane->latest, true);
    struct lane *last = merge->heap[--merge->heap_count];
    last->position = lane->position;
    if (last != lane)
        reschedule(merge, last, last->due);
    return step == CURSOR_END;
}

static bool open_lanes(struct merge *merge)
{
    for (size_t i = 0; i < merge->run->log_count; i++)
        for (uint32_t thread = 0; thread < merge->run->logs[i]->threads; thread++) {
            const size_t number = merge->lane_count++;
            struct lane *lane = &merge->lanes[number];
            lane->place = (struct trace_lane){merge->run->logs[i], number, i, thread};
            lane->cursor.log = lane->place.log;
            lane->cursor.thread = thread;
            lane->position = merge->heap_count++;
            merge->heap[lane->position] = lane;
            if (!advance(merge, lane))
                return false;
        }
    return true;
}

static bool merge_lanes(struct merge *merge)
{
    const bool *has_failed = merge->sink->has_failed;
    while (merge->heap_count > 0 && !(has_failed && *has_failed)) {
        struct lane *lane = merge->heap[0];
        if ((lane->record.type == TRACE_ARRIVAL || call_has(&lane->record, TRACE_RECEIVES)) &&
            !arrive(merge, lane))
            continue;
        if (!handle_record(merge, lane))
            return invalid_record(merge, lane);
        if (!advance(merge, lane))
            return false;
    }
    return true;
}

bool trace_merge(const struct trace_run *run, const struct trace_sink *sink,
                 struct trace_totals *totals, struct error *error)
{
    struct arena arena = {0};
    const size_t lanes = trace_lane_count(run);
    *totals = (struct trace_totals){0};
    struct merge merge = {run,
                          sink,
                          totals,
                          error,
                          arena_array(&arena, lanes, sizeof(struct lane)),
                          arena_array(&arena, lanes, sizeof(struct lane *)),
                          .messages = messages_open(lanes, sink, totals),
                          .communicators = {sink},
                          .sites = site_names_open(run)};
    const bool fine = open_lanes(&merge) && merge_lanes(&merge);
    messages_close(merge.messages);
    communicators_close(&merge.communicators);
    site_names_close(merge.sites);
    for (struct lane *lane = merge.lanes; lane < merge.lanes + merge.lane_count; lane++) {
        lane_names_free(&lane->names);
        free(lane->regions);
    }
    arena_free(&arena);
    return fine;
}
