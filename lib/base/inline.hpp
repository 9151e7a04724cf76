// Marks for code that both nvcc and the host compiler see.
#pragma once

#ifdef __CUDACC__
#define QS_FN __host__ __device__ __forceinline__ // called by kernels and by host code
#define QS_INLINE __device__ __forceinline__      // called by kernels only
#define QS_CPU_CALL QS_INLINE                     // a large piece of a kernel, which CPUs compile once and call
#define QS_LAMBDA
#define QS_UNROLL _Pragma("unroll")
#define QS_UNROLL_4 _Pragma("unroll 4")
#else
#define QS_FN inline __attribute__((always_inline))
#define QS_INLINE QS_FN
#define QS_CPU_CALL __attribute__((noinline))
#define QS_LAMBDA __attribute__((always_inline))
#define QS_UNROLL _Pragma("GCC unroll 36")
#define QS_UNROLL_4
#endif
