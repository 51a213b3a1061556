/* An MPI library that takes a GPU's memory for the host's crashes, so it is asked first. */
#include "run/job/gpus.h"

#include "system/launch.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

/* `library` is a shell pattern. A library with `variables`, one for CUDA and one for ROCm, is aware
 * if that is above 0; the others have a query. */
static const struct awareness {
    const char *library, *variables[2], *remedies[2];
} libraries[] = {
    {"Open MPI*",
     {NULL},
     {"set OMPI_MCA_opal_cuda_support=true if it is only switched off, or build it --with-cuda",
      "build it --with-rocm, over a UCX that has ROCm"}},
    {"*CRAY MPICH*",
     {"MPICH_GPU_SUPPORT_ENABLED", "MPICH_GPU_SUPPORT_ENABLED"},
     {"set MPICH_GPU_SUPPORT_ENABLED=1, and build netbench with a craype-accel-nvidia module "
      "loaded, for the GTL library",
      "set MPICH_GPU_SUPPORT_ENABLED=1, and build netbench with a craype-accel-amd module loaded, "
      "for the GTL library"}},
    {"Intel?R? MPI*",
     {"I_MPI_OFFLOAD"},
     {"set I_MPI_OFFLOAD=1", "use an MPI library that has ROCm"}},
    {"MVAPICH2*",
     {"MV2_USE_CUDA", "MV2_USE_ROCM"},
     {"use MVAPICH2-GDR with MV2_USE_CUDA=1", "use MVAPICH2-GDR with MV2_USE_ROCM=1"}},
    {"MVAPICH*",
     {NULL},
     {"use a build for CUDA, such as MVAPICH-Plus", "use a build for ROCm, such as MVAPICH-Plus"}},
    {"MPICH*",
     {NULL},
     {"use an MPICH built --with-cuda, and leave MPIR_CVAR_ENABLE_GPU on",
      "use an MPICH built --with-hip, and leave MPIR_CVAR_ENABLE_GPU on"}},
    {"*", {NULL}, {"use one that is built for CUDA", "use one that is built for ROCm"}}};

/* The headers' macros say how a library was built, and not whether the support is on. */
static bool answers_yes(const char *name)
{
    int (*query)(void) = NULL;
    void *const found = dlsym(RTLD_DEFAULT, name);
    memcpy(&query, &found, sizeof query);
    return query && query() == 1;
}

bool mpi_is_gpu_aware(const char *library, enum device_kind device, struct error *error)
{
    const bool is_rocm = device == DEVICE_ROCM;
    const struct awareness *row = libraries;
    while (fnmatch(row->library, library, 0) != 0)
        row++;
    const char *variable = row->variables[is_rocm];
    const bool is_aware =
        variable  ? variable_number(variable) > 0
        : is_rocm ? answers_yes("MPIX_Query_rocm_support") || answers_yes("MPIX_Query_hip_support")
                  : answers_yes("MPIX_Query_cuda_support");
    return is_aware ||
           FAIL(error,
                "this MPI library (%.*s) is not GPU-aware: %s. --backend nccl needs no such "
                "library, and --assume-gpu-aware overrides its answer",
                (int)strcspn(library, ","), library, row->remedies[is_rocm]);
}
