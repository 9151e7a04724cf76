libqslash = shared_library('qslash', lib_sources,
  files('c/context.cpp', 'c/field.cpp', 'c/gauge.cpp', 'c/operator.cpp', 'c/solver.cpp'),
  include_directories: [public_include, lib_include],
  cpp_args: lib_args + '-DQS_VERSION="@0@"'.format(meson.project_version()),
  dependencies: lib_dependencies, link_with: kernel_libraries, link_args: '-Wl,--exclude-libs,ALL',
  gnu_symbol_visibility: 'hidden', override_options: 'optimization=2')

qslash_dep = declare_dependency(link_with: libqslash, include_directories: public_include, dependencies: mpi)
