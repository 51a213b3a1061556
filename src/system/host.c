#include "system/host.h"

#include "base/random.h"
#include "system/cpu.h"
#include "system/launch.h"
#include "system/ports.h"
#include "system/sysfile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

static void add_port(void *context, const char *path, const struct port_facts *port)
{
    struct host_facts *facts = context;
    (void)path;
    if (facts->port_count == MAX_PORTS)
        return;
    struct port_facts *kept = &facts->port_facts[facts->port_count];
    *kept = *port;
    facts->ports[facts->port_count++] =
        (struct port_record){kept->name, kept->kind, kept->state, kept->rate};
}

static bool is_tuning_variable(const char *name, bool on_gpus)
{
    static const char *const prefixes[] = {"MPIR_CVAR_", "MPICH_", "OMPI_MCA_", "I_MPI_",
                                           "MV2_",       "MVP_",   "UCX_",      "UCC_",
                                           "HCOLL_",     "FI_",    "PSM2_",     "PSM3_"};
    /* Secrets, and what launchers set to tell each job's processes apart. */
    static const char *const unwanted[] = {
        "KEY",         "TOKEN",      "SECRET",      "PASSW",       "CREDENTIAL", "AUTH",
        "UUID",        "_orte_",     "_MCA_ess",    "_MCA_pmix",   "HOSTNAME",   "initial_wdir",
        "I_MPI_INFO_", "NCCL_DEBUG", "NCCL_HOSTID", "NCCL_COMM_ID"};
    for (size_t i = 0; i < LENGTH(unwanted); i++)
        if (strcasestr(name, unwanted[i]))
            return false;
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    return on_gpus && (*name == 'N' || *name == 'R') && !strncmp(name + 1, "CCL_", strlen("CCL_"));
}

static void add_variables(struct host_facts *facts, char *const *environment, bool on_gpus)
{
    for (; *environment && facts->variable_count < MAX_TUNING_VARIABLES; environment++) {
        char *name = facts->variable_names[facts->variable_count];
        const size_t length = strcspn(*environment, "=");
        if (length >= sizeof *facts->variable_names || !(*environment)[length])
            continue;
        snprintf(name, sizeof *facts->variable_names, "%.*s", (int)length, *environment);
        if (is_tuning_variable(name, on_gpus) || is_being_tuned(name))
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

    ports_visit(root, add_port, facts);
    run->ports = facts->ports;
    run->port_count = facts->port_count;

    add_variables(facts, environment, run->gpu_count > 0);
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
