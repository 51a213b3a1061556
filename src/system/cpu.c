#include "system/cpu.h"

#include "core/units.h"
#include "system/sysfile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_core_of(struct binding *binding, const char *root, unsigned long cpu)
{
    uint64_t core = cpu;
    sysfile_count(&core, "%s/sys/devices/system/cpu/cpu%lu/topology/thread_siblings_list", root,
                  cpu);
    if (core < MOST_CPUS && !binding->cores[core]) {
        binding->cores[core] = true;
        binding->core_count++;
    }
}

/* From a list as the kernel writes them: "0-3,8". */
static void mark_cpus(bool cpus[MOST_CPUS], char *list)
{
    for (; *list >= '0' && *list <= '9'; list += *list == ',') {
        const unsigned long first = strtoul(list, &list, 10);
        const unsigned long last = *list == '-' ? strtoul(list + 1, &list, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            cpus[cpu] = true;
    }
}

/* The allowed list may hold CPUs that are offline, or that could only be plugged in. */
bool cpu_binding(struct binding *binding, const char *root)
{
    memset(binding, 0, sizeof *binding);
    char list[4096];
    bool allowed[MOST_CPUS] = {false}, online[MOST_CPUS] = {false};
    if (!sysfile_field(list, sizeof list, "Cpus_allowed_list", "%s/proc/self/status", root))
        return false;
    snprintf(binding->cpus, sizeof binding->cpus, "%.127s", list);
    mark_cpus(allowed, list);
    /* Without /sys, `list` still holds the allowed ones. */
    binding->whole_host = sysfile_line(list, sizeof list, "%s/sys/devices/system/cpu/online", root);
    mark_cpus(online, list);
    for (unsigned long cpu = 0; cpu < MOST_CPUS; cpu++)
        if (online[cpu] && allowed[cpu])
            add_core_of(binding, root, cpu);
        else if (online[cpu])
            binding->whole_host = false;
    return binding->core_count > 0;
}

void core_use_add(struct core_use *use, const struct binding *binding)
{
    for (size_t core = 0; core < MOST_CPUS; core++) {
        use->possible[core] += binding->cores[core];
        use->exclusive[core] += binding->cores[core] && binding->core_count == 1;
    }
}

enum binding_fault binding_judge(const struct binding *binding, const struct core_use *use,
                                 int ranks)
{
    int cores_in_use = 0;
    bool shares = false, overlaps = false;
    for (size_t core = 0; core < MOST_CPUS; core++) {
        cores_in_use += use->possible[core] > 0;
        shares = shares || (binding->cores[core] && use->exclusive[core] > 1);
        overlaps = overlaps || (binding->cores[core] && use->possible[core] > 1);
    }
    if (binding->core_count == 1 && shares)
        return BINDING_SHARED_CORE;
    if (binding->core_count > 0 && ranks > cores_in_use)
        return BINDING_OVERSUBSCRIBED;
    return binding->core_count > 1 && (overlaps || binding->whole_host) ? BINDING_UNBOUND
                                                                        : BINDING_FINE;
}

uint64_t cpu_cache_bytes(const char *root)
{
    uint64_t largest = 0, bytes = 0;
    char size[32];
    struct error unused;
    for (int index = 0; sysfile_line(
             size, sizeof size, "%s/sys/devices/system/cpu/cpu0/cache/index%d/size", root, index);
         index++)
        if (parse_size(size, &bytes, &unused))
            largest = max_u64(largest, bytes);
    return largest;
}
