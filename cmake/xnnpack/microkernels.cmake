# The XNNPACK sources that core/backend/simd/microkernels.h names, as paths below XNNPACK's src/.

# Compiled for both flavours.
set(XNNPACK_COMMON_SOURCES
  f32-maxpool/f32-maxpool-9p8x-minmax-wasmsimd-arm-c4.c
  f32-maxpool/f32-maxpool-9p8x-minmax-wasmsimd-x86-c4.c
  f32-vbinary/gen/f32-vmulc-wasmsimd-u16.c
  f32-vtanh/gen/f32-vtanh-wasmsimd-rational-9-8-div.c
)

set(XNNPACK_STRICT_SOURCES
  f32-gemm/gen/f32-gemm-4x8-wasmsimd-loadsplat.c
  f32-igemm/gen/f32-igemm-4x8-wasmsimd-loadsplat.c
  f32-raddstoreexpminusmax/gen/f32-raddstoreexpminusmax-wasmsimd-rr2-p5-u8-acc2.c
  f32-vsigmoid/gen/f32-vsigmoid-wasmsimd-rr2-p5-div-u8.c
)

set(XNNPACK_RELAXED_SOURCES
  f32-gemm/gen/f32-gemm-4x8-wasmrelaxedsimd-fma-loadsplat.c
  f32-igemm/gen/f32-igemm-4x8-wasmrelaxedsimd-fma-loadsplat.c
  f32-raddstoreexpminusmax/gen/f32-raddstoreexpminusmax-wasmrelaxedsimd-rr2-p5-u8-acc2.c
  f32-vsigmoid/gen/f32-vsigmoid-wasmrelaxedsimd-fma-rr2-p5-div-u8.c
)
