lib_include = include_directories('.')
subdir('io')
subdir('multigrid')

# Compiled once for each target.
kernel_sources = multigrid_kernel_sources + files(
  'comm/sums.kernels.cpp',
  'dslash/pack.kernels.cpp',
  'dslash/stencil_fp64.kernels.cpp',
  'dslash/stencil_half.kernels.cpp',
  'dslash/stencil_rough.kernels.cpp',
  'dslash/stencil_single.kernels.cpp',
  'dslash/step_table.kernels.cpp',
  'field/blas.kernels.cpp',
  'field/fill.kernels.cpp',
  'gauge/clover.kernels.cpp',
  'gauge/compress.kernels.cpp',
  'gauge/heatbath.kernels.cpp',
  'gauge/links.kernels.cpp',
  'gauge/smear.kernels.cpp',
  'gauge/temporal_gauge.kernels.cpp',
  'solver/steps.kernels.cpp',
)

lib_sources = io_sources + multigrid_sources + files(
  'backend/backend.cpp',
  'backend/cpu/cpu_backend.cpp',
  'backend/tuner.cpp',
  'comm/communicator.cpp',
  'comm/exchange.cpp',
  'comm/process_grid.cpp',
  'comm/sums.cpp',
  'dirac/action.cpp',
  'dirac/chain.cpp',
  'dirac/dirac.cpp',
  'dirac/domain_wall.cpp',
  'dirac/forms.cpp',
  'dirac/site_matrix.cpp',
  'dirac/wilson.cpp',
  'dslash/dslash.cpp',
  'field/blas.cpp',
  'field/field.cpp',
  'field/host_layout.cpp',
  'field/lattice.cpp',
  'gauge/clover.cpp',
  'gauge/gauge.cpp',
  'gauge/links.cpp',
  'gauge/matrix_field.cpp',
  'gauge/smear.cpp',
  'gauge/temporal_gauge.cpp',
  'solver/bicgstab.cpp',
  'solver/cg.cpp',
  'solver/eigensolver.cpp',
  'solver/gcr.cpp',
  'solver/guess.cpp',
  'solver/krylov.cpp',
  'solver/long_polynomial.cpp',
  'solver/polynomial_cg.cpp',
  'solver/refinement.cpp',
  'solver/shifts.cpp',
  'solver/solver.cpp',
  'solver/system.cpp',
  'solver/trail.cpp',
)
# Tuning results are kept for each build.
lib_sources += vcs_tag(input: 'backend/build_id.hpp.in', output: 'build_id.hpp',
                       command: ['git', 'log', '-1', '--format=%h', '--', 'backend', 'dslash', 'field'])
lib_dependencies = [mpi, openmp, fmt, json, dependency('zlib'), dependency('eigen3', include_type: 'system')]
lib_args = []

# Where several builds emit the same inline function, the linker keeps the first: so the oldest CPU comes first.
cpu_targets = [['portable', []]]
if host_machine.cpu_family() == 'x86_64' and get_option('avx')
  lib_args += '-DQS_WITH_AVX'
  # A struct that is copied in narrow pieces stalls the loads of its vectors.
  wide_copies = cpp.get_supported_arguments('-mmove-max=512')
  cpu_targets += [['avx2', wide_copies + ['-mavx2', '-mfma', '-mprfchw', '-mtune=haswell']],
                  ['avx512', wide_copies + ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mavx512vnni', '-mfma',
                                            '-mprfchw', '-mtune=skylake-avx512']]]
endif
kernel_libraries = []
foreach target : cpu_targets
  kernel_libraries += static_library('kernels-' + target[0], kernel_sources, dependencies: openmp, pic: true,
    gnu_symbol_visibility: 'hidden', override_options: optimised ? ['optimization=3'] : [],
    cpp_args: target[1] + ['-DQS_TARGET=' + target[0], '-ffp-contract=fast', '-fno-math-errno', '-Wno-psabi'])
endforeach

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cuda_runtime = declare_dependency()
if nvcc.found()
  fs = import('fs')
  toolkit = fs.parent(fs.parent(nvcc.full_path()))
  # CUDA 13.0 stops at C++20, and so must the kernel sources and the headers that they include.
  nvcc_args = ['-std=c++20', '-O3', '-DQS_TARGET=cuda', '--expt-relaxed-constexpr', '-fmad=false', '-I' + meson.current_source_dir(),
               '-Xcompiler=-fPIC,-fvisibility=hidden', '-Xfatbin=-compress-all']
  nvcc_args += get_option('werror') ? ['-Werror=all-warnings'] : []
  lowest_arch = 1000
  foreach arch : get_option('gpu_arch')
    nvcc_args += '-gencode=arch=compute_@0@,code=[sm_@0@,compute_@0@]'.format(arch)
    lowest_arch = arch.to_int() < lowest_arch ? arch.to_int() : lowest_arch
  endforeach
  nvcc_args += '-DQS_LOWEST_CUDA_ARCH=@0@'.format(lowest_arch)
  # Meson's own CUDA rules take only files named *.cu.
  compile_cuda = generator(nvcc, output: '@BASENAME@.cuda.o', depfile: '@BASENAME@.cuda.d',
                           arguments: nvcc_args + ['-x', 'cu', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  lib_sources += [compile_cuda.process(kernel_sources), files('backend/cuda/cuda_backend.cpp')]
  lib_args += '-DQS_LOWEST_CUDA_ARCH=@0@'.format(lowest_arch)
  # The static runtime loads the driver only when asked, so the library also runs where there is none.
  cuda_runtime = declare_dependency(
    compile_args: ['-DQS_WITH_CUDA'] + (toolkit == '/usr' ? [] : ['-isystem', toolkit / 'include']),
    dependencies: cpp.find_library('cudart_static', dirs: toolkit / 'lib64'))
  lib_dependencies += cuda_runtime
endif
