io_sources = files('disk.cpp', 'files.cpp', 'lime.cpp', 'milc.cpp', 'nersc.cpp', 'openqcd.cpp', 'payload.cpp',
                   'text.cpp')
