! qslash.h for Fortran 2018, which documents each name. Compile this file with the host.
!
! A handle is a type(c_ptr), and a communicator is the integer of `use mpi`. Arrays are passed as they are, with their
! indices in the reverse of C's order. Strings passed in end with c_null_char. An optional array left out is NULL.
module qslash
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(c)
        enumerator :: QSLASH_SUCCESS = 0, QSLASH_INVALID_ARGUMENT, QSLASH_FILE_ERROR, QSLASH_OUT_OF_MEMORY, &
            QSLASH_DEVICE_ERROR, QSLASH_NOT_CONVERGED, QSLASH_INTERNAL_ERROR
        enumerator :: QSLASH_BACKEND_AUTO = 0, QSLASH_BACKEND_CPU, QSLASH_BACKEND_GPU
        enumerator :: QSLASH_SIMD_AUTO = 0, QSLASH_SIMD_PORTABLE, QSLASH_SIMD_AVX2, QSLASH_SIMD_AVX512
        enumerator :: QSLASH_TRANSPORT_AUTO = 0, QSLASH_TRANSPORT_STAGED, QSLASH_TRANSPORT_MPI, QSLASH_TRANSPORT_DIRECT
        enumerator :: QSLASH_SILENT = 0, QSLASH_VERBOSE, QSLASH_DEBUG
        enumerator :: QSLASH_PRECISION_AUTO = 0, QSLASH_HALF, QSLASH_SINGLE, QSLASH_DOUBLE
        enumerator :: QSLASH_LEXICOGRAPHIC = 0, QSLASH_EVEN_ODD, QSLASH_ODD_EVEN
        enumerator :: QSLASH_DEGRAND_ROSSI = 0, QSLASH_UKQCD, QSLASH_CHIRAL
        enumerator :: QSLASH_HOST_DEFAULT = 0, QSLASH_HOST_MILC, QSLASH_HOST_QDP, QSLASH_HOST_CPS, &
            QSLASH_HOST_TMLQCD
        enumerator :: QSLASH_FILE_ILDG = 0, QSLASH_FILE_NERSC
        enumerator :: QSLASH_WILSON = 0, QSLASH_CLOVER, QSLASH_TWISTED_MASS, QSLASH_TWISTED_CLOVER, &
            QSLASH_DOUBLET, QSLASH_DOMAIN_WALL, QSLASH_MOBIUS, QSLASH_STAGGERED, QSLASH_ASQTAD, QSLASH_HISQ
        enumerator :: QSLASH_EVEN = 0, QSLASH_ODD, QSLASH_ALL_SITES
        enumerator :: QSLASH_FULL = 0, QSLASH_SCHUR_ASYMMETRIC, QSLASH_SCHUR_SYMMETRIC, QSLASH_HOP
        enumerator :: QSLASH_PLAIN = 0, QSLASH_ADJOINT, QSLASH_NORMAL
        enumerator :: QSLASH_METHOD_AUTO = 0, QSLASH_CG, QSLASH_BICGSTAB, QSLASH_GCR, QSLASH_MULTIGRID
        enumerator :: QSLASH_PROLONGATOR = 0, QSLASH_RESTRICTOR, QSLASH_COARSE_OPERATOR
        enumerator :: QSLASH_CONVERGED = 0, QSLASH_ITERATION_LIMIT, QSLASH_STAGNATED, QSLASH_CANCELLED
    end enum
    integer(c_int), parameter :: QSLASH_MAX_LS = 64, QSLASH_MAX_HISTORY = 16, QSLASH_MAX_SHIFTS = 64, &
        QSLASH_MAX_EIGENPAIRS = 4096, QSLASH_MAX_COLUMNS = 8192, QSLASH_MAX_LEVELS = 4

    type, bind(c) :: qslash_context_options
        integer(c_size_t) :: size
        integer(c_int) :: lattice(4), grid(4), position(4), backend, simd, device, verbosity, tune
        type(c_ptr) :: tune_cache
        integer(c_int) :: profile, self_exchange(4), transport
    end type

    type, bind(c) :: qslash_context_info
        integer(c_int) :: lattice(4), grid(4), local(4), origin(4)
        integer(c_size_t) :: local_volume
        integer(c_int) :: backend, threads
        character(kind=c_char) :: device(128)
    end type

    type, bind(c) :: qslash_profile_entry
        character(kind=c_char) :: name(64)
        integer(c_int64_t) :: calls
        real(c_double) :: seconds, bytes, flops
    end type

    type, bind(c) :: qslash_link_layout
        integer(c_int) :: order, directions(4), transposed, separate
        integer(c_size_t) :: site_bytes
        integer(c_int) :: staggered_phases
        complex(c_double_complex) :: boundary(4)
    end type

    type, bind(c) :: qslash_fermion_layout
        integer(c_int) :: order, basis, spin_fastest, separate, full_size
    end type

    type, bind(c) :: qslash_layout
        integer(c_size_t) :: size
        integer(c_int) :: precision, axes(4)
        type(qslash_link_layout) :: links
        type(qslash_fermion_layout) :: fermions
    end type

    type, bind(c) :: qslash_paths
        real(c_double) :: link, three_staple, five_staple, seven_staple, lepage, naik
    end type

    type, bind(c) :: qslash_file_info
        character(kind=c_char) :: format(16)
        integer(c_int) :: lattice(4), bits, has_checksum, has_plaquette
    end type

    type, bind(c) :: qslash_action
        integer(c_size_t) :: size
        integer(c_int) :: kind
        real(c_double) :: mass, kappa
        complex(c_double_complex) :: boundary(4)
        real(c_double) :: xi, csw_spatial, csw_temporal, mu, epsilon
        integer(c_int) :: open_boundaries
        real(c_double) :: cf, m5
        integer(c_int) :: ls
        complex(c_double_complex) :: b5(QSLASH_MAX_LS), c5(QSLASH_MAX_LS)
        real(c_double) :: u0, naik_epsilon
    end type

    type, bind(c) :: qslash_operator_info
        integer(c_int) :: components, slices, link_reals(3), temporal_gauge
    end type

    type, bind(c) :: qslash_matrix
        integer(c_int) :: form, parity, variant
        real(c_double) :: twisted_shift, real_shift
    end type

    type, bind(c) :: qslash_multigrid_options
        integer(c_size_t) :: size
        integer(c_int) :: levels, block(4, QSLASH_MAX_LEVELS - 1)
        integer(c_int), dimension(QSLASH_MAX_LEVELS - 1) :: vectors, setup_iterations, smoothing_steps, coarse_iterations
        real(c_double) :: coarse_mu
        type(c_funptr) :: progress
        type(c_ptr) :: user
    end type

    type, bind(c) :: qslash_multigrid_info
        integer(c_int) :: levels, lattice(4, QSLASH_MAX_LEVELS), components(QSLASH_MAX_LEVELS)
        real(c_double) :: coarse_mu
        integer(c_int) :: setups, refreshes
    end type

    type, bind(c) :: qslash_solver_options
        integer(c_size_t) :: size
        type(qslash_matrix) :: matrix
        real(c_double) :: tolerance, absolute_tolerance, heavy_quark_tolerance
        integer(c_int) :: max_iterations, method, precision, use_guess, history, max_batch, polynomial
        type(c_funptr) :: preconditioner, progress
        type(c_ptr) :: user, multigrid
    end type

    type, bind(c) :: qslash_result
        integer(c_int) :: stop, iterations
        real(c_double) :: residual, absolute_residual, heavy_quark_residual
        integer(c_int) :: method, final_method, precision, final_precision
    end type

    interface
        type(c_ptr) function qslash_last_error() bind(c)
            import
        end function
        type(c_ptr) function qslash_version() bind(c)
            import
        end function
        subroutine qslash_context_options_init_sized(options, size) bind(c)
            import
            type(qslash_context_options) :: options
            integer(c_size_t), value :: size
        end subroutine
        integer(c_int) function qslash_context_get_info(context, info) bind(c)
            import
            type(c_ptr), value :: context
            type(qslash_context_info) :: info
        end function
        integer(c_int) function qslash_context_set_stream(context, stream) bind(c)
            import
            type(c_ptr), value :: context, stream
        end function
        integer(c_int) function qslash_context_synchronize(context) bind(c)
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function qslash_context_release_workspace(context) bind(c)
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function qslash_context_get_profile(context, entries, capacity, count) bind(c)
            import
            type(c_ptr), value :: context
            type(qslash_profile_entry), optional :: entries(*)
            integer(c_int), value :: capacity
            integer(c_int) :: count
        end function
        subroutine qslash_context_destroy(context) bind(c)
            import
            type(c_ptr) :: context
        end subroutine
        subroutine qslash_layout_init_sized(layout, host, size) bind(c)
            import
            type(qslash_layout) :: layout
            integer(c_int), value :: host
            integer(c_size_t), value :: size
        end subroutine
        integer(c_int) function qslash_context_set_layout(context, layout) bind(c)
            import
            type(c_ptr), value :: context
            type(qslash_layout), intent(in) :: layout
        end function
        integer(c_int) function qslash_gauge_create(context, gauge) bind(c)
            import
            type(c_ptr), value :: context
            type(c_ptr) :: gauge
        end function
        integer(c_int) function qslash_gauge_load(gauge, links) bind(c)
            import
            type(c_ptr), value :: gauge
            type(*), intent(in) :: links(*)
        end function
        integer(c_int) function qslash_gauge_store(gauge, links) bind(c)
            import
            type(c_ptr), value :: gauge
            type(*) :: links(*)
        end function
        integer(c_int) function qslash_gauge_formula(gauge, seed) bind(c)
            import
            type(c_ptr), value :: gauge
            integer(c_int64_t), value :: seed
        end function
        integer(c_int) function qslash_gauge_heatbath(gauge, beta, seed, first_sweep, sweeps) bind(c)
            import
            type(c_ptr), value :: gauge
            real(c_double), value :: beta
            integer(c_int64_t), value :: seed
            integer(c_int), value :: first_sweep, sweeps
        end function
        integer(c_int) function qslash_gauge_smear(gauge, paths, fat, lng) bind(c)
            import
            type(c_ptr), value :: gauge, fat, lng
            type(qslash_paths), intent(in) :: paths
        end function
        integer(c_int) function qslash_gauge_project(gauge) bind(c)
            import
            type(c_ptr), value :: gauge
        end function
        integer(c_int) function qslash_gauge_plaquette(gauge, plaquette) bind(c)
            import
            type(c_ptr), value :: gauge
            real(c_double) :: plaquette
        end function
        integer(c_int) function qslash_gauge_plaquette_parts(gauge, spatial, temporal) bind(c)
            import
            type(c_ptr), value :: gauge
            real(c_double) :: spatial, temporal
        end function
        subroutine qslash_gauge_destroy(gauge) bind(c)
            import
            type(c_ptr) :: gauge
        end subroutine
        integer(c_int) function qslash_gauge_read(gauge, path) bind(c)
            import
            type(c_ptr), value :: gauge
            character(kind=c_char), intent(in) :: path(*)
        end function
        integer(c_int) function qslash_gauge_write(gauge, path, format) bind(c)
            import
            type(c_ptr), value :: gauge
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), value :: format
        end function
        integer(c_int) function qslash_scidac_write(context, path, data, components, records, description) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*), description(*)
            real(c_double), intent(in) :: data(*)
            integer(c_int), value :: components, records
        end function
        integer(c_int) function qslash_scidac_read(context, path, data, components, records) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            real(c_double) :: data(*)
            integer(c_int), value :: components, records
        end function
        subroutine qslash_action_init_sized(action, kind, size) bind(c)
            import
            type(qslash_action) :: action
            integer(c_int), value :: kind
            integer(c_size_t), value :: size
        end subroutine
        integer(c_int) function qslash_operator_create(gauge, action, op) bind(c)
            import
            type(c_ptr), value :: gauge
            type(qslash_action), intent(in) :: action
            type(c_ptr) :: op
        end function
        integer(c_int) function qslash_operator_update(op, action) bind(c)
            import
            type(c_ptr), value :: op
            type(qslash_action), intent(in) :: action
        end function
        integer(c_int) function qslash_operator_get_info(op, info) bind(c)
            import
            type(c_ptr), value :: op
            type(qslash_operator_info) :: info
        end function
        integer(c_int) function qslash_operator_set_clover(op, clover) bind(c)
            import
            type(c_ptr), value :: op
            type(*), intent(in), optional :: clover(*)
        end function
        integer(c_int) function qslash_operator_trace_log(op, trace_log) bind(c)
            import
            type(c_ptr), value :: op
            real(c_double) :: trace_log(2)
        end function
        integer(c_int) function qslash_operator_set_fat_links(op, fat, lng) bind(c)
            import
            type(c_ptr), value :: op
            type(*), intent(in), optional :: fat(*), lng(*)
        end function
        integer(c_int) function qslash_operator_get_fat_links(op, fat, lng) bind(c)
            import
            type(c_ptr), value :: op
            type(*) :: fat(*), lng(*)
        end function
        subroutine qslash_operator_destroy(op) bind(c)
            import
            type(c_ptr) :: op
        end subroutine
        integer(c_int) function qslash_apply(op, matrix, out, in, columns) bind(c)
            import
            type(c_ptr), value :: op
            type(qslash_matrix), value :: matrix
            type(*) :: out(*)
            type(*), intent(in) :: in(*)
            integer(c_int), value :: columns
        end function
        integer(c_int) function qslash_field_create(op, sites, columns, precision, field) bind(c)
            import
            type(c_ptr), value :: op
            integer(c_int), value :: sites, columns, precision
            type(c_ptr) :: field
        end function
        integer(c_int) function qslash_field_load(field, data) bind(c)
            import
            type(c_ptr), value :: field
            type(*), intent(in) :: data(*)
        end function
        integer(c_int) function qslash_field_store(field, data) bind(c)
            import
            type(c_ptr), value :: field
            type(*) :: data(*)
        end function
        integer(c_int) function qslash_field_formula(field, seed) bind(c)
            import
            type(c_ptr), value :: field
            integer(c_int64_t), value :: seed
        end function
        integer(c_int) function qslash_apply_field(op, matrix, out, in) bind(c)
            import
            type(c_ptr), value :: op, out, in
            type(qslash_matrix), value :: matrix
        end function
        subroutine qslash_field_destroy(field) bind(c)
            import
            type(c_ptr) :: field
        end subroutine
        subroutine qslash_multigrid_options_init_sized(options, size) bind(c)
            import
            type(qslash_multigrid_options) :: options
            integer(c_size_t), value :: size
        end subroutine
        integer(c_int) function qslash_multigrid_create(op, options, multigrid) bind(c)
            import
            type(c_ptr), value :: op
            type(qslash_multigrid_options), intent(in) :: options
            type(c_ptr) :: multigrid
        end function
        integer(c_int) function qslash_multigrid_refresh(multigrid) bind(c)
            import
            type(c_ptr), value :: multigrid
        end function
        integer(c_int) function qslash_multigrid_get_info(multigrid, info) bind(c)
            import
            type(c_ptr), value :: multigrid
            type(qslash_multigrid_info) :: info
        end function
        integer(c_int) function qslash_multigrid_apply(multigrid, part, level, out, in, columns) bind(c)
            import
            type(c_ptr), value :: multigrid
            integer(c_int), value :: part, level, columns
            type(*) :: out(*)
            type(*), intent(in) :: in(*)
        end function
        subroutine qslash_multigrid_destroy(multigrid) bind(c)
            import
            type(c_ptr) :: multigrid
        end subroutine
        subroutine qslash_solver_options_init_sized(options, size) bind(c)
            import
            type(qslash_solver_options) :: options
            integer(c_size_t), value :: size
        end subroutine
        integer(c_int) function qslash_solver_create(op, options, solver) bind(c)
            import
            type(c_ptr), value :: op
            type(qslash_solver_options), intent(in) :: options
            type(c_ptr) :: solver
        end function
        integer(c_int) function qslash_solve(solver, x, b, columns, results) bind(c)
            import
            type(c_ptr), value :: solver
            type(*) :: x(*)
            type(*), intent(in) :: b(*)
            integer(c_int), value :: columns
            type(qslash_result), optional :: results(*)
        end function
        integer(c_int) function qslash_solve_field(solver, x, b, results) bind(c)
            import
            type(c_ptr), value :: solver, x, b
            type(qslash_result), optional :: results(*)
        end function
        integer(c_int) function qslash_solve_4d(solver, propagator, midpoint, source, columns, results) bind(c)
            import
            type(c_ptr), value :: solver
            type(*) :: propagator(*)
            type(*), optional :: midpoint(*)
            type(*), intent(in) :: source(*)
            integer(c_int), value :: columns
            type(qslash_result), optional :: results(*)
        end function
        integer(c_int) function qslash_solve_shifted(solver, x, b, count, shifts, tolerances, results) bind(c)
            import
            type(c_ptr), value :: solver
            type(*) :: x(*)
            type(*), intent(in) :: b(*)
            integer(c_int), value :: count
            real(c_double), intent(in) :: shifts(*)
            real(c_double), intent(in), optional :: tolerances(*)
            type(qslash_result), optional :: results(*)
        end function
        integer(c_int) function qslash_solver_find_eigenpairs(solver, count, tolerance, values, vectors) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int), value :: count
            real(c_double), value :: tolerance
            real(c_double) :: values(*)
            type(*), optional :: vectors(*)
        end function
        integer(c_int) function qslash_solver_set_eigenvectors(solver, count, vectors) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int), value :: count
            type(*), intent(in), optional :: vectors(*)
        end function
        subroutine qslash_solver_destroy(solver) bind(c)
            import
            type(c_ptr) :: solver
        end subroutine
        integer(c_int) function qslash_context_create(comm, options, context) &
            bind(c, name='qslash_context_create_fortran')
            import
            integer(c_int), value :: comm
            type(qslash_context_options), intent(in) :: options
            type(c_ptr) :: context
        end function
        integer(c_int) function qslash_file_probe(comm, path, lattice, info) &
            bind(c, name='qslash_file_probe_fortran')
            import
            integer(c_int), value :: comm
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int), intent(in), optional :: lattice(*)
            type(qslash_file_info) :: info
        end function
    end interface

    ! The text that a C pointer or a struct's array of characters holds.
    interface qslash_string
        module procedure from_pointer, from_array
    end interface
    private :: from_pointer, from_array

contains

    subroutine qslash_context_options_init(options)
        type(qslash_context_options), intent(out) :: options
        call qslash_context_options_init_sized(options, c_sizeof(options))
    end subroutine

    subroutine qslash_layout_init(layout, host)
        type(qslash_layout), intent(out) :: layout
        integer(c_int), intent(in) :: host
        call qslash_layout_init_sized(layout, host, c_sizeof(layout))
    end subroutine

    subroutine qslash_action_init(action, kind)
        type(qslash_action), intent(out) :: action
        integer(c_int), intent(in) :: kind
        call qslash_action_init_sized(action, kind, c_sizeof(action))
    end subroutine

    subroutine qslash_multigrid_options_init(options)
        type(qslash_multigrid_options), intent(out) :: options
        call qslash_multigrid_options_init_sized(options, c_sizeof(options))
    end subroutine

    subroutine qslash_solver_options_init(options)
        type(qslash_solver_options), intent(out) :: options
        call qslash_solver_options_init_sized(options, c_sizeof(options))
    end subroutine

    function from_array(characters) result(text)
        character(kind=c_char), intent(in) :: characters(:)
        character(:), allocatable :: text
        integer :: i
        text = ''
        do i = 1, size(characters)
            if (characters(i) == c_null_char) exit
            text = text//characters(i)
        end do
    end function

    function from_pointer(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(address, characters, [huge(0)])
        text = from_array(characters)
    end function

end module
