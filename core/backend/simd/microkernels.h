// The XNNPACK microkernels in use. cmake/xnnpack/microkernels.cmake lists their sources.
//
// They are called directly, and not through XNNPACK's operators, for three reasons: the ones without a clamp spread
// NaN, which the operators do not; elementwise work can follow on each tile while it is in cache; and packed weights
// can be shared between plans.
#pragma once

#include <cmath>  // XNNPACK's headers need it first.

#include "xnnpack/gemm.h"
#include "xnnpack/igemm.h"
#include "xnnpack/maxpool.h"
#include "xnnpack/raddstoreexpminusmax.h"
#include "xnnpack/vbinary.h"
#include "xnnpack/vunary.h"

namespace relayscope::simd::xnn {

#ifdef __wasm_relaxed_simd__
inline constexpr auto kGemm = xnn_f32_gemm_ukernel_4x8__wasmrelaxedsimd_fma_loadsplat;
inline constexpr auto kIndirectGemm = xnn_f32_igemm_ukernel_4x8__wasmrelaxedsimd_fma_loadsplat;
inline constexpr auto kSigmoid = xnn_f32_vsigmoid_ukernel__wasmrelaxedsimd_fma_rr2_p5_div_u8;
inline constexpr auto kExpMinusMax = xnn_f32_raddstoreexpminusmax_ukernel__wasmrelaxedsimd_rr2_p5_u8_acc2;
#else
inline constexpr auto kGemm = xnn_f32_gemm_ukernel_4x8__wasmsimd_loadsplat;
inline constexpr auto kIndirectGemm = xnn_f32_igemm_ukernel_4x8__wasmsimd_loadsplat;
inline constexpr auto kSigmoid = xnn_f32_vsigmoid_ukernel__wasmsimd_rr2_p5_div_u8;
inline constexpr auto kExpMinusMax = xnn_f32_raddstoreexpminusmax_ukernel__wasmsimd_rr2_p5_u8_acc2;
#endif

inline constexpr auto kMultiplyByScalar = xnn_f32_vmulc_ukernel__wasmsimd_u16;
inline constexpr auto kTanh = xnn_f32_vtanh_ukernel__wasmsimd_rational_9_8_div_u8;

// The "arm" kernels run anywhere. They use WebAssembly's own maximum, which keeps NaN, and the "x86" ones do not.
inline constexpr auto kMaxPool = xnn_f32_maxpool_minmax_ukernel_9p8x__wasmsimd_arm_c4;
inline constexpr auto kMaxPoolWithoutNaN = xnn_f32_maxpool_minmax_ukernel_9p8x__wasmsimd_x86_c4;

inline constexpr xnn_f32_default_params kNoParameters{};

}  // namespace relayscope::simd::xnn
