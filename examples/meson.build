solve_example = executable('solve', 'solve.c',
  dependencies: [qslash_dep, meson.get_compiler('c').find_library('m', required: false)])
