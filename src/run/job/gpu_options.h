/* What every command that measures is told of GPUs. */
#ifndef NETBENCH_RUN_JOB_GPU_OPTIONS_H
#define NETBENCH_RUN_JOB_GPU_OPTIONS_H

#include "plan/settings.h"

/* By local rank. */
struct gpu_list {
    size_t count;
    int indexes[256];
};

/* A run takes lists of the first three, and has here the most that they ask for. */
struct gpu_options {
    int device, backend; /* of enum device_kind and enum backend */
    uint64_t memory;     /* as the setting holds it */
    bool needs_aware_mpi, assumes_aware_mpi;
    struct gpu_list list;
};

bool parse_gpu_list(const char *text, void *field, struct error *error);

/* clang-format off */
/* Rows of an option table. `at` is where the struct above lies. */
#define GPU_OPTIONS(at)                                                                            \
    {"gpus", OPTION_CUSTOM, (at) + offsetof(struct gpu_options, list), "A,B,...",                  \
     .help = "the GPU of each rank of a host, among those it sees (default: 0,1,2,...)",           \
     .parse = parse_gpu_list},                                                                     \
    {"assume-gpu-aware", OPTION_FLAG, (at) + offsetof(struct gpu_options, assumes_aware_mpi),      \
     .help = "hand MPI the GPU's memory even if it says that it cannot take it"}
/* clang-format on */

/* Refuses what contradicts, and works out the rest. `has_device` is whether --device was given. */
bool gpu_options_settle(struct gpu_options *options, bool has_device, struct error *error);

/* For the commands that take one value of each. */
void gpu_options_apply(const struct gpu_options *options, struct variant *variant);

#endif
