/* Which series a user means by a kernel's name and NAME=VALUE settings, and why there is none. */
#ifndef NETBENCH_ANALYZE_LIMITS_SELECT_H
#define NETBENCH_ANALYZE_LIMITS_SELECT_H

#include "analyze/limits/limit.h"
#include "analyze/model/results.h"

/* By kernel and settings. A setting that the series does not record is at its default. */
bool limit_selects(const struct limit *limit, const struct case_record *series);

/* "no kernel 'x'", with the one that was likely meant, or else those that the systems have. */
struct long_text describe_missing_kernel(const struct system *systems, size_t count,
                                         const char *name);

/* Which part of the limit the system has no case for: its kernel, a setting, or else `bytes`. */
struct long_text describe_missing_case(const struct system *system, const struct limit *limit,
                                       uint64_t bytes);

#endif
