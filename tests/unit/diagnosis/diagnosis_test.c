#include "network.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static struct network net;

/* Each seed gives another schedule, and other noise. */
static void expect(const char *findings, uint64_t seeds)
{
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        net.seed = seed;
        const char *found = network_findings(&net);
        cr_assert_str_eq(found, findings, "%d hosts, leaves of %d, seed %d: '%s', not '%s'",
                         net.hosts, net.leaf, (int)seed, found, findings);
    }
}

static void build(int hosts, int leaf, double uplink)
{
    memset(&net, 0, sizeof net);
    net.hosts = hosts;
    net.leaf = leaf;
    net.uplink = uplink;
}

Test(diagnosis, finds_nothing_on_healthy_trees_however_they_are_filled)
{
    const double uplinks[] = {0, 4, 2, 1, 0.5};
    for (int hosts = 3; hosts <= 35; hosts++)
        for (size_t i = 0; i < LENGTH(uplinks); i++) {
            build(hosts, i ? 8 : 0, uplinks[i]);
            /* With no third switch to go by, a lone host on the second looks slow, and so does an
             * uplink below one host's rate. */
            if (hosts > 17 || i == 0 || (hosts != 9 && uplinks[i] >= 1))
                expect("", 1);
        }
}

Test(diagnosis, describes_three_tiers)
{
    build(64, 4, 2);
    net.pod = 16;
    net.core = 4;
    struct scan_results results = network_scan(&net, 0.1);
    cr_assert_eq(results.findings.count, 0);
    cr_assert_eq(results.tier_count, 3);
    cr_assert_eq(results.coverage.unsettled, 0);
    const uint64_t groups[] = {16, 4, 1}, links[] = {96, 384, 1536};
    for (size_t i = 0; i < 3; i++) {
        cr_assert(results.tiers[i].groups == groups[i] && results.tiers[i].links == links[i]);
        cr_assert(results.tiers[i].latency == 1 + (double)i && results.tiers[i].rate_alone == 1);
    }
    cr_assert_lt(results.tiers[2].rate_in_scan, 0.9);
    scan_results_free(&results);
}

Test(diagnosis, names_a_slow_host_at_every_size_and_in_every_place)
{
    for (int hosts = 3; hosts <= 20; hosts++)
        for (int leaf = 0; leaf <= (hosts > 5 ? 4 : 0); leaf += 4) {
            build(hosts, leaf, 2);
            net.host[0].send = net.host[0].receive = 0.8;
            expect("slow-host 0 bandwidth", 2);
            net.host[0].send = 0;
            expect("slow-host 0 receive", 2);
            net.host[0].receive = 0;
            net.host[1].latency = 1.5;
            expect("slow-host 1 latency", 2);
        }
}

Test(diagnosis, names_a_slow_host_that_has_a_switch_to_itself)
{
    build(17, 4, 2);
    net.host[16].send = 0.8;
    expect("slow-host 16 send", 3);
    net.host[16].send = 0;
    net.host[16].latency = 1.5;
    expect("", 3);
    net.host[16].latency = 3;
    expect("slow-host 16 latency", 3);
}

Test(diagnosis, sees_a_slow_host_behind_contention_that_hides_it)
{
    build(16, 0, 0);
    net.backbone = 2;
    expect("", 3);
    net.host[9].receive = 0.8;
    expect("slow-host 9 receive", 3);
}

Test(diagnosis, names_half_of_the_hosts)
{
    build(6, 0, 0);
    net.host[0].send = net.host[2].send = net.host[5].send = 0.5;
    expect("slow-host 0 send; slow-host 2 send; slow-host 5 send", 3);
}

Test(diagnosis, names_a_link_even_where_contention_is_worse_than_its_fault)
{
    for (int leaf = 0; leaf <= 8; leaf += 8) {
        build(48, leaf, 2);
        net.bad_links[0] = (struct link){3, 40, 0, 0.7, 0.7};
        expect("slow-link 3 40 bandwidth", 3);
        net.bad_links[0] = (struct link){3, 4, 0, 0, 0.7};
        expect("slow-link 3 4 receive", 3);
        net.bad_links[0] = (struct link){3, 40, 1.5, 0, 0};
        expect("slow-link 3 40 latency", 3);
    }
    build(3, 0, 0);
    net.bad_links[0] = (struct link){0, 2, 0, 0.5, 0};
    expect("slow-link 0 2 send", 3);
}

Test(diagnosis, names_a_leaf_whether_or_not_one_pair_feels_it)
{
    const double capacities[] = {2, 1, 0.3};
    for (size_t i = 0; i < LENGTH(capacities); i++)
        for (int hosts = 24; hosts <= 44; hosts += 5) {
            build(hosts, 8, 4);
            net.leaves[1].up = net.leaves[1].down = capacities[i];
            expect("slow-group 8-15 bandwidth", 2);
            net.leaves[1].up = 0;
            expect(capacities[i] < 1 ? "slow-group 8-15 receive" : "", 2);
        }
}

Test(diagnosis, names_one_leaf_of_three_though_it_holds_the_others_back)
{
    build(24, 8, 8);
    net.leaves[0].up = net.leaves[0].down = 4;
    expect("slow-group 0-7 bandwidth", 3);
}

Test(diagnosis, does_not_take_unlucky_routes_for_a_slow_leaf)
{
    for (int hosts = 12; hosts <= 48; hosts++) {
        build(hosts, hosts % 2 ? 8 : 4, 4);
        net.cables = 4;
        expect("", 1);
    }
    build(32, 8, 4);
    net.cables = 4;
    net.leaves[1].up = net.leaves[1].down = 2;
    expect("slow-group 8-15 bandwidth", 2);
}

Test(diagnosis, names_two_leaves_of_four)
{
    build(32, 8, 4);
    net.leaves[0].up = net.leaves[3].up = 0.5;
    expect("slow-group 0-7 send; slow-group 24-31 send", 3);
    net.leaves[0].up = net.leaves[3].up = net.leaves[0].down = net.leaves[3].down = 2;
    expect("slow-group 0-7 bandwidth; slow-group 24-31 bandwidth", 3);
}

Test(diagnosis, names_a_leaf_that_latency_does_not_show)
{
    build(32, 8, 0);
    net.flat_latency = true;
    expect("", 3);
    net.leaves[2].up = net.leaves[2].down = 0.5;
    expect("slow-group 16-23 bandwidth", 3);
    build(32, 8, 2);
    net.flat_latency = true;
    expect("", 5);
    net.leaves[1].up = net.leaves[1].down = 0.4;
    expect("slow-group 8-15 bandwidth", 5);
    net.leaves[1].up = net.leaves[1].down = 0;
    net.uplink = 0.5;
    expect("", 5);
}

Test(diagnosis, tells_a_pod_from_its_leaves)
{
    build(64, 4, 2);
    net.pod = 16;
    net.core = 4;
    net.pods[2].up = net.pods[2].down = 0.5;
    expect("slow-group 32-47 bandwidth", 2);
    net.pods[2].up = net.pods[2].down = 0;
    net.leaves[9].up = 0.7;
    expect("slow-group 36-39 send", 2);
}

Test(diagnosis, blames_the_switch_when_all_its_hosts_are_slow)
{
    build(16, 4, 4);
    for (int host = 4; host < 8; host++)
        net.host[host].send = net.host[host].receive = 0.5;
    expect("slow-group 4-7 bandwidth", 3);
}

Test(diagnosis, names_faults_of_every_kind_at_once)
{
    build(41, 8, 4);
    net.host[0].send = 0.8;
    net.host[12].latency = 1.5;
    net.leaves[1].up = net.leaves[1].down = 1;
    net.bad_links[0] = (struct link){20, 33, 0, 0.5, 0.5};
    expect("slow-host 0 send; slow-host 12 latency; slow-link 20 33 bandwidth; "
           "slow-group 8-15 bandwidth",
           5);
}

Test(diagnosis, blames_no_one_for_noise)
{
    for (int leaf = 0; leaf <= 8; leaf += 8) {
        build(32, leaf, 4);
        net.jitter = 0.04;
        net.stalls = 0.1;
        expect("", 20);
        net.host[5].send = 0.6;
        net.jitter = 0.02;
        net.stalls = 0.03;
        expect("slow-host 5 send", 20);
    }
}

Test(diagnosis, finds_faults_in_a_sample_of_10000_hosts)
{
    build(10000, 40, 0);
    net.partners = 8;
    net.host[7777].receive = 0.8;
    net.leaves[100].up = net.leaves[100].down = 10;
    expect("slow-host 7777 receive; slow-group 4000-4039 bandwidth", 1);
}

Test(diagnosis, finds_a_host_in_a_sample_of_scattered_hosts)
{
    build(256, 16, 8);
    net.partners = 16;
    net.scattered = true;
    expect("", 5);
    net.host[100].send = 0.7;
    expect("slow-host 100 send", 5);
}

Test(diagnosis, keeps_to_its_threshold)
{
    build(8, 0, 0);
    net.host[2].send = 0.93;
    expect("", 1);
    struct scan_results results = network_scan(&net, 0.05);
    cr_assert_eq(results.findings.count, 1);
    cr_assert_float_eq(results.findings.items->value / results.findings.items->normal, 0.93, 1e-9);
    scan_results_free(&results);
}

Test(diagnosis, blames_no_one_that_it_had_no_time_to_measure_again)
{
    build(8, 0, 0);
    net.host[2].send = 0.5;
    net.max_calls = 5;
    struct scan_results results = network_scan(&net, 0.1);
    cr_assert_eq(results.findings.count, 0);
    cr_assert_gt(results.coverage.unsettled, 0);
    scan_results_free(&results);
}

Test(diagnosis, blames_no_host_of_two)
{
    build(2, 0, 0);
    net.host[1].send = net.host[1].receive = 0.5;
    expect("", 1);
    net.host[1].receive = 0;
    expect("slow-link 0 1 receive", 1);
}
