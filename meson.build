project('qslash', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>=1.0',
        default_options: ['buildtype=release', 'warning_level=2'])

cpp = meson.get_compiler('cpp')
assert(cpp.version().version_compare(cpp.get_id() == 'clang' ? '>=22' : '>=16'),
       'qslash needs GCC 16 or Clang 22, and found @0@ @1@. Set CC and CXX.'.format(cpp.get_id(), cpp.version()))
# Debian's Meson knows neither these standards nor the OpenMP of these compilers.
add_project_arguments('--std=c23', language: 'c')
add_project_arguments('--std=c++23', language: 'cpp')
openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')

# MPI's C++ bindings are obsolete, and would be one more library to link.
add_project_arguments('-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX', language: 'cpp')
mpi = dependency('mpi', language: 'c', include_type: 'system')
fmt = dependency('fmt')
json = dependency('nlohmann_json')
public_include = include_directories('include')
# The library is optimised even inside a host's debug build. Under sanitizers that would take too long to compile.
optimised = get_option('b_sanitize') == 'none'

subdir('lib')
subdir('interfaces')
if not meson.is_subproject()
  subdir('utils')
  subdir('examples')
  subdir('tests')
endif
