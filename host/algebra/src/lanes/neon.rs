//! Lines on NEON.

use std::arch::aarch64::*;

register_line! {
    NeonSingle: [float32x4_t; 4] of f32, tile 1,
    vdupq_n_f32 vld1q_f32 vst1q_f32 vaddq_f32 vsubq_f32 vmulq_f32
    vdivq_f32 vminq_f32 vmaxq_f32 mul_add_f32
}

register_line! {
    NeonDouble: [float64x2_t; 4] of f64, tile 1,
    vdupq_n_f64 vld1q_f64 vst1q_f64 vaddq_f64 vsubq_f64 vmulq_f64
    vdivq_f64 vminq_f64 vmaxq_f64 mul_add_f64
}

// NEON takes the addend first.

#[inline]
#[target_feature(enable = "neon")]
fn mul_add_f32(a: float32x4_t, b: float32x4_t, addend: float32x4_t) -> float32x4_t {
    vfmaq_f32(addend, a, b)
}

#[inline]
#[target_feature(enable = "neon")]
fn mul_add_f64(a: float64x2_t, b: float64x2_t, addend: float64x2_t) -> float64x2_t {
    vfmaq_f64(addend, a, b)
}
