/* Matches sends with receives as MPI does: on one communicator, between two ranks and with one tag,
 * the nth message sent goes to the nth receive posted. Only recent ones are remembered. */
#ifndef NETBENCH_ANALYZE_TRACE_MESSAGES_H
#define NETBENCH_ANALYZE_TRACE_MESSAGES_H

#include "analyze/trace/merge.h"

struct channel_key {
    uint64_t communicator; /* with the sender's side, for an intercommunicator */
    uint64_t from, to, tag;
};

struct message_end {
    const struct trace_lane *lane;
    int64_t time;
    uint64_t bytes;
    uint64_t mark; /* of a send's call */
    bool is_bound; /* an arrival may have had fewer bytes */
};

struct messages;

struct messages *messages_open(size_t lanes, const struct trace_sink *sink,
                               struct trace_totals *totals);

/* Gives the sink the arrows that were held back. */
void messages_close(struct messages *messages);

/* Both return the lane that waited for a send on that channel, or NULL. */
const struct trace_lane *messages_send(struct messages *messages, struct channel_key key,
                                       struct message_end end);
const struct trace_lane *messages_skip(struct messages *messages, struct channel_key key,
                                       uint64_t count, bool arrivals);

/* Takes back the send of that mark. */
void messages_cancel(struct messages *messages, struct channel_key key, uint64_t mark);

/* The channel of a receive that has completed, to be given to the functions below. */
struct channel *messages_expect(struct messages *messages, struct channel_key key);

/* True if its send is the next that the channel is due to see. The lane then waits for it. */
bool channel_must_wait(struct channel *channel, const struct trace_lane *lane);

/* NULL if its send is not known. */
const struct message_end *channel_next_send(struct channel *channel);

/* Releases the reference to the channel that messages_expect took. */
void messages_arrive(struct messages *messages, struct channel *channel, struct message_end end,
                     uint64_t posted);

#endif
