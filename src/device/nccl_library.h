/* NCCL, or RCCL on AMD's GPUs. */
#ifndef NETBENCH_DEVICE_NCCL_LIBRARY_H
#define NETBENCH_DEVICE_NCCL_LIBRARY_H

#include "device/library.h"
#include "device/nccl_calls.h"
#include "plan/settings.h"

/* All of it is valid once nccl_load has succeeded. */
extern struct nccl_library {
    NCCL_CALLS(CALL_POINTER)
    const char *title;
    char version[48]; /* "NCCL 2.27.3" */
} nccl;

bool nccl_load(enum device_kind device, struct error *error);

/* One line on a call's result. */
struct error nccl_explain(unsigned code);

#endif
