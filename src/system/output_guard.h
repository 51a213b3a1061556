/* The one guard between any command's output and a file that holds measurements. */
#ifndef NETBENCH_SYSTEM_OUTPUT_GUARD_H
#define NETBENCH_SYSTEM_OUTPUT_GUARD_H

#include "base/base.h"

enum file_content {
    CONTENT_NOTHING, /* or only blank lines */
    CONTENT_RECORDS, /* that start with a run record, however an editor or jq has spaced it */
    CONTENT_RESULTS, /* of netbench in any other form: records among other text, a CSV, a trace */
    CONTENT_OTHER
};

/* Judged by the file's start. */
enum file_content file_content(int descriptor);

/* False if writing `path` afresh would destroy netbench's results. A shell pattern after an option,
 * as in --junit *.jsonl, is how that happens. */
bool output_may_replace(const char *path, struct error *error);

/* The error of the above, for results that the caller has recognised. Returns false. */
bool refuse_to_replace(const char *path, struct error *error);

#endif
