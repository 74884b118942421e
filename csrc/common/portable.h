// Headers under common/ are compiled for the GPU and for every SIMD level of the CPU.
#pragma once

// `static` gives each object file its own copy. With a shared one, the linker could hand an
// AVX-512 body to the baseline path.
#ifdef __CUDACC__
#define VSM_PORTABLE static __host__ __device__ __forceinline__
#define VSM_UNROLL _Pragma("unroll")
#else
#define VSM_PORTABLE static inline __attribute__((always_inline))
#define VSM_UNROLL _Pragma("GCC unroll 16")
#endif
