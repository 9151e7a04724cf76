# Until version 1, each minor version may change the binary interface.
version_parts = meson.project_version().split('.')
soversion = version_parts[0] + '.' + version_parts[1]
exports = files('exports.map')
only_the_api = '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'

libqslash = shared_library('qslash', lib_sources,
  files('c/context.cpp', 'c/field.cpp', 'c/gauge.cpp', 'c/guard.cpp', 'c/multigrid.cpp', 'c/operator.cpp',
        'c/solver.cpp', 'fortran/communicators.cpp'),
  include_directories: [public_include, lib_include], cpp_pch: '../lib/pch/lib.hpp',
  cpp_args: lib_args + '-DQS_VERSION="@0@"'.format(meson.project_version()),
  dependencies: lib_dependencies, link_with: kernel_libraries, link_args: only_the_api, link_depends: exports,
  gnu_symbol_visibility: 'hidden', override_options: optimised ? ['optimization=2'] : [],
  version: meson.project_version(), soversion: soversion, install: true)

qslash_dep = declare_dependency(link_with: libqslash, dependencies: mpi,
                                include_directories: [public_include, include_directories('qdpxx')],
                                variables: {'fortran_module': meson.current_source_dir() / 'fortran/qslash.f90'})
meson.override_dependency('qslash', qslash_dep)

# A compiled Fortran module suits one compiler only, so hosts get the source.
install_headers('../include/qslash.h', '../include/qslash.hpp', 'qdpxx/qslash_qdp.hpp', 'fortran/qslash.f90')

# MPI is left to the host's mpicc. The library is named by hand, or its private dependencies would be required too.
import('pkgconfig').generate(name: 'qslash', description: 'Lattice QCD Dirac operators and solvers',
  libraries: ['-L${libdir}', '-lqslash'], variables: 'fortran_module=${includedir}/qslash.f90')

cmake_folder = get_option('libdir') / 'cmake/qslash'
configure_file(input: 'qslashConfig.cmake.in', output: '@BASENAME@', install_dir: cmake_folder,
  configuration: {'version': meson.project_version(), 'soversion': soversion,
                  'libdir': get_option('prefix') / get_option('libdir'),
                  'includedir': get_option('prefix') / get_option('includedir')})
configure_file(input: 'qslashConfigVersion.cmake.in', output: '@BASENAME@', install_dir: cmake_folder,
  configuration: {'version': meson.project_version(), 'soversion': soversion})

subdir('milc')
