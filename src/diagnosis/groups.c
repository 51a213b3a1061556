/* An uplink that has lost part of its capacity still carries one pair at full speed. So a group is
 * judged by what all its hosts can send out, or take in, at once, against groups like it. */
#include "diagnosis/parts.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* Routes can put several flows on one cable by chance, so a load is repeated with new pairs. */
enum { MIN_DRAWS = 3, DRAWS = 9, MAX_PEERS = 3 };

struct group_state {
    size_t usable; /* hosts that are not blamed */
    int parent;
    size_t flows;
    double rate; /* of that many flows, in the direction at hand */
    bool suspect;
    struct retest retests[LINK_METRICS];
};

struct group_test {
    struct diagnosis *diagnosis;
    const int *group_of, *parent_of; /* by host; the second is NULL at the top */
    int groups;
    /* The groups may be an artefact of contention, so one must also be slow with a single flow. */
    bool tentative;
    struct group_state *states;
    struct flow *flows;
    double *scratch;
};

static bool is_partner(const struct group_test *test, int host, int group, bool sibling)
{
    const int own = test->group_of[host];
    return own != group && !test->diagnosis->states[host].blamed && !test->states[own].suspect &&
           (!sibling || test->states[own].parent == test->states[group].parent);
}

static size_t count_partners(const struct group_test *test, int group, bool sibling)
{
    size_t count = 0;
    for (int host = 0; host < test->diagnosis->hosts; host++)
        count += is_partner(test, host, group, sibling);
    return count;
}

static size_t max_flows(const struct group_test *test, int group)
{
    return min_u64(test->states[group].usable, count_partners(test, group, false));
}

/* Partners come from under the same parent if they can, so that only the group's own uplink is
 * tested. NAN when time has run out. */
static double load_group(struct group_test *test, int group, enum link_metric metric, size_t count,
                         uint64_t draw)
{
    struct diagnosis *diagnosis = test->diagnosis;
    const uint64_t hosts = (uint64_t)diagnosis->hosts;
    const bool sibling = count_partners(test, group, true) >= count;
    size_t members = 0, partners = 0, flows = 0;
    for (uint64_t i = 0; i < hosts; i++) {
        const int host = (int)shuffled(i, hosts, draw);
        if (members < count && test->group_of[host] == group && !diagnosis->states[host].blamed)
            test->flows[members++].from = host;
        else if (partners < count && is_partner(test, host, group, sibling))
            test->flows[partners++].to = host;
    }
    for (; flows < members && flows < partners; flows++)
        test->flows[flows] = flow_of(test->flows[flows].from, test->flows[flows].to, metric);
    double rate = NAN;
    diagnosis->out_of_time =
        diagnosis->out_of_time ||
        !diagnosis->prober->load(diagnosis->prober->context, test->flows, flows, &rate);
    return diagnosis->out_of_time ? (double)NAN : rate;
}

/* Among few groups, a slow one drags down those that send to it. Two must be left as peers. */
static void keep_two_peers(struct group_test *test)
{
    struct best_flows best = {0};
    size_t peers = 0;
    for (int group = 0; group < test->groups; group++) {
        const struct group_state *state = &test->states[group];
        peers += !state->suspect && !isnan(state->rate);
        if (state->suspect)
            best_flows_add(&best, METRIC_SEND, (struct flow){group, group},
                           state->rate / (double)state->flows);
    }
    for (size_t i = 0; peers + i < 2 && i < best.count; i++)
        test->states[best.flows[i].from].suspect = false;
}

static void find_suspects(struct group_test *test, enum link_metric metric)
{
    struct group_state *states = test->states;
    for (int group = 0; group < test->groups; group++)
        states[group].suspect = false;
    for (int group = 0; group < test->groups; group++) {
        states[group].flows = max_flows(test, group);
        states[group].rate = states[group].flows > 1
                                 ? load_group(test, group, metric, states[group].flows, 0)
                                 : (double)NAN;
    }
    for (int group = 0; group < test->groups; group++) {
        size_t others = 0;
        for (int other = 0; other < test->groups; other++)
            if (other != group && !isnan(states[other].rate))
                test->scratch[others++] = -states[other].rate;
        const double median = -quantile(test->scratch, others, 0.5);
        const double expected =
            fmin(median, (double)states[group].flows * test->diagnosis->best_rate);
        states[group].suspect = others >= 2 && is_slow(metric, states[group].rate, expected,
                                                       test->diagnosis->threshold);
    }
    keep_two_peers(test);
}

/* Chooses the healthy groups that can run the most flows, and lowers `*flows` to that many. */
static size_t choose_peers(const struct group_test *test, int peers[MAX_PEERS], size_t *flows)
{
    struct best_flows largest = {0};
    for (int group = 0; group < test->groups; group++)
        if (!test->states[group].suspect && test->states[group].usable > 1)
            best_flows_add(&largest, METRIC_SEND, (struct flow){group, group},
                           (double)min_u64(max_flows(test, group), *flows));
    size_t count = 0;
    for (; count < largest.count && largest.figures[count] == largest.figures[0]; count++)
        peers[count] = largest.flows[count].from;
    *flows = count ? (size_t)largest.figures[0] : 0;
    return count;
}

/* The suspect is slow if its best draw is slower than the median draw of every peer. */
static struct retest retest_group(struct group_test *test, int group, enum link_metric metric,
                                  size_t flows)
{
    struct diagnosis *diagnosis = test->diagnosis;
    int peers[MAX_PEERS];
    double rates[MAX_PEERS][DRAWS], medians[MAX_PEERS], best = 0;
    const size_t peer_count = choose_peers(test, peers, &flows);
    struct retest retest = {false, NAN, NAN, flows};
    if (flows == 0)
        return retest;
    for (size_t draw = 0; draw < DRAWS; draw++) {
        retest.value = fmax(retest.value, load_group(test, group, metric, flows, draw + 1));
        for (size_t i = 0; i < peer_count; i++) {
            rates[i][draw] = fmax(load_group(test, peers[i], metric, flows, draw + 1), 0);
            best = fmax(best, rates[i][draw]);
        }
        diagnosis->results->coverage.unsettled += diagnosis->out_of_time;
        if (diagnosis->out_of_time ||
            (draw + 1 >= MIN_DRAWS && !is_slow(metric, retest.value, best, diagnosis->threshold)))
            return retest;
    }
    for (size_t i = 0; i < peer_count; i++)
        medians[i] = quantile(rates[i], DRAWS, 0.5);
    retest.normal = quantile(medians, peer_count, 0.5);
    retest.slow = is_slow(metric, retest.value, medians[0], diagnosis->threshold);
    return retest;
}

static void blame_group(struct diagnosis *diagnosis, const int *group_of, int group,
                        const struct retest retests[LINK_METRICS])
{
    int *members = try_allocate(diagnosis, (size_t)diagnosis->hosts, sizeof *members);
    size_t count = 0;
    for (int host = 0; members && host < diagnosis->hosts; host++)
        if (group_of[host] == group) {
            members[count++] = host;
            diagnosis->states[host].blamed = true;
        }
    if (members)
        blame(diagnosis, SLOW_GROUP, members, count, retests);
    free(members);
}

static void test_groups(struct group_test *test)
{
    struct diagnosis *diagnosis = test->diagnosis;
    struct group_state *states = test->states;
    for (int host = 0; host < diagnosis->hosts; host++) {
        states[test->group_of[host]].usable += !diagnosis->states[host].blamed;
        states[test->group_of[host]].parent = test->parent_of ? test->parent_of[host] : 0;
    }
    for (enum link_metric metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++) {
        find_suspects(test, metric);
        for (int group = 0; group < test->groups; group++)
            if (states[group].suspect &&
                (!test->tentative || retest_group(test, group, metric, 1).slow))
                states[group].retests[metric] =
                    retest_group(test, group, metric, max_flows(test, group));
    }
    for (int group = 0; group < test->groups; group++)
        if (states[group].retests[METRIC_SEND].slow || states[group].retests[METRIC_RECEIVE].slow)
            blame_group(diagnosis, test->group_of, group, states[group].retests);
}

static void run_test(struct group_test test)
{
    struct diagnosis *diagnosis = test.diagnosis;
    test.states = try_allocate(diagnosis, (size_t)test.groups, sizeof *test.states);
    test.flows = try_allocate(diagnosis, (size_t)diagnosis->hosts, sizeof *test.flows);
    test.scratch = try_allocate(diagnosis, (size_t)test.groups, sizeof *test.scratch);
    if (test.states && test.flows && test.scratch)
        test_groups(&test);
    free(test.states);
    free(test.flows);
    free(test.scratch);
}

/* If most hosts are in one group, the others have no peers. So it is split to provide some. */
static void test_against_largest(struct diagnosis *diagnosis, const struct level *level,
                                 bool tentative)
{
    int largest = 0, second = 1;
    for (int group = 0; group < level->groups; group++)
        largest = level->sizes[group] > level->sizes[largest] ? group : largest;
    for (int group = 0; group < level->groups; group++)
        second = group != largest && level->sizes[group] > second ? level->sizes[group] : second;
    const int fitting = level->sizes[largest] / second, parts = fitting < 4 ? fitting : 4;
    int *group_of = try_allocate(diagnosis, (size_t)diagnosis->hosts, sizeof *group_of);
    if (!group_of)
        return;
    for (int host = 0, seen = 0; host < diagnosis->hosts; host++) {
        const int part = level->group_of[host] == largest ? seen++ % parts : 0;
        group_of[host] = part ? level->groups + part - 1 : level->group_of[host];
    }
    run_test((struct group_test){diagnosis, group_of, NULL, level->groups + parts - 1, tentative});
    free(group_of);
}

/* When every host under a switch is slow, the switch is the likelier fault. */
static void merge_slow_hosts(struct diagnosis *diagnosis, const struct level *level, int group)
{
    struct retest best[LINK_METRICS] = {{0}, {true, NAN}, {true, NAN}};
    for (int host = 0; host < diagnosis->hosts; host++)
        for (int metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++) {
            const struct retest *own = &diagnosis->states[host].retests[metric];
            if (level->group_of[host] == group && best[metric].slow &&
                (!own->slow || is_better(METRIC_SEND, own->value, best[metric].value)))
                best[metric] = *own;
        }
    if (!best[METRIC_SEND].slow && !best[METRIC_RECEIVE].slow)
        return;
    for (int host = 0; host < diagnosis->hosts; host++)
        for (int metric = METRIC_SEND; metric <= METRIC_RECEIVE; metric++)
            if (level->group_of[host] == group && best[metric].slow)
                diagnosis->states[host].retests[metric].slow = false;
    blame_group(diagnosis, level->group_of, group, best);
}

void diagnose_groups_by_rate(struct diagnosis *diagnosis)
{
    if (diagnosis->level_count < MAX_LEVELS && find_level_by_rate(diagnosis))
        test_against_largest(diagnosis, &diagnosis->levels[diagnosis->level_count - 1], true);
}

void diagnose_groups(struct diagnosis *diagnosis)
{
    find_levels_by_latency(diagnosis);
    const struct level *levels = diagnosis->levels;
    int comparable = 0;
    for (int group = 0; diagnosis->level_count && group < levels[0].groups; group++) {
        comparable += levels[0].sizes[group] > 1;
        if (levels[0].sizes[group] > 2)
            merge_slow_hosts(diagnosis, &levels[0], group);
    }
    for (int i = 0; i < diagnosis->level_count && levels[i].groups > 2; i++) {
        const int *parent_of = i + 1 < diagnosis->level_count ? levels[i + 1].group_of : NULL;
        run_test((struct group_test){diagnosis, levels[i].group_of, parent_of, levels[i].groups});
    }
    /* With only two switches, the smaller may well be tapered by design. */
    const bool flat = diagnosis->level_count == 0;
    if (flat && find_level_by_contention(diagnosis))
        test_against_largest(diagnosis, &levels[0], false);
    if (comparable <= 2)
        diagnose_groups_by_rate(diagnosis);
}
