# The XNNPACK sources that core/fast/ calls, as paths below XNNPACK's src/.

# Compiled for both flavours.
set(XNNPACK_COMMON_SOURCES
)

set(XNNPACK_STRICT_SOURCES
  f32-gemm/gen/f32-gemm-1x8-wasmsimd-splat.c
  f32-gemm/gen/f32-gemm-6x8-wasmsimd-splat.c
)

set(XNNPACK_RELAXED_SOURCES
  f32-gemm/gen/f32-gemm-1x8-wasmrelaxedsimd-fma-splat.c
  f32-gemm/gen/f32-gemm-6x8-wasmrelaxedsimd-fma-splat.c
)
