/* Fortran programs. Their MPI library's Fortran layer translates handles, strings and MPI_IN_PLACE
 * and then calls the C library, but Open MPI's, and part of MPICH's mpi_f08, call PMPI_Name, which
 * no wrapper sees. Pointing those calls at the wrappers covers mpif.h, mpi and mpi_f08 alike,
 * counts each call once, and needs no Fortran compiler. */
#ifndef NETBENCH_PROFILE_COUNT_FORTRAN_H
#define NETBENCH_PROFILE_COUNT_FORTRAN_H

#include "base/base.h"

/* Does that for the Fortran layers that are loaded. Before other threads call MPI. */
void fortran_rebind(void);

/* The addresses between which all of those layers lie. */
extern uintptr_t fortran_layers_start, fortran_layers_size;

static inline bool may_be_in_a_fortran_layer(const void *address)
{
    return (uintptr_t)address - fortran_layers_start < fortran_layers_size;
}

bool is_in_a_fortran_layer(const void *address);

/* For a wrapper with that return address and frame: where the program called the Fortran layer.
 * The address itself if it is in no layer after all, or the stack cannot be followed. */
const void *fortran_caller(const void *return_address, const void *frame);

#endif
