! Control of the netbench profiler from Fortran; netbench.h describes each procedure. Compile this
! file with the program, since every compiler has a module format of its own. Trailing blanks are
! not part of a name.
module netbench
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_null_char
  implicit none
  private
  public :: netbench_profile_enable, netbench_profile_disable
  public :: netbench_profile_suspend, netbench_profile_resume
  public :: netbench_profile_is_active, netbench_profile_category_seconds, netbench_profile_report
  public :: netbench_region_begin, netbench_region_end, netbench_trace_kind

  interface
    subroutine netbench_profile_enable() bind(c)
    end subroutine
    subroutine netbench_profile_disable() bind(c)
    end subroutine
    subroutine netbench_profile_suspend() bind(c)
    end subroutine
    subroutine netbench_profile_resume() bind(c)
    end subroutine
    subroutine netbench_profile_report() bind(c)
    end subroutine
    integer(c_int) function c_is_active() bind(c, name='netbench_profile_is_active')
      import :: c_int
    end function
    real(c_double) function c_seconds(category) bind(c, name='netbench_profile_category_seconds')
      import :: c_char, c_double
      character(kind=c_char), intent(in) :: category(*)
    end function
    subroutine c_begin(name) bind(c, name='netbench_region_begin')
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine c_end(name) bind(c, name='netbench_region_end')
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    integer(c_int) function c_trace_kind(kinds, on) bind(c, name='netbench_trace_kind')
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: kinds(*)
      integer(c_int), value :: on
    end function
  end interface

contains

  logical function netbench_profile_is_active()
    netbench_profile_is_active = c_is_active() /= 0
  end function

  real(c_double) function netbench_profile_category_seconds(category)
    character(*), intent(in) :: category
    netbench_profile_category_seconds = c_seconds(trim(category) // c_null_char)
  end function

  subroutine netbench_region_begin(name)
    character(*), intent(in) :: name
    call c_begin(trim(name) // c_null_char)
  end subroutine

  subroutine netbench_region_end(name)
    character(*), intent(in) :: name
    call c_end(trim(name) // c_null_char)
  end subroutine

  integer function netbench_trace_kind(kinds, on)
    character(*), intent(in) :: kinds
    logical, intent(in) :: on
    netbench_trace_kind = c_trace_kind(trim(kinds) // c_null_char, merge(1_c_int, 0_c_int, on))
  end function

end module
