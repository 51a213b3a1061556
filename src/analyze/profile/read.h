/* From the JSON of a profile's records to their structs. */
#ifndef NETBENCH_ANALYZE_PROFILE_READ_H
#define NETBENCH_ANALYZE_PROFILE_READ_H

#include "analyze/model/results.h"

#include <jansson.h>

/* Adds the record to the run's profile, if its type is one of a profile's. */
bool profile_take(struct arena *arena, struct run *run, const char *type, json_t *json,
                  struct error *error);

#endif
