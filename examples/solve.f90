! A complete Fortran host: solves the Wilson system D x = b on its own arrays, and checks the residual itself.
program solve
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi
    use qslash
    implicit none

    type(qslash_context_options) :: options
    type(qslash_context_info) :: info
    type(qslash_action) :: action
    type(qslash_solver_options) :: settings
    type(qslash_result) :: results(1)
    type(c_ptr) :: context, gauge, op, solver
    ! Fortran's first index is the fastest: (column, row, direction, site) and (colour, spin, site).
    complex(c_double_complex), allocatable :: links(:, :, :, :), b(:, :, :), x(:, :, :), dx(:, :, :)
    real(c_double) :: angle, residual
    integer :: rank, error, site, mu

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)

    call qslash_context_options_init(options)
    options%lattice = [8, 8, 8, 8]
    call check(qslash_context_create(MPI_COMM_WORLD, options, context))
    call check(qslash_context_get_info(context, info))

    allocate (links(3, 3, 4, info%local_volume), source=(0d0, 0d0))
    allocate (b(3, 4, info%local_volume), source=(0d0, 0d0))
    allocate (x, dx, mold=b)
    ! A real host has its own links. These are diag(e^{ia}, e^{-ia}, 1), with an angle that varies from link to link.
    do site = 1, size(links, 4)
        do mu = 1, 4
            angle = 0.5d0*sin(4d0*site + mu)
            links(1, 1, mu, site) = exp((0d0, 1d0)*angle)
            links(2, 2, mu, site) = exp((0d0, -1d0)*angle)
            links(3, 3, mu, site) = 1
        end do
    end do
    if (rank == 0) b(1, 1, 1) = 1 ! a point source at the origin, so |b| = 1

    call check(qslash_gauge_create(context, gauge))
    call check(qslash_gauge_load(gauge, links))
    call qslash_action_init(action, QSLASH_WILSON)
    action%mass = 0.1d0
    call check(qslash_operator_create(gauge, action, op))
    call qslash_solver_options_init(settings)
    settings%tolerance = 1d-10
    call check(qslash_solver_create(op, settings, solver))
    call check(qslash_solve(solver, x, b, 1, results))

    call check(qslash_apply(op, settings%matrix, dx, x, 1))
    residual = sum(abs(b - dx)**2)
    call MPI_Allreduce(MPI_IN_PLACE, residual, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    residual = sqrt(residual)
    if (rank == 0) print '(a, ": ", i0, " iterations, |b - D x| / |b| =", es9.2)', &
        qslash_string(info%device), results(1)%iterations, residual

    call qslash_solver_destroy(solver)
    call qslash_operator_destroy(op)
    call qslash_gauge_destroy(gauge)
    call qslash_context_destroy(context)
    call MPI_Finalize(error)
    if (.not. residual <= settings%tolerance) error stop 1

contains

    ! Every rank gets the same status, so all of them leave together.
    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == QSLASH_SUCCESS) return
        write (error_unit, '(2a)') 'qslash: ', qslash_string(qslash_last_error())
        call MPI_Finalize(error)
        error stop 1
    end subroutine

end program
