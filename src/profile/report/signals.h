/* Puts the profiler in front of whatever the program does on SIGTERM and SIGINT. A signal that it
 * ignores is left alone. One thread at a time. */
#ifndef NETBENCH_PROFILE_REPORT_SIGNALS_H
#define NETBENCH_PROFILE_REPORT_SIGNALS_H

/* Again and again, since the program may set a handler at any time. */
void signals_watch(void);
void signals_release(void);

#endif
