! Jacobi sweeps in a module, with OpenMP.
module diffusion
  implicit none
  private
  public :: relax, residual
contains
  pure real(8) function blend(a, b, c)
    real(8), intent(in) :: a, b, c
    blend = (a + 2*b + c)/4 + 1d-9*sin(b)
  end function

  subroutine relax(u, v)
    real(8), intent(in) :: u(:)
    real(8), intent(out) :: v(:)
    integer :: i
    !$omp parallel do
    do i = 2, size(u) - 1
      v(i) = blend(u(i-1), u(i), u(i+1))
    end do
  end subroutine

  real(8) function residual(u, v)
    real(8), intent(in) :: u(:), v(:)
    residual = sum(exp(-abs(u - v)))
  end function
end module

program heat
  use diffusion
  implicit none
  real(8), allocatable :: u(:), v(:)
  real(8) :: total = 0
  integer :: step
  allocate(u(200000), v(200000))
  call random_number(u)
  v = u
  do step = 1, 60
    call relax(u, v)
    call relax(v, u)
    total = total + residual(u, v)
  end do
  print *, total
end program
