/* An uplink that has lost part of its capacity still carries one pair at full speed. So a group is
 * judged by what all its hosts can send out, or take in, at once, against groups like it. */
#include "diagnosis/parts.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Routes can put several flows on one cable by chance, so a load is drawn afresh many times. */
enum { MIN_DRAWS = 3, DRAWS = 9, MAX_PEERS = 3 };

struct group_state {
    size_t usable; /* hosts that are not blamed */
    int parent;
    size_t flows;
    double rate; /* of that many flows, in the direction at hand */
    bool suspect;
    struct evidence evidence[LINK_METRICS];
};

struct hearing {
    struct inquiry *inquiry;
    const int *group_of, *parent_of; /* by host; the second is NULL at the top */
    int groups;
    /* The groups may be the work of contention, so only one that is slow alone counts. */
    bool tentative;
    struct group_state *states;
    struct flow *flows;
    double *scratch;
};

static bool is_partner(const struct hearing *hearing, int host, int group, bool sibling)
{
    const int own = hearing->group_of[host];
    return own != group && !hearing->inquiry->states[host].blamed &&
           !hearing->states[own].suspect &&
           (!sibling || hearing->states[own].parent == hearing->states[group].parent);
}

static size_t count_partners(const struct hearing *hearing, int group, bool sibling)
{
    size_t count = 0;
    for (int host = 0; host < hearing->inquiry->hosts; host++)
        count += is_partner(hearing, host, group, sibling);
    return count;
}

static size_t most_flows(const struct hearing *hearing, int group)
{
    return min_u64(hearing->states[group].usable, count_partners(hearing, group, false));
}

/* Partners come from under the same parent if they can, so that only the group's own uplink is
 * tested. NAN when time has run out. */
static double load_group(struct hearing *hearing, int group, enum link_metric metric, size_t count,
                         uint64_t draw)
{
    struct inquiry *inquiry = hearing->inquiry;
    const uint64_t hosts = (uint64_t)inquiry->hosts;
    const bool sibling = count_partners(hearing, group, true) >= count;
    size_t members = 0, partners = 0, flows = 0;
    for (uint64_t i = 0; i < hosts; i++) {
        const int host = (int)shuffled(i, hosts, draw);
        if (members < count && hearing->group_of[host] == group && !inquiry->states[host].blamed)
            hearing->flows[members++].from = host;
        else if (partners < count && is_partner(hearing, host, group, sibling))
            hearing->flows[partners++].to = host;
    }
    for (; flows < members && flows < partners; flows++)
        hearing->flows[flows] =
            flow_of(hearing->flows[flows].from, hearing->flows[flows].to, metric);
    double rate = NAN;
    inquiry->out_of_time =
        inquiry->out_of_time ||
        !inquiry->prober->load(inquiry->prober->context, hearing->flows, flows, &rate);
    return inquiry->out_of_time ? (double)NAN : rate;
}

/* Among few groups, a slow one drags down those that send to it. Two must be left as peers. */
static void spare_peers(struct hearing *hearing)
{
    struct witnesses best = {0};
    size_t peers = 0;
    for (int group = 0; group < hearing->groups; group++) {
        const struct group_state *state = &hearing->states[group];
        peers += !state->suspect && !isnan(state->rate);
        if (state->suspect)
            witnesses_offer(&best, METRIC_SEND, (struct flow){group, group},
                            state->rate / (double)state->flows);
    }
    for (size_t i = 0; peers + i < 2 && i < best.count; i++)
        hearing->states[best.flows[i].from].suspect = false;
}

static void find_suspects(struct hearing *hearing, enum link_metric metric)
{
    struct group_state *states = hearing->states;
    for (int group = 0; group < hearing->groups; group++)
        states[group].suspect = false;
    for (int group = 0; group < hearing->groups; group++) {
        states[group].flows = most_flows(hearing, group);
        states[group].rate = states[group].flows > 1
                                 ? load_group(hearing, group, metric, states[group].flows, 0)
                                 : (double)NAN;
    }
    for (int group = 0; group < hearing->groups; group++) {
        size_t others = 0;
        for (int other = 0; other < hearing->groups; other++)
            if (other != group && !isnan(states[other].rate))
                hearing->scratch[others++] = -states[other].rate;
        const double usual = -quantile(hearing->scratch, others, 0.5);
        const double expected =
            fmin(usual, (double)states[group].flows * hearing->inquiry->best_rate);
        states[group].suspect = others >= 2 && is_slow(metric, states[group].rate, expected,
                                                       hearing->inquiry->threshold);
    }
    spare_peers(hearing);
}

/* The groups that are not suspects and can bear the most flows. Lowers `*flows` to what all can. */
static size_t choose_peers(const struct hearing *hearing, int peers[MAX_PEERS], size_t *flows)
{
    struct witnesses largest = {0};
    for (int group = 0; group < hearing->groups; group++)
        if (!hearing->states[group].suspect && hearing->states[group].usable > 1)
            witnesses_offer(&largest, METRIC_SEND, (struct flow){group, group},
                            (double)min_u64(most_flows(hearing, group), *flows));
    size_t count = 0;
    for (; count < largest.count && largest.figures[count] == largest.figures[0]; count++)
        peers[count] = largest.flows[count].from;
    *flows = count ? (size_t)largest.figures[0] : 0;
    return count;
}

/* The suspect's best draw must lose to the median one of each peer. */
static struct evidence weigh(struct hearing *hearing, int group, enum link_metric metric,
                             size_t flows)
{
    struct inquiry *inquiry = hearing->inquiry;
    int peers[MAX_PEERS];
    double rates[MAX_PEERS][DRAWS], medians[MAX_PEERS], best = 0;
    const size_t peer_count = choose_peers(hearing, peers, &flows);
    struct evidence evidence = {false, NAN, NAN, flows};
    if (flows == 0)
        return evidence;
    for (size_t draw = 0; draw < DRAWS; draw++) {
        evidence.value = fmax(evidence.value, load_group(hearing, group, metric, flows, draw + 1));
        for (size_t i = 0; i < peer_count; i++) {
            rates[i][draw] = fmax(load_group(hearing, peers[i], metric, flows, draw + 1), 0);
            best = fmax(best, rates[i][draw]);
        }
        inquiry->results->coverage.unsettled += inquiry->out_of_time;
        if (inquiry->out_of_time ||
            (draw + 1 >= MIN_DRAWS && !is_slow(metric, evidence.value, best, inquiry->threshold)))
            return evidence;
    }
    for (size_t i = 0; i < peer_count; i++)
        medians[i] = quantile(rates[i], DRAWS, 0.5);
    evidence.normal = quantile(medians, peer_count, 0.5);
    evidence.slow = is_slow(metric, evidence.value, medians[0], inquiry->threshold);
    return evidence;
}

static void blame_group(struct inquiry *inquiry, const int *group_of, int group,
                        const struct evidence evidence[LINK_METRICS])
{
    int *members = inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof *members);
    size_t count = 0;
    for (int host = 0; members && host < inquiry->hosts; host++)
        if (group_of[host] == group) {
            members[count++] = host;
            inquiry->states[host].blamed = true;
        }
    if (members)
        blame(inquiry, SLOW_GROUP, members, count, evidence);
    free(members);
}

static void hear(struct hearing *hearing)
{
    struct inquiry *inquiry = hearing->inquiry;
    struct group_state *states = hearing->states;
    for (int host = 0; host < inquiry->hosts; host++) {
        states[hearing->group_of[host]].usable += !inquiry->states[host].blamed;
        states[hearing->group_of[host]].parent = hearing->parent_of ? hearing->parent_of[host] : 0;
    }
    for (enum link_metric metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++) {
        find_suspects(hearing, metric);
        for (int group = 0; group < hearing->groups; group++)
            if (states[group].suspect &&
                (!hearing->tentative || weigh(hearing, group, metric, 1).slow))
                states[group].evidence[metric] =
                    weigh(hearing, group, metric, most_flows(hearing, group));
    }
    for (int group = 0; group < hearing->groups; group++)
        if (states[group].evidence[METRIC_SEND].slow || states[group].evidence[METRIC_RECEIVE].slow)
            blame_group(inquiry, hearing->group_of, group, states[group].evidence);
}

static void hold_hearing(struct hearing hearing)
{
    struct inquiry *inquiry = hearing.inquiry;
    hearing.states = inquiry_allocate(inquiry, (size_t)hearing.groups, sizeof *hearing.states);
    hearing.flows = inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof *hearing.flows);
    hearing.scratch = inquiry_allocate(inquiry, (size_t)hearing.groups, sizeof *hearing.scratch);
    if (hearing.states && hearing.flows && hearing.scratch)
        hear(&hearing);
    free(hearing.states);
    free(hearing.flows);
    free(hearing.scratch);
}

/* Where most hosts make one group, the others have no peers. Parts of that one stand in. */
static void hear_against_the_rest(struct inquiry *inquiry, const struct level *level,
                                  bool tentative)
{
    int largest = 0, second = 1;
    for (int group = 0; group < level->groups; group++)
        largest = level->sizes[group] > level->sizes[largest] ? group : largest;
    for (int group = 0; group < level->groups; group++)
        second = group != largest && level->sizes[group] > second ? level->sizes[group] : second;
    const int fitting = level->sizes[largest] / second, parts = fitting < 4 ? fitting : 4;
    int *group_of = inquiry_allocate(inquiry, (size_t)inquiry->hosts, sizeof *group_of);
    if (!group_of)
        return;
    for (int host = 0, seen = 0; host < inquiry->hosts; host++) {
        const int part = level->group_of[host] == largest ? seen++ % parts : 0;
        group_of[host] = part ? level->groups + part - 1 : level->group_of[host];
    }
    hold_hearing((struct hearing){inquiry, group_of, NULL, level->groups + parts - 1, tentative});
    free(group_of);
}

/* When every host under a switch is slow, the switch is the likelier fault. */
static void unite_slow_hosts(struct inquiry *inquiry, const struct level *level, int group)
{
    struct evidence best[LINK_METRICS] = {{0}, {true, NAN}, {true, NAN}};
    for (int host = 0; host < inquiry->hosts; host++)
        for (int metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++) {
            const struct evidence *own = &inquiry->states[host].evidence[metric];
            if (level->group_of[host] == group && best[metric].slow &&
                (!own->slow || is_better(METRIC_SEND, own->value, best[metric].value)))
                best[metric] = *own;
        }
    if (!best[METRIC_SEND].slow && !best[METRIC_RECEIVE].slow)
        return;
    for (int host = 0; host < inquiry->hosts; host++)
        for (int metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++)
            if (level->group_of[host] == group && best[metric].slow)
                inquiry->states[host].evidence[metric].slow = false;
    blame_group(inquiry, level->group_of, group, best);
}

void examine_groups_by_rate(struct inquiry *inquiry)
{
    if (inquiry->level_count < MAX_LEVELS && find_level_by_rate(inquiry))
        hear_against_the_rest(inquiry, &inquiry->levels[inquiry->level_count - 1], true);
}

void examine_groups(struct inquiry *inquiry)
{
    find_levels_by_latency(inquiry);
    const struct level *levels = inquiry->levels;
    int comparable = 0;
    for (int group = 0; inquiry->level_count && group < levels[0].groups; group++) {
        comparable += levels[0].sizes[group] > 1;
        if (levels[0].sizes[group] > 2)
            unite_slow_hosts(inquiry, &levels[0], group);
    }
    for (int i = 0; i < inquiry->level_count && levels[i].groups > 2; i++) {
        const int *parent_of = i + 1 < inquiry->level_count ? levels[i + 1].group_of : NULL;
        hold_hearing((struct hearing){inquiry, levels[i].group_of, parent_of, levels[i].groups});
    }
    /* With two switches in sight, the smaller may well be tapered by design. */
    const bool flat = inquiry->level_count == 0;
    if (flat && find_level_by_crowding(inquiry))
        hear_against_the_rest(inquiry, &levels[0], false);
    if (comparable <= 2)
        examine_groups_by_rate(inquiry);
}
