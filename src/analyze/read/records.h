/* From the JSON of our run and case records to their structs. Fields that are absent or not known
 * are ignored; one of the wrong type is an error. */
#ifndef NETBENCH_ANALYZE_READ_RECORDS_H
#define NETBENCH_ANALYZE_READ_RECORDS_H

#include "analyze/read/reader.h"

#include <jansson.h>

bool run_from_json(struct reader *reader, json_t *json, struct run_record *run,
                   struct error *error);
bool case_from_json(struct reader *reader, json_t *json, struct case_record *record,
                    struct error *error);

#endif
