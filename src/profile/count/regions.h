/* The named regions of all of this rank's threads. netbench.h declares how they begin and end. */
#ifndef NETBENCH_PROFILE_COUNT_REGIONS_H
#define NETBENCH_PROFILE_COUNT_REGIONS_H

#include "profile/state/rows.h"

void regions_discard(void);

/* `scale` turns the meter's readings into seconds or joules. */
void regions_rows(double scale, struct rows *rows);

#endif
