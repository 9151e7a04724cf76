# GoogleTest is linked statically, so that the executable can be copied to a machine with a GPU.
gtest = dependency('gtest', static: true, required: get_option('tests'))
mpirun = find_program('mpirun', required: get_option('tests'))
if not gtest.found() or not mpirun.found()
  subdir_done()
endif

# The reference does nearly all the arithmetic. The rest is optimised less, to compile sooner.
reference = static_library('reference', 'reference/fields.cpp', 'reference/links.cpp', 'reference/operator.cpp',
  include_directories: public_include, dependencies: [mpi, dependency('eigen3', include_type: 'system')],
  override_options: optimised ? ['optimization=2'] : [], build_by_default: false)

suite = executable('qslash-tests',
  'main.cpp', 'support/actions.cpp', 'support/dirac.cpp', 'support/job.cpp', 'support/lattice.cpp',
  'support/solver.cpp',
  'backend/tuner_test.cpp',
  'comm/halo_test.cpp', 'comm/many_ranks_test.cpp',
  'dirac/derived_terms_test.cpp', 'dirac/known_answers_test.cpp', 'dirac/matrices_test.cpp',
  'dslash/storage_test.cpp',
  'gauge/gauge_test.cpp',
  'interfaces/c_api_test.cpp', 'interfaces/layout_test.cpp', 'interfaces/long_job_test.cpp',
  'interfaces/milc_test.cpp', 'interfaces/older_host_test.cpp', 'interfaces/one_rank_fails_test.cpp',
  'interfaces/qdpxx_test.cpp', 'interfaces/ranks_disagree_test.cpp',
  'io/damaged_files_test.cpp', 'io/files_test.cpp',
  'multigrid/levels_test.cpp', 'multigrid/solves_test.cpp',
  'solver/methods_test.cpp', 'solver/polynomial_test.cpp', 'solver/solve_test.cpp', 'solver/spectrum_test.cpp',
  include_directories: [lib_include, 'interfaces/qdp'], link_with: reference,
  override_options: optimised ? ['optimization=1'] : [],
  cpp_pch: 'pch/tests.hpp', cpp_args: lib_args, dependencies: [qslash_dep, milc_dep, cuda_runtime, openmp, fmt, gtest])
outside_mpi = executable('outside-mpi', 'interfaces/outside_mpi.c', dependencies: qslash_dep)
# .ci/sanitize builds and runs it.
if not optimised and cpp.get_id() == 'clang'
  executable('fuzz-readers', 'io/fuzz_readers.cpp', io_sources, '../lib/comm/communicator.cpp',
    '../lib/comm/process_grid.cpp', include_directories: [public_include, lib_include], link_with: reference,
    dependencies: [lib_dependencies, gtest], cpp_args: '-fsanitize=fuzzer', link_args: '-fsanitize=fuzzer')
endif

gauge_files = get_option('gauge_files') == '' ? '' : meson.project_source_root() / get_option('gauge_files')

# mpirun looks like a terminal to GoogleTest, whose colours would hide the summary that ./check counts.
one_rank = {'QSLASH_GAUGE_FILES': gauge_files, 'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
            'GTEST_COLOR': 'no'}
# Several ranks may share few cores, so each has one thread and yields while it waits.
several_ranks = one_rank + {'OMP_NUM_THREADS': '1', 'OMPI_MCA_mpi_yield_when_idle': '1',
                            'OMPI_ALLOW_RUN_AS_ROOT': '1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1'}

test('suite on 1 rank', suite, env: one_rank, is_parallel: false, timeout: 1200)
test('suite on 2 ranks', mpirun, args: ['--oversubscribe', '-n', '2', suite], env: several_ranks, is_parallel: false,
     timeout: 1200)
# These take long when four ranks share two cores, so they run on one rank and on two only.
slow = 'Solve.*:Methods.*:MultiShift.*:Eigensolver.*:Deflation.*:Chebyshev.*:InnerPrecisions.*:Refresh.*:LongJob.*'
test('suite on 4 ranks', mpirun, args: ['--oversubscribe', '-n', '4', suite, '--gtest_filter=-' + slow],
     env: several_ranks, is_parallel: false, timeout: 1200)
# With AVX2, this lattice's rounding derails a CG that stays in single precision below a residual of 1e-15.
test('stagnation on 4 ranks', mpirun, env: several_ranks, is_parallel: false, timeout: 1200,
     args: ['--oversubscribe', '-n', '4', suite, '--gtest_filter=Solve.UnreachableToleranceEndsAsStagnated/*'])
test('halos on 3 ranks', mpirun, env: several_ranks, is_parallel: false, timeout: 1200,
     args: ['--oversubscribe', '-n', '3', suite, '--gtest_filter=SolvesOnManyRanks.*:Transports.*:Halos.WorkO*Grid/*'])
test('outside MPI', mpirun, args: ['--oversubscribe', '-n', '2', outside_mpi], env: several_ranks, is_parallel: false)
test('manual', find_program('docs_test.sh'))
test('example', solve_example, env: one_rank, is_parallel: false, timeout: 120)
test('installation', find_program('interfaces/install_test.sh'),
     args: [meson.project_build_root(), get_option('prefix'), get_option('libdir')],
     env: one_rank, is_parallel: false, timeout: 300)
test('command', find_program('command_test.sh'), args: [qslash_command, mpirun.full_path(), gauge_files],
     env: several_ranks, is_parallel: false, timeout: 600)
