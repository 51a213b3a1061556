/* The terminal that a person is watching, for text that must stay out of logs. */
#ifndef NETBENCH_SYSTEM_TERMINAL_H
#define NETBENCH_SYSTEM_TERMINAL_H

/* A new descriptor for the terminal that standard error ends up on, or -1. Launchers give their
 * ranks a pipe, so this looks through pipes to the launcher's own standard error. */
int terminal_open(void);

#endif
