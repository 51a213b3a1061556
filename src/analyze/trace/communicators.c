#include "analyze/trace/communicators.h"

#include "analyze/trace/names.h"

#include <search.h>
#include <stdlib.h>

struct comm_node {
    struct trace_communicator communicator;
    const struct trace_sink *sink;
};

static int by_serial(const void *left, const void *right)
{
    const struct trace_communicator *a = left, *b = right;
    return a->creator->log_number != b->creator->log_number
               ? ORDER_OF(a->creator->log_number, b->creator->log_number)
               : ORDER_OF(a->facts.serial, b->facts.serial);
}

struct trace_communicator *communicators_find(struct communicators *all,
                                              const struct trace_lane *lane, uint64_t serial)
{
    struct trace_communicator key;
    key.creator = lane;
    key.facts.serial = serial;
    struct trace_communicator *const *found = serial ? tfind(&key, &all->tree, by_serial) : NULL;
    return found ? *found : NULL;
}

static void emit_event(const struct comm_node *node, const struct trace_lane *lane, int64_t time,
                       bool is_creation)
{
    if (node->sink->communicator && !node->communicator.facts.is_predefined)
        node->sink->communicator(node->sink->context, &node->communicator, lane, time, is_creation);
}

static void free_node(void *item)
{
    struct comm_node *node = item;
    if (!node->communicator.is_freed)
        emit_event(node, node->communicator.creator, node->communicator.created, true);
    trace_name_free(&node->communicator.name);
    free(node);
}

static void create(struct communicators *all, const struct trace_lane *lane,
                   const struct trace_create *facts, int64_t time)
{
    const struct known_link *link = trace_link_of(lane->log, facts->family);
    const uint64_t unshared = trace_mix(lane->log_number, facts->family);
    const uint64_t family = link ? link->identity : facts->family ? unshared : 0;
    struct comm_node *node = grow(NULL, 0, sizeof *node);
    *node = (struct comm_node){{.identity = trace_mix(family, facts->path),
                                .facts = *facts,
                                .creator = lane,
                                .created = time,
                                .is_second_side = link ? link->is_second_side : facts->side != 0},
                               all->sink};
    tsearch(node, &all->tree, by_serial);
}

static void mark_freed(struct communicators *all, struct trace_communicator *communicator,
                       const struct trace_lane *lane, int64_t time)
{
    emit_event((struct comm_node *)communicator, communicator->creator, communicator->created,
               true);
    emit_event((struct comm_node *)communicator, lane, time, false);
    communicator->is_freed = true;
    struct trace_communicator **slot = &all->freed[all->freed_count++ % LENGTH(all->freed)];
    if (*slot) {
        tdelete(*slot, &all->tree, by_serial);
        free_node(*slot);
    }
    *slot = communicator;
}

void communicators_apply(struct communicators *all, const struct trace_lane *lane,
                         const struct trace_record *record, int64_t time)
{
    struct trace_communicator *known = communicators_find(all, lane, record->communicator.serial);
    if (record->type == TRACE_CREATE && !known && record->create.serial)
        create(all, lane, &record->create, time);
    if (record->type == TRACE_RENAME && known)
        trace_name_set(&known->name, record->text, record->text_length);
    if (record->type == TRACE_FREE && known && !known->is_freed)
        mark_freed(all, known, lane, time);
}

void communicators_close(struct communicators *all)
{
    tdestroy(all->tree, free_node);
    all->tree = NULL;
}
