/* The energy that this host has used, from Cray's pm_counters or Linux powercap (RAPL). */
#ifndef NETBENCH_SYSTEM_ENERGY_H
#define NETBENCH_SYSTEM_ENERGY_H

#include "base/base.h"

enum { ENERGY_ZONE_LIMIT = 64 };

struct energy_zone {
    char *path;
    uint64_t last;
    uint64_t range; /* at which the counter wraps; 0 if unknown */
};

struct energy_meter {
    const char *source; /* "pm_counters" or "powercap" */
    uint64_t microjoules_a_unit, microjoules;
    struct energy_zone zones[ENERGY_ZONE_LIMIT];
    size_t zone_count;
};

/* Chooses counters that do not overlap: the Cray node's, or else each processor package and its
 * memory, or else the platform's. Fails unless all of those can be read. */
bool energy_open(struct energy_meter *meter, const char *root, struct error *error);

/* Microjoules since energy_open. A powercap counter can wrap within minutes, and the meter must be
 * read at least once between two wraps. */
uint64_t energy_read(struct energy_meter *meter);

void energy_close(struct energy_meter *meter);

#endif
