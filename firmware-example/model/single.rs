// Written by `hcpinn export`; to change it, export again. Outside these ranges it extrapolates:
//   x in [0, 1]
//   t in [0, 1]
// The largest error measured against the model in f64 is 4.9e-5.
// It needs: hcpinn-core = { version = "0.1", default-features = false }

#[allow(unused_imports)]
pub use self::generated::*;

#[rustfmt::skip]
#[allow(unused, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
mod generated {
    use hcpinn_core::{Activation, Binary, Dual, Math, Number, Unary};

    /// The number of inputs.
    pub const INPUTS: usize = 2;
    /// The number of outputs.
    pub const OUTPUTS: usize = 1;
    /// An index into the inputs.
    pub const INPUT_x: usize = 0;
    /// An index into the inputs.
    pub const INPUT_t: usize = 1;
    /// An index into the outputs.
    pub const OUTPUT_u: usize = 0;
    /// The low end of each input's range.
    pub const LOW: [f32; INPUTS] = [0.0, 0.0];
    /// The high end of each input's range.
    pub const HIGH: [f32; INPUTS] = [1.0, 1.0];

    /// The value of each output.
    pub fn eval(input: [f32; INPUTS]) -> [f32; OUTPUTS] {
        [output_0(&input)]
    }

    /// Each output's `value`, `gradient` and `hessian`.
    pub fn derivatives(input: [f32; INPUTS]) -> [Dual<f32, INPUTS>; OUTPUTS] {
        let input = Dual::variables(input);
        [output_0(&input)]
    }

    /// Whether the model was trained for this input.
    pub fn in_range(input: [f32; INPUTS]) -> bool {
        (0..INPUTS).all(|index| LOW[index] <= input[index] && input[index] <= HIGH[index])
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
    static GOLDEN: [[f32; 9]; 3] = [
        [0.25487766, 0.06984029, 0.54487175, 1.660094, -2.151106, -5.377659,
         -6.553865, -6.553865, 8.492152],
        [0.009755333, 0.63968056, 0.0024523344, 0.25130463, -0.009679448, -0.024332643,
         -0.9919118, -0.9919118, 0.03821861],
        [0.764633, 0.20952088, 0.2946798, -1.015051, -1.1633177, -2.9083498,
         4.0071225, 4.0071225, 4.59261],
    ];

    fn output_0<N: Number<Real = f32>>(input: &[N; INPUTS]) -> N {
        let s0 = N::constant(1.0);
        let s1 = N::constant(3.1415927);
        let s2 = N::constant(2.0);
        let s3 = input[1];
        let s4 = input[0];
        let s5 = s1 * s4;
        let s6 = Unary::Sin.apply_with(Math::Exact, s5);
        let s7 = s0 - s4;
        let s8 = s4 * s7;
        let s9 = s3 * s8;
        let s10 = s2 * s4;
        let s11 = s10 - s0;
        let s12 = s2 * s3;
        let s13 = s12 - s0;
        let s14 = s2 * s9;
        let z = [s11, s13];
        let z = layer_0_0(&z);
        let z = layer_0_1(&z);
        let z = layer_0_2(&z);
        s6 + s14 * z[0]
    }

    #[inline(never)]
    fn layer_0_0<N: Number<Real = f32>>(z: &[N; 2]) -> [N; 8] {
        let mut outputs = [N::constant(0.0); 8];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_0) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_0: [[f32; 1 + 2]; 8] = [
        [0.55133396, 0.39479667, -0.01990419],
        [1.7553396, -0.41461912, 0.27611572],
        [-0.42135704, 0.10471925, -0.23034932],
        [1.3089585, -0.14438933, -0.0051182816],
        [4.5435247, -0.29174802, 0.98119825],
        [1.5356007, -0.27795675, 0.56614804],
        [1.5419208, 0.5142921, 0.15915993],
        [-0.17416547, 0.23771472, 0.007134175],
    ];

    #[inline(never)]
    fn layer_0_1<N: Number<Real = f32>>(z: &[N; 8]) -> [N; 8] {
        let mut outputs = [N::constant(0.0); 8];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_1) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]) + z[2].scale(w[3]) + z[3].scale(w[4])
                + z[4].scale(w[5]) + z[5].scale(w[6]) + z[6].scale(w[7]) + z[7].scale(w[8]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_1: [[f32; 1 + 8]; 8] = [
        [0.46848932, -0.11178724, -2.068068, 0.10324884, -9.078794, 8.897992,
         1.5472285, -0.05013204, 0.6542257],
        [11.115152, -0.19284338, 11.493712, 3.2469635, -30.969717, 0.072182596,
         -0.7251529, 0.46038812, -9.196014],
        [12.659787, 0.32493228, -0.11551789, -0.50202066, -19.24609, 3.4834874,
         0.40412816, 0.25409397, -1.3159529],
        [-22.770235, 0.59229565, 0.57021105, 3.3350184, 32.872925, -7.699392,
         -0.19925146, 0.13885973, 1.4513439],
        [-28.730326, -0.3007514, 0.17578368, 0.4461994, 20.028048, 11.438466,
         -0.1039315, -0.26045978, 1.2897038],
        [20.424395, 0.18395494, -1.0898733, 0.17892745, -5.0863442, -15.28824,
         -0.1760869, 0.8858724, 0.6863102],
        [11.263016, -4.0047584, -0.48395017, -0.6292302, -7.9668818, 10.628821,
         0.5749634, -9.784842, -2.930153],
        [-15.852332, -1.1537099, -0.75391626, 0.007469638, -1.3715042, 16.422934,
         0.49599308, 1.490015, 2.1604176],
    ];

    #[inline(never)]
    fn layer_0_2<N: Number<Real = f32>>(z: &[N; 8]) -> [N; 1] {
        let mut outputs = [N::constant(0.0); 1];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_2) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]) + z[2].scale(w[3]) + z[3].scale(w[4])
                + z[4].scale(w[5]) + z[5].scale(w[6]) + z[6].scale(w[7]) + z[7].scale(w[8]);
            *output = sum;
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_2: [[f32; 1 + 8]; 1] = [
        [54.134987, 3.4716492, 87.62782, 35.03222, -37.02167, 34.401146,
         -3.8738632, -5.0635796, 1.2442396],
    ];

}
