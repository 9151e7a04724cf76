qslash_command = executable('qslash',
  'action.cpp', 'bench.cpp', 'bench_cases.cpp', 'bench_timing.cpp', 'command_line.cpp', 'gauge.cpp',
  'gauge_commands.cpp', 'lattice.cpp', 'main.cpp', 'multigrid.cpp', 'parse.cpp', 'ranks.cpp', 'report.cpp', 'solve.cpp',
  dependencies: [qslash_dep, fmt, json, openmp, dependency('CLI11')], install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'), override_options: 'optimization=2')
