/* Control of the netbench profiler from inside a program. Link with -lnetbench-profile, ahead of
 * the MPI library. Any thread may call these, also before MPI_Init, and only the report is
 * collective. */
#ifndef NETBENCH_H
#define NETBENCH_H

#ifdef __cplusplus
extern "C" {
#endif

/* The profiler starts enabled. Disabling it discards what this rank has counted, and nothing but
 * enabling it makes it count again. */
void netbench_profile_enable(void);
void netbench_profile_disable(void);

/* These keep what has been counted, like MPI_Pcontrol(0) and MPI_Pcontrol(1). */
void netbench_profile_suspend(void);
void netbench_profile_resume(void);

/* 1 if the profiler is enabled and not suspended, and otherwise 0. */
int netbench_profile_is_active(void);

/* This rank's time so far in "gather", "scatter", "reduce", "broadcast", "all-to-all", "wait",
 * "point-to-point", "barrier", "one-sided" or "other". -1 for any other name. */
double netbench_profile_category_seconds(const char *category);

/* Collective over MPI_COMM_WORLD. Prints the report so far, and discards nothing. */
void netbench_profile_report(void);

/* Regions nest and may recurse. Each thread ends the ones that it began. The name is copied. */
void netbench_region_begin(const char *name);
void netbench_region_end(const char *name);

/* Switches kinds of state, such as "wait,region", on or off in this rank's trace, if there is one.
 * Returns 0, or -1 and changes nothing if one of them is not a kind. */
int netbench_trace_kind(const char *kinds, int on);

#ifdef __cplusplus
}
#endif

#endif
