! Each kind of Fortran routine. relax makes 100 allocations, and the others one each.
module solver
  implicit none
contains
  subroutine relax(count, total)
    integer, intent(in) :: count
    real(8), intent(inout) :: total
    real(8), allocatable :: values(:)
    integer :: round
    do round = 1, 100
      allocate(values(count))
      call random_number(values)
      total = total + sum(values)
      deallocate(values)
    end do
    call inner()
  contains
    subroutine inner()
      real(8), pointer :: more(:)
      allocate(more(count))
      call random_number(more)
    end subroutine
  end subroutine
end module

subroutine legacy(count)
  implicit none
  integer, intent(in) :: count
  real(8), pointer :: values(:)
  !$omp parallel num_threads(2) private(values)
  allocate(values(count))
  call random_number(values)
  !$omp end parallel
end subroutine

program heat
  use solver
  implicit none
  real(8) :: total = 0
  real(8), pointer :: own(:)
  allocate(own(10))
  call random_number(own)
  call relax(500, total)
  call legacy(100)
end program
