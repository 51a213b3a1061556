#include "system/host.h"

#include "base/random.h"
#include "system/cpu.h"
#include "system/launch.h"
#include "system/sysfile.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

static void add_port(struct host_facts *facts, const char *name, const char *kind,
                     const char *state, double rate)
{
    if (facts->port_count == MAX_PORTS)
        return;
    const size_t i = facts->port_count++;
    snprintf(facts->port_texts[i].name, sizeof facts->port_texts[i].name, "%.79s", name);
    snprintf(facts->port_texts[i].kind, sizeof facts->port_texts[i].kind, "%.15s", kind);
    snprintf(facts->port_texts[i].state, sizeof facts->port_texts[i].state, "%.15s", state);
    for (char *c = facts->port_texts[i].state; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    facts->ports[i] =
        (struct port_record){facts->port_texts[i].name, facts->port_texts[i].kind,
                             facts->port_texts[i].state, rate > 0 ? rate : (double)NAN};
}

/* `path` is .../infiniband/DEVICE/ports/NUMBER, with files such as "4: ACTIVE" and "100 Gb/sec". */
static void add_rdma_port(struct host_facts *facts, const char *path)
{
    char node[32] = "", layer[32] = "", state[32] = "", rate[64] = "", name[80];
    sysfile_line(node, sizeof node, "%s/../../node_type", path);
    sysfile_line(layer, sizeof layer, "%s/link_layer", path);
    sysfile_line(state, sizeof state, "%s/state", path);
    sysfile_line(rate, sizeof rate, "%s/rate", path);
    const char *number = strrchr(path, '/') + 1, *device_end = number - strlen("/ports/");
    const char *device = device_end;
    while (device[-1] != '/')
        device--;
    snprintf(name, sizeof name, "%.*s:%s", (int)(device_end - device), device, number);
    const char *kind = !strncmp(device, "hfi", 3)     ? "omni-path"
                       : strstr(node, "RNIC")         ? "iwarp"
                       : !strcmp(layer, "InfiniBand") ? "infiniband"
                       : !strcmp(layer, "Ethernet")   ? "roce"
                                                      : "rdma";
    add_port(facts, name, kind, state + strspn(state, "0123456789: "),
             strtod(rate, NULL) * 1e9 / 8);
}

static void add_interface(struct host_facts *facts, const char *path)
{
    uint64_t type = 0, megabits = 0;
    char state[32] = "";
    if (!sysfile_count(&type, "%s/type", path) ||
        (type != ARPHRD_ETHER && type != ARPHRD_INFINIBAND))
        return;
    sysfile_line(state, sizeof state, "%s/operstate", path);
    sysfile_count(&megabits, "%s/speed", path);
    add_port(facts, strrchr(path, '/') + 1, type == ARPHRD_ETHER ? "ethernet" : "ipoib", state,
             (double)megabits * 1e6 / 8);
}

static void add_ports(struct host_facts *facts, const char *root, const char *pattern,
                      void (*add)(struct host_facts *, const char *))
{
    char full[PATH_MAX];
    snprintf(full, sizeof full, "%s/sys/class/%s", root, pattern);
    glob_t found = {0};
    if (glob(full, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add(facts, found.gl_pathv[i]);
    globfree(&found);
}

static bool is_tuning_variable(const char *name)
{
    static const char *const prefixes[] = {"MPIR_CVAR_", "MPICH_", "OMPI_MCA_", "I_MPI_",
                                           "MV2_",       "MVP_",   "UCX_",      "UCC_",
                                           "HCOLL_",     "FI_",    "PSM2_",     "PSM3_"};
    /* Secrets, and what launchers set to tell each job's processes apart. */
    static const char *const unwanted[] = {
        "KEY",    "TOKEN",    "SECRET",    "PASSW",    "CREDENTIAL",   "AUTH",       "UUID",
        "_orte_", "_MCA_ess", "_MCA_pmix", "HOSTNAME", "initial_wdir", "I_MPI_INFO_"};
    for (size_t i = 0; i < LENGTH(unwanted); i++)
        if (strcasestr(name, unwanted[i]))
            return false;
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

static void add_variables(struct host_facts *facts, char *const *environment)
{
    for (; *environment && facts->variable_count < MAX_TUNING_VARIABLES; environment++) {
        char *name = facts->variable_names[facts->variable_count];
        const size_t length = strcspn(*environment, "=");
        if (length >= sizeof *facts->variable_names || !(*environment)[length])
            continue;
        snprintf(name, sizeof *facts->variable_names, "%.*s", (int)length, *environment);
        if (is_tuning_variable(name))
            facts->variables[facts->variable_count++] =
                (struct named_text){name, *environment + length + 1};
    }
    sort_named_texts(facts->variables, facts->variable_count);
}

void host_describe(struct run_record *run, struct host_facts *facts, const char *root,
                   char *const *environment)
{
    memset(facts, 0, sizeof *facts);
    struct tm parts;
    const time_t now = time(NULL);
    strftime(facts->date, sizeof facts->date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    run->date = facts->date;

    struct utsname names;
    if (uname(&names) == 0) {
        snprintf(facts->system, sizeof facts->system, "%s %s %s", names.sysname, names.release,
                 names.machine);
        run->system = facts->system;
    }
    if (cpu_model(facts->cpu, sizeof facts->cpu, root))
        run->cpu = facts->cpu;

    const struct launcher *launcher = launched_by();
    const struct scheduler *scheduler = scheduled_by();
    run->launcher = launcher ? launcher->name : NULL;
    run->scheduler = scheduler ? scheduler->name : NULL;
    run->job_id = scheduler ? getenv(scheduler->job_variable) : NULL;

    add_ports(facts, root, "infiniband/*/ports/*", add_rdma_port);
    add_ports(facts, root, "net/*", add_interface);
    run->ports = facts->ports;
    run->port_count = facts->port_count;

    add_variables(facts, environment);
    run->environment = facts->variables;
    run->environment_count = facts->variable_count;
}

uint64_t host_identity(const char *root)
{
    char boot[64] = "", path[PATH_MAX];
    sysfile_line(boot, sizeof boot, "%s/proc/sys/kernel/random/boot_id", root);
    snprintf(path, sizeof path, "%s/proc/self/ns/net", root);
    struct stat network;
    return hash_text(boot) + (stat(path, &network) == 0 ? network.st_ino : 0);
}
