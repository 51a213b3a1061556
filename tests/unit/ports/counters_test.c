#include "ports/counters.h"
#include "records/ports_text.h"
#include "system/cpu.h"
#include "tests/unit/system/tree.h"

#include <math.h>

TestSuite(counters, .init = tree_make, .fini = tree_remove);

static struct port_counters counters;
static struct port_traffic ports[MAX_COUNTED_PORTS];

/* `files` is "NAME=TEXT;NAME=TEXT", under that folder of /sys/class. */
static void set(const char *folder, const char *files)
{
    char name[128], text[128];
    for (int used = 0; sscanf(files, "%127[^=]=%127[^;]%n", name, text, &used) == 2;
         files += used + (files[used] == ';'))
        tree_write(text_of("sys/class/%s/%s", folder, name).text, text_of("%s\n", text).text);
}

static const char adapter[] = "infiniband/mlx5_0/ports/1";

static void start_with(const char *folder, const char *files)
{
    set(folder, strncmp(folder, "net/", 4) != 0 ? "state=4: ACTIVE" : "type=1;operstate=up");
    set(folder, files);
    port_counters_start(&counters, root);
}

static size_t stop_with(const char *folder, const char *files, double seconds)
{
    set(folder, files);
    return port_counters_stop(&counters, seconds, ports);
}

Test(counters, infiniband_counts_data_in_fours_and_only_errors_that_rose_are_named)
{
    set("infiniband/mlx5_0/device",
        "current_link_speed=16.0 GT/s PCIe;current_link_width=8;numa_node=1");
    start_with(adapter,
               "counters/port_xmit_data=9007199254740993;counters/port_rcv_data=10;"
               "counters/symbol_error=3;counters/link_downed=2;counters/port_xmit_wait=1;"
               "hw_counters/packet_seq_err=0;hw_counters/lifespan=1;hw_counters/tx_bytes=0");
    cr_assert_eq(stop_with(adapter,
                           "counters/port_xmit_data=9007199254741994;counters/port_rcv_data=35;"
                           "counters/symbol_error=15;counters/port_xmit_wait=999;"
                           "hw_counters/packet_seq_err=4;hw_counters/lifespan=2;"
                           "hw_counters/tx_bytes=7",
                           1),
                 1);
    cr_assert(ports->sent == 4004 && ports->received == 100 && isnan(ports->packets));
    cr_assert_str_eq(describe_errors(ports).text, "symbol_error +12, packet_seq_err +4");
    cr_assert(ports->pcie.speed == 16 && ports->pcie.width == 8 && ports->numa_node == 1);
}

Test(counters, a_counter_that_sticks_or_falls_gives_no_figure)
{
    start_with(adapter, "counters/port_xmit_data=4294967000;counters/port_rcv_data=4294967000;"
                        "counters/symbol_error=65535;counters/link_downed=250;"
                        "hw_counters/out_of_sequence=4294967290");
    stop_with(adapter,
              "counters/port_xmit_data=4294967295;counters/port_rcv_data=12;"
              "counters/link_downed=255;hw_counters/out_of_sequence=3",
              1);
    cr_assert(isnan(ports->sent) && isnan(ports->received));
    cr_assert_str_eq(describe_errors(ports).text,
                     "symbol_error stuck at its limit, link_downed +5");
}

Test(counters, what_is_missing_or_unreadable_is_unknown)
{
    set("infiniband/mlx5_0/device", "current_link_speed=Unknown;current_link_width=0;numa_node=-1");
    start_with(adapter, "counters/port_xmit_data=N/A (no PMA);counters/symbol_error/folder=1");
    cr_assert_eq(stop_with(adapter, "counters/port_xmit_data=80;counters/port_rcv_data=80", 1), 1);
    cr_assert(isnan(ports->sent) && isnan(ports->received) && !ports->error_count);
    cr_assert(isnan(ports->pcie.speed) && isnan(ports->pcie.width) && isnan(ports->numa_node));
    port_counters_start(&counters, "/nonexistent");
    cr_assert_eq(port_counters_stop(&counters, 1, ports), 0);
}

Test(counters, efa_counts_bytes_with_its_port_or_its_device)
{
    const char *const folders[] = {"infiniband/efa_0/ports/1/hw_counters",
                                   "infiniband/efa_1/hw_counters"};
    set("infiniband", "efa_0/ports/1/state=4: ACTIVE;efa_1/ports/1/state=4: ACTIVE");
    for (size_t i = 0; i < LENGTH(folders); i++)
        set(folders[i], "tx_bytes=100;rx_bytes=200;rx_drops=0");
    port_counters_start(&counters, root);
    set(folders[0], "tx_bytes=1100;rx_bytes=2200;rx_drops=6");
    cr_assert_eq(stop_with(folders[1], "tx_bytes=1100;rx_bytes=2200;rx_drops=6", 1), 2);
    for (size_t i = 0; i < LENGTH(folders); i++) {
        cr_assert(ports[i].sent == 1000 && ports[i].received == 2000);
        cr_assert_str_eq(describe_errors(&ports[i]).text, "rx_drops +6");
    }
}

Test(counters, values_cached_for_much_of_the_run_are_unknown)
{
    start_with(adapter, "hw_counters/lifespan=1000;hw_counters/tx_bytes=0");
    cr_assert_eq(counters.lifespan, 0, "it is too long to wait for");
    stop_with(adapter, "hw_counters/tx_bytes=500", 3);
    cr_assert(isnan(ports->sent));
    start_with(adapter, "");
    stop_with(adapter, "hw_counters/tx_bytes=900", 60);
    cr_assert_eq(ports->sent, 400);
    start_with(adapter, "hw_counters/lifespan=12");
    cr_assert_eq(counters.lifespan, 0.012);
    stop_with(adapter, "hw_counters/tx_bytes=1000", 0.001);
    cr_assert_eq(ports->sent, 100);
}

Test(counters, idle_and_stacked_interfaces_are_left_out)
{
    static const char zeros[] = "type=1;operstate=up;statistics/tx_bytes=0;statistics/rx_bytes=0";
    set(adapter, "state=1: DOWN;link_layer=Ethernet;gid_attrs/ndevs/0=eth0");
    set("net/eth1", zeros);
    set("net/bond0", zeros);
    set("net/bond0", "lower_eth0=x");
    start_with("net/eth0", zeros);
    set("net/bond0", "statistics/tx_bytes=70");
    cr_assert_eq(stop_with("net/eth0", "statistics/tx_bytes=70", 1), 2);
    cr_assert(!strcmp(ports[0].interface, "eth0") && isnan(ports[0].sent));
    cr_assert(!strcmp(ports[1].facts.name, "eth0") && ports[1].sent == 70);
}

Test(counters, the_busy_interface_is_kept_among_hundreds)
{
    static const char format[] = "type=1;operstate=up;statistics/tx_packets=%d;"
                                 "statistics/rx_packets=0";
    for (int packets = 0; packets < 2; packets++) {
        for (int i = 0; i < 200; i++)
            set(text_of("net/cali%d", i).text, text_of(format, packets).text);
        if (!packets)
            start_with("net/eth0", text_of(format, 0).text);
    }
    cr_assert_eq(stop_with("net/eth0", text_of(format, 5000).text, 1), MAX_COUNTED_PORTS);
    size_t found = 0;
    for (size_t i = 0; i < MAX_COUNTED_PORTS; i++)
        found += !strcmp(ports[i].facts.name, "eth0") && ports[i].packets == 5000;
    cr_assert_eq(found, 1);
}

Test(counters, a_rank_knows_its_numa_nodes)
{
    cr_assert_eq(cpu_numa_nodes(root), 0);
    tree_write("sys/devices/system/node/online", "0,2-3\n");
    tree_write("sys/devices/system/node/node0/cpulist", "0-3\n");
    tree_write("sys/devices/system/node/node2/cpulist", "4-7\n");
    tree_write("sys/devices/system/node/node3/cpulist", "\n");
    tree_write("proc/self/status", "Cpus_allowed_list:\t5\n");
    cr_assert_eq(cpu_numa_nodes(root), 4);
    tree_write("proc/self/status", "Cpus_allowed_list:\t3-4\n");
    cr_assert_eq(cpu_numa_nodes(root), 5);
}
