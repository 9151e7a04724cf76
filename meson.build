project('qslash', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>=0.61',
        default_options: ['buildtype=release', 'c_std=c99', 'cpp_std=c++20', 'warning_level=2'])

# MPI's C++ bindings are obsolete, and would be one more library to link.
add_project_arguments('-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX', language: 'cpp')
mpi = dependency('mpi', language: 'c', include_type: 'system')
openmp = dependency('openmp', language: 'cpp')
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
