! The same calls through mpif.h, the mpi module (-DMODULE) or mpi_f08 (-DF08).
program fortran
#ifdef REGIONS
  use netbench
#endif
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
  type(MPI_File) :: file
#elif defined(MODULE)
  use mpi
  implicit none
  integer :: request, file
#else
  implicit none
  include 'mpif.h'
  integer :: request, file
#endif
  integer :: code, rank, ranks, i, sums(3), room(10)

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, code)
#ifdef REGIONS
  call netbench_region_begin('solve   ')
#endif
  do i = 1, 5
    sums = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
    if (any(sums /= ranks * (ranks + 1) / 2)) error stop 'wrong sum'
    call MPI_Barrier(MPI_COMM_WORLD, code) ! the first barrier
    if (i <= 2) call MPI_Barrier(MPI_COMM_WORLD, code) ! the second barrier
  end do
#ifdef REGIONS
  call netbench_region_end('solve')
  if (netbench_profile_category_seconds('barrier ') <= 0) error stop 'no time in barriers'
  call netbench_profile_suspend()
  if (netbench_profile_is_active()) error stop 'still active'
  call netbench_profile_resume()
#endif
  call MPI_Irecv(room, 10, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, code)
  call MPI_Send(sums, 2, MPI_INTEGER, mod(rank + 1, ranks), 0, MPI_COMM_WORLD, code)
  call MPI_Wait(request, MPI_STATUS_IGNORE, code)
  call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, code)
  call MPI_File_write_all(file, sums, 3, MPI_INTEGER, MPI_STATUS_IGNORE, code)
  call MPI_File_close(file, code)
  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD, code)
  call MPI_Finalize(code)
end program
