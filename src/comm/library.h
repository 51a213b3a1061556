/* What the MPI library at hand offers. This directory holds the MPI code that the benchmark and
 * the profiler share. */
#ifndef NETBENCH_COMM_LIBRARY_H
#define NETBENCH_COMM_LIBRARY_H

#include <mpi.h>
#include <stddef.h>

/* Shared code calls MPI as LIBRARY(MPI_Name). Inside the profiler that is the PMPI entry, so its
 * own traffic is not profiled; in the benchmark it is the plain one, which tools can intercept. */
#ifdef NETBENCH_PROFILER
#define LIBRARY(call) P##call
#else
#define LIBRARY(call) call
#endif

/* SimGrid: all ranks share one process, time is simulated, and there is no MPI_T. */
#ifdef SMPI_H
#define SIMULATED 1
#else
#define SIMULATED 0
#endif

#define HAVE_LARGE_COUNTS (MPI_VERSION >= 4)
#define HAVE_MPI41 (100 * MPI_VERSION + MPI_SUBVERSION >= 401)

/* Persistent collectives and partitioned sends. Open MPI 5 has them, but reports MPI 3.1. */
#if MPI_VERSION >= 4 || (defined OMPI_MAJOR_VERSION && OMPI_MAJOR_VERSION >= 5)
#define HAVE_MPI4_REQUESTS 1
#else
#define HAVE_MPI4_REQUESTS 0
#endif

/* The first line of the library's description of itself, with its blanks tidied. */
void library_version(char *text, size_t size);

#endif
