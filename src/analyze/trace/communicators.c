#include "analyze/trace/communicators.h"

#include "base/emit.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct held {
    struct trace_communicator communicator;
    const struct trace_sink *sink;
};

void trace_name_free(struct trace_name *name)
{
    free(name->text);
    free(name->quoted);
    *name = (struct trace_name){0};
}

void trace_name_set(struct trace_name *name, const struct trace_record *record)
{
    trace_name_free(name);
    name->text = grow(NULL, 0, record->text_length + 1);
    *(char *)mempcpy(name->text, record->text, record->text_length) = 0;
    size_t length = 0;
    struct emitter json = {open_text(&name->quoted, &length)};
    emit_text(&json, NULL, name->text);
    fclose(json.out);
}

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

static void announce(const struct held *held, const struct trace_lane *lane, int64_t time,
                     bool is_creation)
{
    if (held->sink->communicator && !held->communicator.facts.is_predefined)
        held->sink->communicator(held->sink->context, &held->communicator, lane, time, is_creation);
}

static void discard(void *node)
{
    struct held *held = node;
    if (!held->communicator.is_freed)
        announce(held, held->communicator.creator, held->communicator.created, true);
    trace_name_free(&held->communicator.name);
    free(held);
}

static void create(struct communicators *all, const struct trace_lane *lane,
                   const struct trace_create *facts, int64_t time)
{
    const struct known_link *link = trace_link_of(lane->log, facts->family);
    const uint64_t unshared = trace_mix(lane->log_number, facts->family);
    const uint64_t family = link ? link->identity : facts->family ? unshared : 0;
    struct held *held = grow(NULL, 0, sizeof *held);
    *held = (struct held){{.identity = trace_mix(family, facts->path),
                           .facts = *facts,
                           .creator = lane,
                           .created = time,
                           .is_second_side = link ? link->is_second_side : facts->side != 0},
                          all->sink};
    tsearch(held, &all->tree, by_serial);
}

static void retire(struct communicators *all, struct trace_communicator *communicator,
                   const struct trace_lane *lane, int64_t time)
{
    announce((struct held *)communicator, communicator->creator, communicator->created, true);
    announce((struct held *)communicator, lane, time, false);
    communicator->is_freed = true;
    struct trace_communicator **slot = &all->freed[all->freed_count++ % LENGTH(all->freed)];
    if (*slot) {
        tdelete(*slot, &all->tree, by_serial);
        discard(*slot);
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
        trace_name_set(&known->name, record);
    if (record->type == TRACE_FREE && known && !known->is_freed)
        retire(all, known, lane, time);
}

void communicators_close(struct communicators *all)
{
    tdestroy(all->tree, discard);
    all->tree = NULL;
}
