/* netbench.h, for the files that define its functions. */
#ifndef NETBENCH_PROFILE_STATE_PUBLIC_H
#define NETBENCH_PROFILE_STATE_PUBLIC_H

#pragma GCC visibility push(default)
#include "profile/include/netbench.h"
#pragma GCC visibility pop

#endif
