//! Lines on AVX2 with FMA, and on AVX-512.

use std::arch::x86_64::*;

register_line! {
    Avx2Single: [__m256; 2] of f32, tile 1,
    _mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps
    _mm256_div_ps _mm256_min_ps _mm256_max_ps _mm256_fmadd_ps
}

register_line! {
    Avx2Double: [__m256d; 2] of f64, tile 1,
    _mm256_set1_pd _mm256_loadu_pd _mm256_storeu_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd
    _mm256_div_pd _mm256_min_pd _mm256_max_pd _mm256_fmadd_pd
}

register_line! {
    Avx512Single: [__m512; 1] of f32, tile 4,
    _mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps
    _mm512_div_ps _mm512_min_ps _mm512_max_ps _mm512_fmadd_ps,
    masked _mm512_maskz_loadu_ps _mm512_mask_storeu_ps
}

register_line! {
    Avx512Double: [__m512d; 1] of f64, tile 4,
    _mm512_set1_pd _mm512_loadu_pd _mm512_storeu_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd
    _mm512_div_pd _mm512_min_pd _mm512_max_pd _mm512_fmadd_pd,
    masked _mm512_maskz_loadu_pd _mm512_mask_storeu_pd
}
