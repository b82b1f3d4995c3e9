// Written by `hcpinn export`, version 0.1.0; to change it, export again.
//   model's SHA-256   1dbe852771f7d5f35ea1e9cb9b4f3738ee807d66b957bc5f6629cd358e2ffb6b
//   verdict           converged
//   solution's error  1.5e-15 of the largest value, estimated
//   export's error    9.1e-4 of the largest value (9.1e-4 absolute), measured against the model in f64
//   total error       9.1e-4
// Outside these ranges it extrapolates:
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
    pub fn in_range(inputs: [f32; INPUTS]) -> bool {
        (0..INPUTS).all(|index| LOW[index] <= inputs[index] && inputs[index] <= HIGH[index])
    }

    /// The value of each output.
    pub fn eval(input: [f32; INPUTS]) -> [f32; OUTPUTS] {
        [output_0(&input)]
    }

    /// Each output's value and gradient, for under twice the cost of the value.
    pub fn gradient(input: [f32; INPUTS]) -> [(f32, [f32; INPUTS]); OUTPUTS] {
        [gradient_0(&input)]
    }

    /// Each output's `value`, `gradient` and `hessian`.
    pub fn derivatives(input: [f32; INPUTS]) -> [Dual<f32, INPUTS>; OUTPUTS] {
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
        [0.3191725, 1.0986526, 0.09940095, 0.76448643, -0.57518816, -0.26949677,
         -0.10179493, 0.93347937, -0.5981692, -0.31928676, -0.5981692, 0.021848561,
         0.15249358, -0.31928676, 0.15249358, 0.15915734],
        [0.13834503, 3.4473052, 1.1988019, 0.6216575, -2.1353252, -0.085697755,
         0.0002139695, 7.4214244, -0.32633787, -0.0010710657, -0.32633787, 0.011622382,
         -0.00042725168, -0.0010710657, -0.00042725168, -0.0014942978],
        [0.95751756, 2.2959578, 0.29820287, 0.18048841, -0.089203596, -0.16670877,
         -0.060261786, 0.9053979, 0.052781194, -0.14203468, 0.052781194, 0.14039001,
         0.08145082, -0.14203468, 0.08145082, 0.037688494],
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
        [0.67146015, 0.25036204, -0.1401659, 0.035279315, 0.17200418],
        [1.5622268, 0.10327097, -0.06630386, 0.76269937, 0.0711968],
        [-0.5119664, -0.8625871, 0.4446569, -0.09413611, -0.092379846],
        [-1.2781762, -0.7971804, 0.06281674, -0.14780004, -0.05813454],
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
        [1.1022694, 2.5061824, -4.005038, 1.7138244, -1.5145942],
        [0.019701203, -5.02217, -0.66005397, -0.08077976, -1.3804736],
        [-2.9779534, -0.8742131, 2.8712413, -3.3390093, 2.990262],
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
        [6.9069424, -0.5699674, 5.1571126, 4.0716567],
        [-10.712752, 0.11658606, -5.8185825, -6.51103],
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
        [-17.534761, -20.546581, -3.0204985],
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
