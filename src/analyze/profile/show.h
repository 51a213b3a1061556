/* What `show` prints of a profile. */
#ifndef NETBENCH_ANALYZE_PROFILE_SHOW_H
#define NETBENCH_ANALYZE_PROFILE_SHOW_H

#include "analyze/model/results.h"
#include "records/writers.h"

/* Nothing as JSON Lines, where the file's own lines go out. Nothing but a warning as CSV beside
 * runs of other kinds, whose columns differ. */
void show_profile(FILE *out, struct output_style style, struct results *results,
                  const struct run *run);

/* `first` brings the header. */
void write_profile_csv(FILE *out, const struct run *run, bool first);

#endif
