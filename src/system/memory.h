/* How much memory there is to use. Each gives UINT64_MAX where nothing limits it or is known. */
#ifndef NETBENCH_SYSTEM_MEMORY_H
#define NETBENCH_SYSTEM_MEMORY_H

#include "base/base.h"

/* What the host, and every cgroup (version 1 or 2) around this process, still has free. */
uint64_t memory_free_bytes(const char *root);

/* What ulimit -v and ulimit -d still allow this process. */
uint64_t memory_address_room(const char *root);

/* What /dev/shm has free. Libraries put allocated windows there, and crash when it runs out. */
uint64_t memory_shared_room(const char *root);

#endif
