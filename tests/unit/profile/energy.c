/* Small sysfs trees, laid out as the kernel's powercap documentation and Cray's describe them. */
#include "system/energy.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "/tmp/netbench-energy-XXXXXX";
static struct energy_meter meter;
static struct error error;

static void make_root(void)
{
    cr_assert(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_root(void)
{
    energy_close(&meter);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TestSuite(energy, .init = make_root, .fini = remove_root);

static void put(const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/%s/%s", root, directory, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fprintf(file, "%s\n", text) > 0 && fclose(file) == 0);
}

static void zone(const char *zone_name, const char *name, const char *microjoules)
{
    char directory[128];
    snprintf(directory, sizeof directory, "class/powercap/%s", zone_name);
    put(directory, "name", name);
    put(directory, "energy_uj", microjoules);
    put(directory, "max_energy_range_uj", "1000000");
}

static void two_sockets(const char *microjoules)
{
    zone("intel-rapl:0", "package-0", microjoules);
    zone("intel-rapl:0:0", "core", microjoules);
    zone("intel-rapl:0:1", "uncore", microjoules);
    zone("intel-rapl:1", "package-1", microjoules);
    zone("intel-rapl:1:0", "dram", microjoules);
    zone("intel-rapl:2", "psys", microjoules);
    zone("intel-rapl-mmio:0", "package-0", microjoules);
}

Test(energy, packages_and_memory_count_but_nothing_inside_or_around_them)
{
    two_sockets("100");
    cr_assert(energy_open(&meter, root, &error));
    two_sockets("150");
    cr_assert_eq(energy_read(&meter), 150);
}

Test(energy, wraps_are_followed_and_a_failed_read_loses_nothing)
{
    zone("intel-rapl:0", "psys", "900000");
    cr_assert(energy_open(&meter, root, &error));
    zone("intel-rapl:0", "psys", "500000");
    cr_assert_eq(energy_read(&meter), 600000);
    zone("intel-rapl:0", "psys", "");
    cr_assert_eq(energy_read(&meter), 600000);
    zone("intel-rapl:0", "psys", "1");
    cr_assert_eq(energy_read(&meter), 1100001);
}

Test(energy, a_cray_node_is_read_whole_in_joules)
{
    two_sockets("100");
    put("cray/pm_counters", "energy", "5000 J 1700000000000000 us");
    put("cray/pm_counters", "cpu_energy", "3000 J 1700000000000000 us");
    cr_assert(energy_open(&meter, root, &error));
    two_sockets("150");
    put("cray/pm_counters", "energy", "5007 J");
    cr_assert_eq(energy_read(&meter), 7000000);
    cr_assert_str_eq(meter.source, "pm_counters");
}

Test(energy, half_a_host_is_refused)
{
    cr_assert_not(energy_open(&meter, root, &error));
    cr_assert(strstr(error.text, "no energy counters"));
    two_sockets("100");
    zone("intel-rapl:1", "package-1", "");
    cr_assert_not(energy_open(&meter, root, &error));
    cr_assert(strstr(error.text, "intel-rapl:1/energy_uj cannot be read"));
}
