// Written by `hcpinn export`; to change it, export again. Outside these ranges it extrapolates:
//   x in [0, 1]
//   t in [0, 1]
// The largest error measured against the model in f64 is 0.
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
    pub const LOW: [f64; INPUTS] = [0.0, 0.0];
    /// The high end of each input's range.
    pub const HIGH: [f64; INPUTS] = [1.0, 1.0];

    /// The value of each output.
    pub fn eval(input: [f64; INPUTS]) -> [f64; OUTPUTS] {
        [output_0(&input)]
    }

    /// Each output's `value`, `gradient` and `hessian`.
    pub fn derivatives(input: [f64; INPUTS]) -> [Dual<f64, INPUTS>; OUTPUTS] {
        let input = Dual::variables(input);
        [output_0(&input)]
    }

    /// Whether the model was trained for this input.
    pub fn in_range(input: [f64; INPUTS]) -> bool {
        (0..INPUTS).all(|index| LOW[index] <= input[index] && input[index] <= HIGH[index])
    }

    /// Whether this build gives the host's results at the golden points.
    pub fn self_test() -> bool {
        // Hidden from the optimizer, which would run the test while compiling.
        core::hint::black_box(&GOLDEN).iter().all(|row| {
            let mut expected = row.iter().copied();
            let input = [(); INPUTS].map(|()| expected.next().unwrap_or(0.0));
            let is_same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
            let mut is_next = |&found: &f64| expected.next().is_some_and(|next| is_same(found, next));
            eval(input).iter().zip(&derivatives(input)).all(|(value, jet)| {
                is_same(*value, jet.value)
                    && is_next(value)
                    && jet.gradient.iter().all(&mut is_next)
                    && jet.hessian.as_flattened().iter().all(&mut is_next)
            })
        })
    }

    /// Each row is an input, and then each output's value, gradient and Hessian.
    static GOLDEN: [[f64; 9]; 3] = [
        [0.2548776662466927, 0.06984029099805333, 0.544873937422017, 1.6600985822605114, -2.1510760831642477, -5.3776902109479,
         -6.553806505467052, -6.553806505467052, 8.492108001403519],
        [0.009755332493385449, 0.6396805819961064, 0.002452308150218744, 0.2513025898530237, -0.009681324537965295, -0.024203314419985134,
         -0.9921028599613377, -0.9921028599613377, 0.03822033542637049],
        [0.764632998740078, 0.20952087299415956, 0.29467536731956057, -1.0150324270393885, -1.163331720835665, -2.908329304914295,
         4.007187404381435, 4.007187404381435, 4.5926495444859805],
    ];

    fn output_0<N: Number<Real = f64>>(input: &[N; INPUTS]) -> N {
        let s0 = N::constant(1.0);
        let s1 = N::constant(3.141592653589793);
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
    fn layer_0_0<N: Number<Real = f64>>(z: &[N; 2]) -> [N; 8] {
        let mut outputs = [N::constant(0.0); 8];
        for (output, w) in outputs.iter_mut().zip(&WEIGHTS_0_0) {
            let sum = N::constant(w[0])
                + z[0].scale(w[1]) + z[1].scale(w[2]);
            *output = Activation::Tanh.apply(sum);
        }
        outputs
    }

    /// Each row is a neuron's bias, and then its weights.
    static WEIGHTS_0_0: [[f64; 1 + 2]; 8] = [
        [0.5513339563144114, 0.3947966713725231, -0.019904190144395085],
        [1.7553396047710719, -0.414619122877948, 0.27611571090340464],
        [-0.4213570251317394, 0.1047192515931781, -0.23034932227544924],
        [1.3089585597592406, -0.14438932800176138, -0.00511828161946777],
        [4.543524743332217, -0.29174801653419524, 0.9811982307127661],
        [1.535600708959061, -0.277956762671609, 0.5661480632699881],
        [1.5419207363032532, 0.5142921317363756, 0.15915992737998683],
        [-0.17416547541231348, 0.23771472679799832, 0.0071341749907167075],
    ];

    #[inline(never)]
    fn layer_0_1<N: Number<Real = f64>>(z: &[N; 8]) -> [N; 8] {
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
    static WEIGHTS_0_1: [[f64; 1 + 8]; 8] = [
        [0.46848932656006437, -0.11178723537754437, -2.0680679434952913, 0.10324883861124097, -9.078793076372973, 8.897992301787589,
         1.5472284902206763, -0.05013203853268459, 0.6542256877180405],
        [11.115151885291734, -0.192843371979236, 11.493712472702073, 3.2469635666325583, -30.969716533491894, 0.07218259847200295,
         -0.7251529267234437, 0.4603881285801516, -9.196014368327127],
        [12.65978761001706, 0.3249322763920379, -0.11551788901247577, -0.5020206782136081, -19.246089814005693, 3.483487476471812,
         0.40412817058503303, 0.2540939873696387, -1.315952928844846],
        [-22.7702344110516, 0.5922956701018222, 0.5702110317432143, 3.3350184455994127, 32.87292333099492, -7.699391863927941,
         -0.19925146336749924, 0.13885972711932473, 1.451343925494607],
        [-28.73032637280423, -0.3007513809467517, 0.17578367198316844, 0.44619939010053405, 20.02804693029836, 11.438466021415003,
         -0.10393150074496738, -0.2604597720509947, 1.2897038258637148],
        [20.424394442702482, 0.1839549413731994, -1.0898733496640494, 0.17892745204959562, -5.08634401715968, -15.288240167815275,
         -0.17608689884737366, 0.8858724467372499, 0.6863101952146561],
        [11.263015868808246, -4.004758223612324, -0.4839501666827199, -0.6292302257346032, -7.966881772896132, 10.628821754936114,
         0.5749633959398287, -9.784841585869424, -2.9301528439978086],
        [-15.852331697273785, -1.153709896373587, -0.7539162341862682, 0.007469637905135584, -1.3715041528076108, 16.422933777538844,
         0.4959930674904832, 1.4900150063735833, 2.1604175078016734],
    ];

    #[inline(never)]
    fn layer_0_2<N: Number<Real = f64>>(z: &[N; 8]) -> [N; 1] {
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
    static WEIGHTS_0_2: [[f64; 1 + 8]; 1] = [
        [54.134986801382375, 3.4716492268189767, 87.6278266422676, 35.03221758928119, -37.02167164783652, 34.401144278582855,
         -3.8738633325514833, -5.063579331141828, 1.2442396079241944],
    ];

}
