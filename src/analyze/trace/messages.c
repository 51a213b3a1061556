#include "analyze/trace/messages.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { PAIRS_HELD = 1 << 15, MIN_SENDS_HELD = 1 << 17, SENDS_PER_LANE = 512, REORDER_LIMIT = 4096 };

struct send {
    struct channel *channel; /* NULL once it is matched */
    struct send *next;
    uint64_t number;
    struct message_end end;
};

/* Held back, since a receive that was posted earlier may complete later. */
struct pair {
    struct channel *channel;
    struct pair *earlier, *later;
    struct message_end send, arrival;
    uint64_t posted;
};

struct channel {
    struct channel_key key;
    uint64_t sent, received;
    struct send *first, *last;
    struct pair *newest;
    const struct trace_lane *waiter;
    size_t references;
};

struct messages {
    const struct trace_sink *sink;
    struct trace_totals *totals;
    void *channels;
    size_t channel_count;
    /* Two rings, in which the newest takes the place of the oldest. */
    struct send *sends;
    size_t send_limit;
    uint64_t send_count, pair_count;
    struct pair pairs[PAIRS_HELD];
    struct arena arena;
};

struct messages *messages_open(size_t lanes, const struct trace_sink *sink,
                               struct trace_totals *totals)
{
    struct arena arena = {0};
    struct messages *messages = arena_array(&arena, 1, sizeof *messages);
    messages->sink = sink;
    messages->totals = totals;
    messages->send_limit = max_u64(MIN_SENDS_HELD, lanes * SENDS_PER_LANE);
    messages->sends = arena_array(&arena, messages->send_limit, sizeof *messages->sends);
    messages->arena = arena;
    return messages;
}

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct channel_key));
}

struct channel *messages_expect(struct messages *messages, struct channel_key key)
{
    struct channel *const *found = tfind(&key, &messages->channels, by_key);
    struct channel *channel = found ? *found : grow(NULL, 0, sizeof *channel);
    if (!found) {
        *channel = (struct channel){key};
        tsearch(channel, &messages->channels, by_key);
        messages->channel_count++;
    }
    channel->references++;
    return channel;
}

/* Keeps an unused channel whose counts differ, unless a peer with no log leaves too many. */
static void release(struct messages *messages, struct channel *channel)
{
    if (--channel->references > 0 ||
        (channel->sent != channel->received && messages->channel_count < 2 * messages->send_limit))
        return;
    tdelete(channel, &messages->channels, by_key);
    messages->channel_count--;
    free(channel);
}

/* The send's reference to the channel passes to the caller. */
static void pop_send(struct channel *channel)
{
    channel->first->channel = NULL;
    channel->first = channel->first->next;
}

static const struct trace_lane *take_waiter(struct channel *channel)
{
    const struct trace_lane *waiter = channel->waiter;
    channel->waiter = NULL;
    return waiter;
}

const struct trace_lane *messages_send(struct messages *messages, struct channel_key key,
                                       struct message_end end)
{
    struct send *send = &messages->sends[messages->send_count++ % messages->send_limit];
    struct channel *old = send->channel;
    if (old) {
        pop_send(old);
        release(messages, old);
    }
    struct channel *channel = messages_expect(messages, key);
    *send = (struct send){channel, NULL, channel->sent++, end};
    *(channel->first ? &channel->last->next : &channel->first) = send;
    channel->last = send;
    return take_waiter(channel);
}

const struct trace_lane *messages_skip(struct messages *messages, struct channel_key key,
                                       uint64_t count, bool arrivals)
{
    struct channel *channel = messages_expect(messages, key);
    *(arrivals ? &channel->received : &channel->sent) += count;
    const struct trace_lane *waiter = take_waiter(channel);
    release(messages, channel);
    return waiter;
}

/* If it was taken for some receive's, the oldest that is left is in truth that receive's. */
void messages_cancel(struct messages *messages, struct channel_key key, uint64_t mark)
{
    struct channel *channel = messages_expect(messages, key);
    struct send *cancelled = channel->first;
    for (size_t step = 0; cancelled && cancelled->end.mark != mark && step < REORDER_LIMIT; step++)
        cancelled = cancelled->next;
    /* The sends before it move up, so that the first is the one to go, as the ring has it. */
    struct message_end end = channel->first ? channel->first->end : (struct message_end){0};
    size_t step = 0;
    for (struct send *send = channel->first; send && step++ < REORDER_LIMIT; send = send->next) {
        const struct message_end own = send->end;
        if (cancelled)
            send->end = end;
        end = own;
        cancelled = send == cancelled ? NULL : cancelled;
        send->number--;
    }
    if (channel->first) {
        pop_send(channel);
        channel->references--;
    }
    channel->sent -= channel->sent > 0;
    release(messages, channel);
}

bool channel_must_wait(struct channel *channel, const struct trace_lane *lane)
{
    if (channel->sent == channel->received)
        channel->waiter = lane;
    return channel->sent == channel->received;
}

const struct message_end *channel_next_send(struct channel *channel)
{
    for (; channel->first && channel->first->number < channel->received; channel->references--)
        pop_send(channel);
    return channel->first && channel->first->number == channel->received ? &channel->first->end
                                                                         : NULL;
}

static void emit_arrow(struct messages *messages, struct pair *pair)
{
    const struct trace_sink *sink = messages->sink;
    const struct trace_arrow arrow = {pair->send.lane, pair->arrival.lane, pair->send.time,
                                      pair->arrival.time, pair->send.bytes};
    /* If not, some message was not logged, and sends and receives are out of step. */
    const bool is_match = (pair->send.bytes == pair->arrival.bytes ||
                           (pair->arrival.is_bound && pair->send.bytes < pair->arrival.bytes)) &&
                          (arrow.arrived >= arrow.sent || sink->uses_raw_clocks);
    ++*(is_match ? &messages->totals->arrows : &messages->totals->unmatched);
    if (is_match && sink->arrow)
        sink->arrow(sink->context, &arrow);
    *(pair->later ? &pair->later->earlier : &pair->channel->newest) = NULL;
    release(messages, pair->channel);
    pair->channel = NULL;
}

static void queue_pair(struct messages *messages, struct channel *channel,
                       struct message_end arrival, uint64_t posted)
{
    struct pair *pair = &messages->pairs[messages->pair_count++ % PAIRS_HELD];
    if (pair->channel)
        emit_arrow(messages, pair);
    *pair = (struct pair){channel, channel->newest, NULL, channel->first->end};
    pop_send(channel);
    if (channel->newest)
        channel->newest->later = pair;
    channel->newest = pair;
    for (int step = 0; step < REORDER_LIMIT && pair->earlier && pair->earlier->posted > posted;
         step++, pair = pair->earlier) {
        pair->arrival = pair->earlier->arrival;
        pair->posted = pair->earlier->posted;
    }
    pair->arrival = arrival;
    pair->posted = posted;
}

void messages_arrive(struct messages *messages, struct channel *channel, struct message_end end,
                     uint64_t posted)
{
    if (channel_next_send(channel))
        queue_pair(messages, channel, end, posted);
    else
        messages->totals->unmatched++;
    channel->received++;
    if (channel->waiter == end.lane)
        channel->waiter = NULL;
    release(messages, channel);
}

void messages_close(struct messages *messages)
{
    for (uint64_t i = messages->pair_count - min_u64(messages->pair_count, PAIRS_HELD);
         i < messages->pair_count; i++)
        emit_arrow(messages, &messages->pairs[i % PAIRS_HELD]);
    tdestroy(messages->channels, free);
    struct arena arena = messages->arena;
    arena_free(&arena);
}
