// Written by `hcpinn export`, version 0.1.0; to change it, export again.
//   model's SHA-256   3699ac8a4c15917e05fe64eaa6ca08de18a55641caf4eeb89079567816b284a2
//   verdict           converged
//   solution's error  7.1e-15 of the smaller of size and range, estimated
//   export's error    9.2e-4, measured against the model in f64
//   total error       9.2e-4, which is 9.0e-4 in u
// Outside these ranges it gives NaN:
//   x in [0, 1]
//   m in [0.5, 4]
//   Bi in [0, 2]
// A ranged parameter is constant in time: this is where things settle. One that keeps changing is a signal.
// It needs: hcpinn-core = { version = "0.1", default-features = false }

#[allow(unused_imports)]
pub use self::generated::*;

#[rustfmt::skip]
#[allow(unused, missing_docs, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
mod generated {
    use hcpinn_core::{Activation, Binary, Dual, Math, Number, Unary};

    /// The number of inputs.
    pub const INPUTS: usize = 3;
    /// The number of outputs.
    pub const OUTPUTS: usize = 1;
    /// An index into the inputs.
    pub const INPUT_x: usize = 0;
    /// An index into the inputs.
    pub const INPUT_m: usize = 1;
    /// An index into the inputs.
    pub const INPUT_Bi: usize = 2;
    /// An index into the outputs.
    pub const OUTPUT_u: usize = 0;
    /// The low end of each input's range.
    pub const LOW: [f32; INPUTS] = [0.0, 0.5, 0.0];
    /// The high end of each input's range.
    pub const HIGH: [f32; INPUTS] = [1.0, 4.0, 2.0];

    /// Whether the model was made for these.
    pub fn in_range(mut inputs: [f32; INPUTS]) -> bool {
        admit(&mut inputs) == 0
    }

    /// A bit of a status: something lay outside its range.
    pub const OUTSIDE: u32 = 1;
    /// A bit of a status: something was NaN or infinite.
    pub const NOT_FINITE: u32 = 2;

    /// Moves them to the point to work at, and returns their status. A rounding's width outside a range is inside.
    fn admit(values: &mut [f32; INPUTS]) -> u32 {
        let mut status = 0;
        for ((x, &low), &high) in values.iter_mut().zip(&LOW).zip(&HIGH) {
            if !(low <= *x && *x <= high) {
                let gap = if *x < low { low - *x } else { *x - high };
                if !gap.is_finite() {
                    status |= NOT_FINITE;
                } else if gap > 4.0 * f32::EPSILON * if -low > high { -low } else { high } {
                    status |= OUTSIDE;
                }
                *x = if *x < low { low } else { high };
            }
        }
        status
    }

    /// The value of each output.
    pub fn eval(mut input: [f32; INPUTS]) -> [f32; OUTPUTS] {
        if admit(&mut input) & (OUTSIDE | NOT_FINITE) != 0 {
            return [f32::NAN; OUTPUTS];
        }
        [output_0(&input)]
    }

    /// Each output's value and gradient, for under twice the cost of the value.
    pub fn gradient(mut input: [f32; INPUTS]) -> [(f32, [f32; INPUTS]); OUTPUTS] {
        if admit(&mut input) & (OUTSIDE | NOT_FINITE) != 0 {
            return [(f32::NAN, [f32::NAN; INPUTS]); OUTPUTS];
        }
        [gradient_0(&input)]
    }

    /// Each output's `value`, `gradient` and `hessian`.
    pub fn derivatives(mut input: [f32; INPUTS]) -> [Dual<f32, INPUTS>; OUTPUTS] {
        if admit(&mut input) & (OUTSIDE | NOT_FINITE) != 0 {
            return [Dual::constant(0.0).scale(f32::NAN); OUTPUTS];
        }
        let input = Dual::variables(input);
        [output_0(&input)]
    }

    /// Whether this build gives the host's results at the golden points.
    pub fn self_test() -> bool {
        // Hidden from the optimizer, which would run the test while compiling.
        core::hint::black_box(&GOLDEN).iter().all(|row| {
            let mut expected = row.iter().copied();
            let input = [(); INPUTS].map(|()| expected.next().unwrap_or(0.0));
            let is_same = |a: f32, b: f32| a == b || (a.is_nan() && b.is_nan());
            let mut is_next = |&found: &f32| expected.next().is_some_and(|next| is_same(found, next));
            eval(input).iter().zip(&derivatives(input)).all(|(value, jet)| {
                is_same(*value, jet.value)
                    && is_next(value)
                    && jet.gradient.iter().all(&mut is_next)
                    && jet.hessian.as_flattened().iter().all(&mut is_next)
            })
        })
    }

    /// Each row is an input, and then each output's value, gradient and Hessian.
    static GOLDEN: [[f32; 16]; 3] = [
        [0.3191725, 1.0986526, 0.09940095, 0.76468253, -0.57467407, -0.26959002,
         -0.106035665, 0.9089541, -0.5876228, -0.3448965, -0.5876228, 0.025026105,
         0.1504493, -0.3448965, 0.1504493, 0.18378064],
        [0.13834503, 3.4473052, 1.1988019, 0.62057775, -2.1316113, -0.086718895,
         -0.00026402995, 7.4089723, -0.3331831, -0.0020479858, -0.3331831, 0.015839072,
         0.00097507145, -0.0020479858, 0.00097507145, 0.0001780279],
        [0.95751756, 2.2959578, 0.29820287, 0.18010104, -0.09239572, -0.1682004,
         -0.059116542, 0.9379253, 0.051633142, -0.14954644, 0.051633142, 0.14480142,
         0.081524014, -0.14954644, 0.081524014, 0.041757524],
    ];

    fn output_0<N: Number<Real = f32>>(input: &[N; INPUTS]) -> N {
        let s0 = N::constant(1.0);
        let s1 = N::constant(0.5);
        let s2 = N::constant(2.0);
        let s3 = input[1];
        let s4 = input[2];
        let s5 = input[0];
        let s6 = s0 - s5;
        let s7 = s6 * s6;
        let s8 = s4 * s6;
        let s9 = s0 + s8;
        let s10 = s0 + s4;
        let s11 = s9 / s10;
        let s12 = s6 * s10;
        let s13 = s0 + s12;
        let s14 = s1 * s10;
        let s15 = s0 + s14;
        let s16 = s13 / s15;
        let s17 = s5 * s16;
        let s18 = N::constant(3.5);
        let s19 = s3 - s1;
        let s20 = s19 / s18;
        let s21 = s4 / s2;
        let s22 = s2 * s7;
        let s23 = s22 - s0;
        let s24 = s6 * s7;
        let s25 = s2 * s24;
        let s26 = s25 - s0;
        let s27 = s2 * s20;
        let s28 = s27 - s0;
        let s29 = s2 * s21;
        let s30 = s29 - s0;
        let z = [s23, s26, s28, s30];
        let z = layer_0_0(&z);
        let z = layer_0_1(&z);
        let z = layer_0_2(&z);
        let z = layer_0_3(&z);
        s11 + s17 * z[0]
    }

    #[inline(never)]
    fn layer_0_0<N: Number<Real = f32>>(z: &[N; 4]) -> [N; 4] {
        let mut outputs = [N::constant(0.0); 4];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_0) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]) + z[2].scale(w[3]) + z[3].scale(w[4]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_0: [[f32; 1 + 4]; 4] = [
        [0.565905, 0.31434062, -0.13681008, -0.26478872, 0.0049548163],
        [-0.28954148, -0.13874955, 0.07807717, 0.18876655, -0.0063381307],
        [-2.2148788, -0.029553672, 0.025116898, 0.16421801, -0.3181489],
        [1.7546571, 0.41330305, -0.2699431, 1.3256285, 0.07588913],
    ];

    #[inline(never)]
    fn layer_0_1<N: Number<Real = f32>>(z: &[N; 4]) -> [N; 3] {
        let mut outputs = [N::constant(0.0); 3];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_1) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]) + z[2].scale(w[3]) + z[3].scale(w[4]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_1: [[f32; 1 + 4]; 3] = [
        [8.449031, -4.0289903, -8.159298, 10.406198, -0.38782135],
        [0.95952517, -1.8178027, -2.613413, -0.5585708, -0.443909],
        [3.396971, -3.6319485, -7.737125, 5.734741, -0.4219736],
    ];

    #[inline(never)]
    fn layer_0_2<N: Number<Real = f32>>(z: &[N; 3]) -> [N; 2] {
        let mut outputs = [N::constant(0.0); 2];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_2) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]) + z[2].scale(w[3]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_2: [[f32; 1 + 3]; 2] = [
        [-21.814873, 15.095681, -3.2987514, -37.430763],
        [38.590015, 25.424086, -21.281214, -4.991148],
    ];

    #[inline(never)]
    fn layer_0_3<N: Number<Real = f32>>(z: &[N; 2]) -> [N; 1] {
        let mut outputs = [N::constant(0.0); 1];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_3) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]);
            *output = sum;
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_3: [[f32; 1 + 2]; 1] = [
        [-10.044564, -20.628729, -10.568203],
    ];

    fn gradient_0(input: &[f32; INPUTS]) -> (f32, [f32; INPUTS]) {
        let s0: f32 = 1.0;
        let s1: f32 = 0.5;
        let s2: f32 = 2.0;
        let s3: f32 = input[1];
        let s4: f32 = input[2];
        let s5: f32 = input[0];
        let s6: f32 = s0 - s5;
        let s10: f32 = s6 * s6;
        let s11: f32 = s4 * s6;
        let s12: f32 = s0 + s11;
        let s13: f32 = s0 + s4;
        let s14: f32 = s12 / s13;
        let s15: f32 = s6 * s13;
        let s16: f32 = s0 + s15;
        let s17: f32 = s1 * s13;
        let s18: f32 = s0 + s17;
        let s19: f32 = s16 / s18;
        let s20: f32 = s5 * s19;
        let s21: f32 = 3.5;
        let s22: f32 = s3 - s1;
        let s23: f32 = s22 / s21;
        let s24: f32 = s4 / s2;
        let s25: f32 = s2 * s10;
        let s26: f32 = s25 - s0;
        let s27: f32 = s6 * s10;
        let s28: f32 = s2 * s27;
        let s29: f32 = s28 - s0;
        let s30: f32 = s2 * s23;
        let s31: f32 = s30 - s0;
        let s32: f32 = s2 * s24;
        let s33: f32 = s32 - s0;
        let s34: f32 = Unary::Negate.apply_with(Math::Exact, s4);
        let s35: f32 = s34 / s13;
        let s36: f32 = Unary::Negate.apply_with(Math::Exact, s13);
        let s37: f32 = s36 / s18;
        let s38: f32 = s5 * s37;
        let s39: f32 = s19 + s38;
        let s40: f32 = 0.5714286;
        let s45: f32 = Unary::Negate.apply_with(Math::Exact, s6);
        let s46: f32 = s45 + s45;
        let s47: f32 = s2 * s46;
        let s49: f32 = Unary::Negate.apply_with(Math::Exact, s10);
        let s50: f32 = s6 * s46;
        let s51: f32 = s49 + s50;
        let s52: f32 = s2 * s51;
        let s61: f32 = s6 - s14;
        let s62: f32 = s61 / s13;
        let s63: f32 = s1 * s19;
        let s64: f32 = s6 - s63;
        let s65: f32 = s64 / s18;
        let s66: f32 = s5 * s65;
        let z0 = [s26, s29, s31, s33];
        let z1 = layer_0_0(&z0);
        let z2 = layer_0_1(&z1);
        let z3 = layer_0_2(&z2);
        let z4 = layer_0_3(&z3);
        let d4 = [1.0];
        let mut d3 = [0.0; 2];
        for k in 0..2 {
            d3[k] = (d4[0] * WEIGHTS_0_3[0][k + 1]) * Activation::Tanh.slope_by_output(z3[k])[0];
        }
        let mut d2 = [0.0; 3];
        for k in 0..3 {
            d2[k] = (d3[0] * WEIGHTS_0_2[0][k + 1]
                + d3[1] * WEIGHTS_0_2[1][k + 1]) * Activation::Tanh.slope_by_output(z2[k])[0];
        }
        let mut d1 = [0.0; 4];
        for k in 0..4 {
            d1[k] = (d2[0] * WEIGHTS_0_1[0][k + 1]
                + d2[1] * WEIGHTS_0_1[1][k + 1]
                + d2[2] * WEIGHTS_0_1[2][k + 1]) * Activation::Tanh.slope_by_output(z1[k])[0];
        }
        let mut d0 = [0.0; 4];
        for k in 0..4 {
            d0[k] = (d1[0] * WEIGHTS_0_0[0][k + 1]
                + d1[1] * WEIGHTS_0_0[1][k + 1]
                + d1[2] * WEIGHTS_0_0[2][k + 1]
                + d1[3] * WEIGHTS_0_0[3][k + 1]);
        }
        let s7 = z4[0];
        let s8 = d0[0];
        let s9 = d0[1];
        let s41: f32 = s7 * s20;
        let s42: f32 = s14 + s41;
        let s43: f32 = s7 * s39;
        let s44: f32 = s35 + s43;
        let s48: f32 = s8 * s47;
        let s53: f32 = s9 * s52;
        let s54: f32 = s48 + s53;
        let s55 = d0[2];
        let s56 = d0[3];
        let s57: f32 = s20 * s54;
        let s58: f32 = s44 + s57;
        let s59: f32 = s40 * s55;
        let s60: f32 = s20 * s59;
        let s67: f32 = s7 * s66;
        let s68: f32 = s62 + s67;
        let s69: f32 = s20 * s56;
        let s70: f32 = s68 + s69;
        (s42, [s58, s60, s70])
    }

}
