#include "system/cpu.h"
#include "system/host.h"
#include "system/memory.h"
#include "system/program.h"
#include "tests/unit/system/tree.h"

#include <math.h>

TestSuite(host, .init = tree_make, .fini = tree_remove);

Test(host, ports_give_their_kind_rate_and_state)
{
    tree_write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "InfiniBand\n");
    tree_write("sys/class/infiniband/mlx5_0/ports/1/rate", "200 Gb/sec (4X HDR)\n");
    tree_write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    tree_write("sys/class/infiniband/mlx5_1/ports/1/link_layer", "Ethernet\n");
    tree_write("sys/class/infiniband/siw0/ports/1/link_layer", "Ethernet\n");
    tree_write("sys/class/infiniband/siw0/node_type", "4: RNIC\n");
    tree_write("sys/class/net/eth0/type", "1\n");
    tree_write("sys/class/net/eth0/speed", "-1\n");
    tree_write("sys/class/net/eth0/operstate", "down\n");
    tree_write("sys/class/net/lo/type", "772\n");
    static struct host_facts facts;
    struct run_record run = run_record_blank();
    host_describe(&run, &facts, root, (char *[]){NULL});
    cr_assert(run.port_count == 4 && run.ports[0].rate == 25e9 && isnan(run.ports[3].rate));
    cr_assert_str_eq(run.ports[0].name, "mlx5_0:1");
    cr_assert_str_eq(run.ports[0].kind, "infiniband");
    cr_assert_str_eq(run.ports[0].state, "active");
    cr_assert_str_eq(run.ports[1].kind, "roce");
    cr_assert_str_eq(run.ports[2].kind, "iwarp");
    cr_assert_str_eq(run.ports[3].state, "down");
}

Test(host, only_tuning_variables_are_kept_and_no_secrets)
{
    char *environment[] = {"UCX_TLS=rc,sm",
                           "HOME=/home/x",
                           "FI_PSM2_UUID=1",
                           "FI_PROVIDER=",
                           "OMPI_MCA_job_key=9",
                           "UCX_AUTH_TOKEN=t",
                           NULL};
    static struct host_facts facts;
    struct run_record run = run_record_blank();
    host_describe(&run, &facts, root, environment);
    cr_assert(run.environment_count == 2);
    cr_assert_str_eq(run.environment[0].name, "FI_PROVIDER");
    cr_assert_str_eq(run.environment[1].value, "rc,sm");
}

Test(host, free_memory_is_the_least_of_the_host_and_each_cgroup)
{
    cr_assert(memory_free_bytes(root) == UINT64_MAX);
    tree_write("proc/meminfo", "MemTotal: 9999999 kB\nMemAvailable:    4096 kB\n");
    cr_assert(memory_free_bytes(root) == 4 * MIB);
    tree_write("proc/self/cgroup", "0::/job/step\n");
    tree_write("sys/fs/cgroup/job/step/memory.max", "max\n");
    tree_write("sys/fs/cgroup/job/memory.max", "3000000\n");
    tree_write("sys/fs/cgroup/job/memory.current", "1500000\n");
    tree_write("sys/fs/cgroup/job/memory.stat", "active_file 7\ninactive_file 500000\n");
    cr_assert(memory_free_bytes(root) == 2000000);
    tree_write("sys/fs/cgroup/job/memory.high", "2500000\n");
    cr_assert(memory_free_bytes(root) == 1500000);
    tree_write("proc/self/cgroup", "5:cpu:/other\n4:memory:/slurm\n");
    tree_write("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "1000\n");
    tree_write("sys/fs/cgroup/memory/slurm/memory.usage_in_bytes", "1200\n");
    cr_assert(memory_free_bytes(root) == 0);
}

Test(host, address_room_is_what_ulimit_leaves)
{
    tree_write("proc/self/status", "VmSize:\t    1024 kB\nVmData:\t 16 kB\n");
    tree_write("proc/self/limits", "Max data size             unlimited   unlimited   bytes\n"
                                   "Max address space         3145728     unlimited   bytes\n");
    cr_assert(memory_address_room(root) == 2 * MIB);
}

/* The verdict on the first of two ranks, on a host whose CPU 4 is a second thread of core 0. */
static enum binding_fault verdict(const char *first, const char *second)
{
    static struct binding bindings[2];
    static struct core_use use;
    memset(&use, 0, sizeof use);
    tree_write("sys/devices/system/cpu/online", "0-4\n");
    tree_write("sys/devices/system/cpu/cpu4/topology/thread_siblings_list", "0,4\n");
    for (size_t rank = 0; rank < 2; rank++) {
        char status[64];
        snprintf(status, sizeof status, "Cpus_allowed:\tf\nCpus_allowed_list:\t%s\n",
                 rank ? second : first);
        tree_write("proc/self/status", status);
        cr_assert(cpu_binding(&bindings[rank], root));
        core_use_add(&use, &bindings[rank]);
    }
    return binding_judge(&bindings[0], &use, 2);
}

Test(host, bindings_are_judged_by_cores)
{
    cr_assert(verdict("0,4", "1") == BINDING_FINE && verdict("0-1", "2-3") == BINDING_FINE);
    cr_assert(verdict("1", "1") == BINDING_SHARED_CORE && verdict("0", "4") == BINDING_SHARED_CORE);
    cr_assert(verdict("0-4", "0-4") == BINDING_UNBOUND && verdict("1-2", "2-3") == BINDING_UNBOUND);
}

Test(host, cpus_that_are_not_online_do_not_count)
{
    static struct binding binding;
    tree_write("proc/self/status", "Cpus_allowed_list:\t0-127\n");
    tree_write("sys/devices/system/cpu/online", "0-1\n");
    cr_assert(cpu_binding(&binding, root) && binding.core_count == 2 && binding.whole_host);
}

Test(host, a_socket_of_every_other_cpu_is_folded)
{
    static struct binding binding;
    char status[1024] = "Cpus_allowed_list:\t0";
    for (int cpu = 2; cpu < 256; cpu += 2)
        snprintf(strchr(status, 0), 16, ",%d", cpu);
    tree_write("proc/self/status", status);
    cr_assert(cpu_binding(&binding, root));
    cr_assert_str_eq(binding.cpus, "0-254:2");
}

Test(host, the_processor_is_named_on_x86_arm_and_power)
{
    static const char *const hosts[][2] = {
        {"cpu family\t: 25\nmodel name\t: AMD EPYC 7763\n", "AMD EPYC 7763"},
        {"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f\n",
         "Arm Neoverse V2 (implementer 0x41, part 0xd4f)"},
        {"CPU implementer\t: 0x99\nCPU part\t: 0x001\n", "Arm (implementer 0x99, part 0x001)"},
        {"processor\t: 0\ncpu\t\t: POWER9, altivec supported\n", "POWER9, altivec supported"}};
    for (size_t i = 0; i < LENGTH(hosts); i++) {
        char model[128];
        tree_write("proc/cpuinfo", hosts[i][0]);
        cr_assert(cpu_model(model, sizeof model, root));
        cr_assert_str_eq(model, hosts[i][1]);
    }
}

Test(host, two_machines_differ_whatever_their_names)
{
    tree_write("proc/sys/kernel/random/boot_id", "one\n");
    const uint64_t first = host_identity(root);
    tree_write("proc/sys/kernel/random/boot_id", "two\n");
    cr_assert(host_identity(root) != first);
}

Test(host, the_cache_is_the_largest_level)
{
    cr_assert(cpu_cache_bytes(root) == 0);
    tree_write("sys/devices/system/cpu/cpu0/cache/index0/size", "32K\n");
    tree_write("sys/devices/system/cpu/cpu0/cache/index1/size", "32768K\n");
    cr_assert(cpu_cache_bytes(root) == 32 * MIB);
}

Test(host, a_command_is_quoted_for_a_shell)
{
    char *line = quote_command((char *[]){"./netbench", "--sizes=1:4M", "it's $(x)", "", NULL});
    cr_assert_str_eq(line, "./netbench --sizes=1:4M 'it'\\''s $(x)' ''");
    free(line);
}
