# MILC's QUDA_HOME. It is on no search path, and the library has a name of its own once a program is linked, so a real
# QUDA is never shadowed.
quda_home = 'lib/qslash-milc'

xxhash = dependency('libxxhash')
dispatch = meson.get_compiler('cpp').has_function('XXH3_64bits_dispatch', prefix: '#include <xxh_x86dispatch.h>',
                                                  dependencies: xxhash)
milc_include = include_directories('include')
libmilc = shared_library('qslash-milc', 'links.cpp', 'session.cpp', 'solvers.cpp',
  include_directories: [milc_include, lib_include], cpp_args: dispatch ? ['-DQS_XXHASH_DISPATCH'] : [],
  dependencies: [qslash_dep, fmt, openmp, xxhash], link_args: only_the_api, link_depends: exports,
  gnu_symbol_visibility: 'hidden', override_options: ['optimization=2', 'b_lundef=false'], # it calls back into MILC
  soversion: soversion, install: true, install_dir: quda_home / 'lib',
  install_rpath: '$ORIGIN/../../..' / get_option('libdir'))
milc_dep = declare_dependency(link_with: libmilc, include_directories: milc_include)

install_symlink('libquda.so', pointing_to: 'libqslash-milc.so', install_dir: quda_home / 'lib')
install_headers('include/quda.h', 'include/quda_milc_interface.h', install_dir: quda_home / 'include')
