/* The GPUs of a job: each rank takes one, and all learn whether they can be used. */
#ifndef NETBENCH_RUN_JOB_GPUS_H
#define NETBENCH_RUN_JOB_GPUS_H

#include "device/runtime.h"
#include "run/job/job.h"

/* Before MPI_Init, in which some libraries look for the rank's GPU. It keeps any error. */
void gpus_start(struct job *job);

/* Collective, and true at once without a device. False, with one line and the remedy, if any rank
 * lacks a driver, a GPU or a library that can use it. Warns of GPUs that are shared or far away. */
bool gpus_check(struct job *job, struct error *error);

bool gpus_are_one(const struct job *job, int rank, int other);

/* False if NCCL is asked for, and two of these ranks have one GPU: that is no fault of a link. */
bool gpus_suit_nccl(const struct job *job, const int *ranks, size_t count, struct error *error);

/* Sets the record's GPUs, on rank 0, and its NCCL. */
void gpus_describe(const struct job *job, struct run_record *run);

void gpus_free(struct job *job);

/* gpu_aware.c, after MPI_Init: whether the MPI library says that it takes such a GPU's memory. */
bool mpi_is_gpu_aware(const char *library, enum device_kind device, struct error *error);

#endif
