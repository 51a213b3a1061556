#include "system/energy.h"

#include "system/sysfile.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool add_zone(struct energy_meter *meter, const char *directory, const char *file,
                     struct error *error)
{
    struct energy_zone zone = {0};
    if (meter->zone_count == ENERGY_ZONE_LIMIT)
        return FAIL(error, "this host has more than %d energy counters", ENERGY_ZONE_LIMIT);
    if (!sysfile_count(&zone.last, "%s/%s", directory, file))
        return FAIL(error, "%s/%s cannot be read (often only root may)", directory, file);
    sysfile_count(&zone.range, "%s/max_energy_range_uj", directory);
    if (asprintf(&zone.path, "%s/%s", directory, file) < 0)
        return FAIL(error, "out of memory");
    meter->zones[meter->zone_count++] = zone;
    return true;
}

/* The class directory lists zones of every depth side by side. Only intel-rapl's are taken, which
 * AMD's are too: intel-rapl-mmio shows the same packages again. */
static bool add_zones_named(struct energy_meter *meter, const char *parent, const char *prefix,
                            struct error *error)
{
    DIR *listing = opendir(parent);
    bool fine = true;
    for (const struct dirent *entry = NULL; fine && listing && (entry = readdir(listing));) {
        char directory[PATH_MAX], name[64];
        if (!strncmp(entry->d_name, "intel-rapl:", strlen("intel-rapl:")) &&
            snprintf(directory, sizeof directory, "%s/%s", parent, entry->d_name) < PATH_MAX &&
            sysfile_line(name, sizeof name, "%s/name", directory) &&
            !strncmp(name, prefix, strlen(prefix)))
            fine = add_zone(meter, directory, "energy_uj", error);
    }
    if (listing)
        closedir(listing);
    return fine;
}

/* "core" and "uncore" are parts of their package, and "psys" holds everything. "dram" is listed
 * under its package, but is not part of that figure. */
static bool open_powercap(struct energy_meter *meter, const char *root, struct error *error)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s/sys/class/powercap", root);
    *meter = (struct energy_meter){.source = "powercap", .microjoules_a_unit = 1};
    if (!add_zones_named(meter, parent, "package", error) ||
        !add_zones_named(meter, parent, meter->zone_count ? "dram" : "psys", error))
        return false;
    return meter->zone_count > 0 ||
           FAIL(error, "there are no energy counters in %s or %s/sys/cray/pm_counters", parent,
                root);
}

bool energy_open(struct energy_meter *meter, const char *root, struct error *error)
{
    char cray[PATH_MAX];
    snprintf(cray, sizeof cray, "%s/sys/cray/pm_counters", root);
    *meter = (struct energy_meter){.source = "pm_counters", .microjoules_a_unit = 1000000};
    if (add_zone(meter, cray, "energy", error) || open_powercap(meter, root, error))
        return true;
    energy_close(meter);
    return false;
}

uint64_t energy_read(struct energy_meter *meter)
{
    for (size_t i = 0; i < meter->zone_count; i++) {
        struct energy_zone *zone = &meter->zones[i];
        uint64_t now = 0;
        /* What a failed read misses is in the next one. */
        if (!sysfile_count(&now, "%s", zone->path))
            continue;
        if (now >= zone->last)
            meter->microjoules += (now - zone->last) * meter->microjoules_a_unit;
        else if (zone->range >= zone->last)
            meter->microjoules += (zone->range - zone->last + now) * meter->microjoules_a_unit;
        zone->last = now;
    }
    return meter->microjoules;
}

void energy_close(struct energy_meter *meter)
{
    for (; meter->zone_count > 0; meter->zone_count--)
        free(meter->zones[meter->zone_count - 1].path);
}
