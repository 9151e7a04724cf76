multigrid_kernel_sources = files('coarse.kernels.cpp', 'gather.kernels.cpp', 'products.kernels.cpp')
multigrid_sources = files('coarse_field.cpp', 'coarse_lattice.cpp', 'coarse_operator.cpp', 'cycle.cpp',
                          'fine_operator.cpp', 'galerkin.cpp', 'hierarchy.cpp', 'matrices.cpp', 'multigrid.cpp',
                          'near_null.cpp', 'polynomial.cpp', 'prolongator.cpp', 'settings.cpp')
