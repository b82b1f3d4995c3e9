// Written by `hcpinn export`, version 0.1.0; to change it, export again.
//   model's SHA-256   ac8f048a529ceb120006b6ff40949cfcd6b624be4de1a7f830806ca945a098b2
//   verdict           converged
//   solution's error  3.8e-6 of the smaller of size and range, estimated
//   export's error    3.6e-4, estimated on jumps across the signals' ranges that it was not made from
//   total error       3.6e-4, which is 1.0e-1 in core
// Each step holds the signals for a time of 5, and gives the outputs at its end.
// Outside these ranges it gives NaN:
//   power in [0, 8]
//   fan in [0, 1]
//   air in [-20, 50]
// Only these signals may change as it runs: every other parameter is constant in time.
// It needs: nothing

#[allow(unused_imports)]
pub use self::generated::*;

#[rustfmt::skip]
#[allow(unused, missing_docs, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
mod generated {
    /// The number of signals.
    pub const SIGNALS: usize = 3;
    /// The number of outputs.
    pub const OUTPUTS: usize = 3;
    /// An index into the signals.
    pub const SIGNAL_power: usize = 0;
    /// An index into the signals.
    pub const SIGNAL_fan: usize = 1;
    /// An index into the signals.
    pub const SIGNAL_air: usize = 2;
    /// An index into the outputs.
    pub const OUTPUT_core: usize = 0;
    /// An index into the outputs.
    pub const OUTPUT_start: usize = 1;
    /// An index into the outputs.
    pub const OUTPUT_cooling: usize = 2;
    /// An index into the sensors.
    pub const SENSOR_thermistor: usize = 0;
    /// The low end of each signal's range.
    pub const LOW: [f32; SIGNALS] = [0.0, 0.0, -20.0];
    /// The high end of each signal's range.
    pub const HIGH: [f32; SIGNALS] = [8.0, 1.0, 50.0];

    /// Whether the model was made for these.
    pub fn in_range(mut signals: [f32; SIGNALS]) -> bool {
        admit(&mut signals) == 0
    }

    /// A bit of a status: something lay outside its range.
    pub const OUTSIDE: u32 = 1;
    /// A bit of a status: something was NaN or infinite.
    pub const NOT_FINITE: u32 = 2;

    /// Moves them to the point to work at, and returns their status. A rounding's width outside a range is inside.
    fn admit(values: &mut [f32; SIGNALS]) -> u32 {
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

    /// The time for which one step holds the signals.
    pub const STEP: f64 = 5.0;

    /// A stored state fits only an export with the same one.
    pub const STATE_ID: u32 = 0x133bc106;

    /// All that the model remembers. It may be copied, and stored to go on later.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct State(pub [f32; 124], pub u32, pub u32);

    impl State {
        /// The bits of every call since the start, such as `OUTSIDE` and `NOT_FINITE`. It is 0 if all is well.
        pub const fn status(&self) -> u32 {
            self.1
        }

        /// The `STATE_ID` of the export that started it.
        pub const fn id(&self) -> u32 {
            self.2
        }
    }

    /// The problem's own start.
    pub const fn start() -> State {
        State([
        -0.7023358, -0.5214405, -0.2988054, 0.2772699, 0.243069, 0.23920086,
        -0.24310787, -0.24533124, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        4.0, 0.5, 15.0, 1e30, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.08268517, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.08674113, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.08529253, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, -0.0864313, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        -0.08417693, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, -0.08394154, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.08423419, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.08439868, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.5, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.5,
        ], 0, STATE_ID)
    }

    /// Holds the signals for `STEP`, and gives the outputs at its end. A step that is not finite gives NaN, and changes only the status.
    pub fn step(state: &mut State, signals: [f32; SIGNALS]) -> [f32; OUTPUTS] {
        admitted(state, signals, run_step)
    }

    /// A step for a late or an early tick. One past twice `STEP` is taken too, but sets `OUTSIDE`.
    pub fn step_by(state: &mut State, dt: f32, signals: [f32; SIGNALS]) -> [f32; OUTPUTS] {
        admitted(state, signals, |numbers, signals, outputs| run_step_by(numbers, &[dt], signals, outputs))
    }

    /// Sets it as after these signals have held for long. What never settles, such as a charge, stays as it is.
    pub fn settle(state: &mut State, signals: [f32; SIGNALS]) {
        admitted(state, signals, |numbers, signals, _| run_settle(numbers, signals));
    }

    #[inline(always)]
    fn admitted(
        state: &mut State,
        mut signals: [f32; SIGNALS],
        run: impl FnOnce(&mut [f32; 124], &[f32; SIGNALS], &mut [f32; OUTPUTS]) -> u32,
    ) -> [f32; OUTPUTS] {
        let (admitted, mut outputs) = (admit(&mut signals), [0.0; OUTPUTS]);
        let status = if admitted & NOT_FINITE != 0 { admitted } else { admitted | run(&mut state.0, &signals, &mut outputs) };
        state.1 |= status;
        if (admitted & (OUTSIDE | NOT_FINITE)) | (status & NOT_FINITE) != 0 { [f32::NAN; OUTPUTS] } else { outputs }
    }

    static ports_3: [f32; 8] = [
        30.59776, 5.6212354, 2.021376, -0.9928106, -0.6540083, -0.46820158,
        0.06519459, 1.729274,
    ];

    static loads_5: [f32; 24] = [
        3.2588468e-7, -1.1567398e-6, 1.7416317e-22, 3.0485717e-6, -1.0821019e-5, -2.2926856e-21,
        9.022853e-6, -3.2026954e-5, -1.01187865e-20, -1.8723735e-5, 6.64606e-5, 8.930812e-20,
        -3.1621796e-5, 0.00011224274, -4.859967e-20, -4.74112e-5, 0.00016828782, 1.4870841e-19,
        0.00010336452, -0.00036689622, 9.292672e-19, 0.00021909708, -0.0007776933, -4.2541235e-19,
    ];

    static decays_10: [f32; 8] = [
        0.0029805861, 0.026578883, 0.080001526, 0.1638275, 0.2840919, 0.42713916,
        0.92800105, 1.9632081,
    ];

    static decays_20: [f32; 8] = [
        0.0029805861, 0.026578883, 0.080001526, 0.1638275, 0.2840919, 0.42713916,
        0.92800105, 1.9632081,
    ];

    static driven_24: [f32; 16] = [
        -0.0025862728, 2.876006e-9, -0.01847027, 3.0170826e-9, -0.03755195, 2.9666969e-9,
        0.07374408, -3.0063063e-9, 0.11688189, -2.927893e-9, 0.17388149, -2.9197056e-9,
        -0.3819432, 2.929885e-9, -0.81302065, 2.9356062e-9,
    ];

    static ports_28: [f32; 16] = [
        189.70981, -52.07575, 24.32277, 14.192973, -10.885287, 7.8308425,
        4.965039, -2.299757, 108.607895, 19.952785, 7.1749487, -3.5240183,
        -2.3214328, -1.6618958, 0.23138984, 6.1381426,
    ];

    static of_a_step_47: [f32; 80] = [
        2.4907088, -0.0030932354, 2.493802, -0.012326981, 4.975254, 0.8209971,
        1.654303, 1.654303, 0.83332413, 4.962927, 2.4187505, -0.026784565,
        2.4455352, -0.10367154, 4.7856765, 0.7289576, 1.5602092, 1.5602092,
        0.83262914, 4.682005, 2.2658615, -0.07547984, 2.3413413, -0.27400768,
        4.3949924, 0.5534763, 1.3700123, 1.3700123, 0.82748395, 4.1209846,
        2.0513253, -0.13963652, 2.1909618, -0.4608609, 3.874136, 0.35097247,
        1.1252346, 1.1252346, 0.8118334, 3.413275, 1.7898037, -0.21010195,
        1.9999057, -0.61171645, 3.2812648, 0.16762215, 0.8612938, 0.8612938,
        0.7793386, 2.6695483, 1.5363904, -0.26837903, 1.8047694, -0.6844468,
        2.7489676, 0.049077846, 0.6409591, 0.6409591, 0.7335247, 2.0645208,
        0.97168714, -0.34582248, 1.3175097, -0.6280019, 1.6951799, -0.051102094,
        0.27069017, 0.27069017, 0.5768998, 1.0671781, 0.5056076, -0.3070999,
        0.8127075, -0.40562055, 0.9149631, -0.03078343, 0.08264443, 0.08264443,
        0.37483713, 0.50934255,
    ];

    static decays_56: [f32; 8] = [
        0.0029805861, 0.026578883, 0.080001526, 0.1638275, 0.2840919, 0.42713916,
        0.92800105, 1.9632081,
    ];

    static decays_65: [f32; 8] = [
        0.0029805861, 0.026578883, 0.080001526, 0.1638275, 0.2840919, 0.42713916,
        0.92800105, 1.9632081,
    ];

    static weights_66: [f32; 8] = [
        306.9025, 37.23471, 12.4565115, 6.0936494, 3.5165493, 2.3396358,
        1.0772625, 0.50929826,
    ];

    static noises_87: [f32; 2] = [
        0.010028725, 0.6,
    ];

    static variances_94: [f32; 4] = [
        5.769685e-5, 0.0, 0.0, 2.872497e-5,
    ];

    /// Of a whole power that a normal number can have.
    fn power_of_two(power: f32) -> f32 {
        f32::from_bits(((power as i32).wrapping_add(127) as u32) << 23)
    }

    /// Of a positive normal number.
    fn exponent(x: f32) -> f32 {
        ((x.to_bits() >> 23 & (2 * 127 + 1)) as i32 - 127) as f32
    }

    fn exp(v33: f32) -> f32 {
        let v34: f32 = (if v33 < (-87.0) { (-87.0) } else { (if 88.0 < v33 { 88.0 } else { v33 }) });
        let v35: f32 = ((v34 * 1.442695) + 12582912.0);
        let v36: f32 = (v35 - 12582912.0);
        let v37: f32 = ((v34 - (v36 * 0.6933594)) - (v36 * (-0.00021219444)));
        let v38: f32 = ((0.0013888889 * v37) + 0.008333334);
        let v39: f32 = ((v38 * v37) + 0.041666668);
        let v40: f32 = ((v39 * v37) + 0.16666667);
        let v41: f32 = ((v40 * v37) + 0.5);
        let v42: f32 = ((v41 * v37) + 1.0);
        let v43: f32 = ((v42 * v37) + 1.0);
        (v43 * power_of_two(v36))
    }

    fn log(v45: f32) -> f32 {
        let v46: f32 = (if v45 < 1.1754944e-38 { 1.1754944e-38 } else { (if 2.1267648e37 < v45 { 2.1267648e37 } else { v45 }) });
        let v47: f32 = exponent((v46 * 1.4142135));
        let v48: f32 = (v46 * power_of_two((-v47)));
        let v49: f32 = ((v48 - 1.0) / (v48 + 1.0));
        let v50: f32 = (v49 * v49);
        let v51: f32 = ((0.11111111 * v50) + 0.14285715);
        let v52: f32 = ((v51 * v50) + 0.2);
        let v53: f32 = ((v52 * v50) + 0.33333334);
        let v54: f32 = ((v53 * v50) + 1.0);
        (if v45 < 0.0 { f32::NAN } else { ((v47 * 0.6931472) + ((v49 + v49) * v54)) })
    }

    fn sqrt(v86: f32) -> f32 {
        let v87: f32 = (((exponent(v86) * 0.5) - 0.25) + 12582912.0);
        let v88: f32 = (v87 - 12582912.0);
        let v89: f32 = power_of_two(v88);
        let v90: f32 = (((v86 / v89) * 0.343) + (v89 * 0.686));
        let v91: f32 = ((v90 + (v86 / v90)) * 0.5);
        let v92: f32 = ((v91 + (v86 / v91)) * 0.5);
        (if v86 < 1.1754944e-38 { (if v86 < 0.0 { f32::NAN } else { (v86 * 0.0) }) } else { v92 })
    }

    fn run_forcing(state_0: &[f32; 10], drive_1: &[f32; 10], forcing_2: &mut [f32; 8]) -> u32 {
        let mut status = 0;
        let read_4: &mut [f32; 1] = &mut [0.0; 1];
        let v0: f32 = drive_1[8];
        let v1: f32 = drive_1[9];
        let v2: f32 = state_0[9];
        let v3: f32 = state_0[0];
        let v4: f32 = state_0[1];
        let v5: f32 = state_0[2];
        let v6: f32 = state_0[3];
        let v7: f32 = state_0[4];
        let v8: f32 = state_0[5];
        let v9: f32 = state_0[6];
        let v10: f32 = state_0[7];
        for i0 in 0..1 as usize {
            read_4[usize::min(i0, 0)] = ((((((((ports_3[usize::min(8 * i0, 7)] * v3) + (ports_3[usize::min(8 * i0 + 1, 7)] * v4)) + (ports_3[usize::min(8 * i0 + 2, 7)] * v5)) + (ports_3[usize::min(8 * i0 + 3, 7)] * v6)) + (ports_3[usize::min(8 * i0 + 4, 7)] * v7)) + (ports_3[usize::min(8 * i0 + 5, 7)] * v8)) + (ports_3[usize::min(8 * i0 + 6, 7)] * v9)) + (ports_3[usize::min(8 * i0 + 7, 7)] * v10));
        }
        let v11: f32 = (0.5 * v2);
        let v12: f32 = (1.0 + v11);
        let v13: f32 = (v1 * v12);
        let v14: f32 = (v0 * v13);
        let v15: f32 = ((-60.5) + v13);
        let v16: f32 = (read_4[0] + 33.054543);
        let v17: f32 = (v15 * v16);
        for i0 in 0..8 as usize {
            forcing_2[usize::min(i0, 7)] = (((drive_1[usize::min(i0, 9)] + (loads_5[usize::min(3 * i0, 23)] * v14)) + (loads_5[usize::min(3 * i0 + 1, 23)] * v17)) + (loads_5[usize::min(3 * i0 + 2, 23)] * v15));
        }
        status
    }

    fn run_change(state_6: &[f32; 10], drive_7: &[f32; 10], coefficients_8: &[f32; 80], change_9: &mut [f32; 8]) -> u32 {
        let mut status = 0;
        let stage_11: &mut [f32; 10] = &mut [0.0; 10];
        let forcing_12: &mut [f32; 8] = &mut [0.0; 8];
        let forcing_13: &mut [f32; 8] = &mut [0.0; 8];
        let forcing_14: &mut [f32; 8] = &mut [0.0; 8];
        let forcing_15: &mut [f32; 8] = &mut [0.0; 8];
        stage_11[8] = state_6[8];
        stage_11[9] = state_6[9];
        status |= run_forcing(state_6, drive_7, forcing_12);
        for i0 in 0..8 as usize {
            let v18: f32 = state_6[usize::min(i0, 9)];
            let v19: f32 = (decays_10[usize::min(i0, 7)] * v18);
            stage_11[usize::min(i0, 9)] = (v18 + (coefficients_8[usize::min(10 * i0, 79)] * (forcing_12[usize::min(i0, 7)] - v19)));
        }
        status |= run_forcing(stage_11, drive_7, forcing_13);
        for i0 in 0..8 as usize {
            let v20: f32 = state_6[usize::min(i0, 9)];
            let v21: f32 = (decays_10[usize::min(i0, 7)] * v20);
            stage_11[usize::min(i0, 9)] = (v20 + ((coefficients_8[usize::min(10 * i0 + 1, 79)] * (forcing_12[usize::min(i0, 7)] - v21)) + (coefficients_8[usize::min(10 * i0 + 2, 79)] * (forcing_13[usize::min(i0, 7)] - v21))));
        }
        status |= run_forcing(stage_11, drive_7, forcing_14);
        for i0 in 0..8 as usize {
            let v22: f32 = state_6[usize::min(i0, 9)];
            let v23: f32 = (decays_10[usize::min(i0, 7)] * v22);
            stage_11[usize::min(i0, 9)] = (v22 + ((coefficients_8[usize::min(10 * i0 + 3, 79)] * (forcing_12[usize::min(i0, 7)] - v23)) + (coefficients_8[usize::min(10 * i0 + 4, 79)] * (forcing_14[usize::min(i0, 7)] - v23))));
        }
        status |= run_forcing(stage_11, drive_7, forcing_15);
        for i0 in 0..8 as usize {
            let v24: f32 = state_6[usize::min(i0, 9)];
            let v25: f32 = (decays_10[usize::min(i0, 7)] * v24);
            change_9[usize::min(i0, 7)] = ((((coefficients_8[usize::min(10 * i0 + 5, 79)] * (forcing_12[usize::min(i0, 7)] - v25)) + (coefficients_8[usize::min(10 * i0 + 6, 79)] * (forcing_13[usize::min(i0, 7)] - v25))) + (coefficients_8[usize::min(10 * i0 + 7, 79)] * (forcing_14[usize::min(i0, 7)] - v25))) + (coefficients_8[usize::min(10 * i0 + 8, 79)] * (forcing_15[usize::min(i0, 7)] - v25)));
        }
        status
    }

    fn run_rough_change(state_16: &[f32; 10], drive_17: &[f32; 10], coefficients_18: &[f32; 80], change_19: &mut [f32; 8]) -> u32 {
        let mut status = 0;
        let forcing_21: &mut [f32; 8] = &mut [0.0; 8];
        status |= run_forcing(state_16, drive_17, forcing_21);
        for i0 in 0..8 as usize {
            let v26: f32 = state_16[usize::min(i0, 9)];
            let v27: f32 = (decays_20[usize::min(i0, 7)] * v26);
            change_19[usize::min(i0, 7)] = (coefficients_18[usize::min(10 * i0 + 9, 79)] * (forcing_21[usize::min(i0, 7)] - v27));
        }
        status
    }

    fn run_drive(signals_22: &[f32; 3], drive_23: &mut [f32; 10]) -> u32 {
        let mut status = 0;
        let v28: f32 = signals_22[0];
        let v29: f32 = signals_22[1];
        let v30: f32 = signals_22[2];
        let v31: f32 = (v28 / 3.4510394e-5);
        let v32: f32 = (if v29 < 0.0 { (-v29) } else { v29 });
        let v44: f32 = exp((0.8 * (-100.0)));
        let v55: f32 = log(v29);
        let v56: f32 = exp((0.8 * v55));
        let v57: f32 = (if v32 < 1.1754944e-38 { (if (-0.8) < 0.0 { 0.0 } else { v44 }) } else { v56 });
        let v58: f32 = (70.0 * v57);
        let v59: f32 = (8.0 + v58);
        for i0 in 0..8 as usize {
            drive_23[usize::min(i0, 9)] = (driven_24[usize::min(2 * i0, 15)] + (driven_24[usize::min(2 * i0 + 1, 15)] * v31));
        }
        drive_23[8] = v30;
        drive_23[9] = v59;
        status
    }

    fn run_observe(state_25: &[f32; 10], drive_26: &[f32; 10], values_27: &mut [f32; 4]) -> u32 {
        let mut status = 0;
        let read_29: &mut [f32; 2] = &mut [0.0; 2];
        let v60: f32 = state_25[8];
        let v61: f32 = state_25[9];
        let v62: f32 = state_25[0];
        let v63: f32 = state_25[1];
        let v64: f32 = state_25[2];
        let v65: f32 = state_25[3];
        let v66: f32 = state_25[4];
        let v67: f32 = state_25[5];
        let v68: f32 = state_25[6];
        let v69: f32 = state_25[7];
        for i0 in 0..2 as usize {
            read_29[usize::min(i0, 1)] = ((((((((ports_28[usize::min(8 * i0, 15)] * v62) + (ports_28[usize::min(8 * i0 + 1, 15)] * v63)) + (ports_28[usize::min(8 * i0 + 2, 15)] * v64)) + (ports_28[usize::min(8 * i0 + 3, 15)] * v65)) + (ports_28[usize::min(8 * i0 + 4, 15)] * v66)) + (ports_28[usize::min(8 * i0 + 5, 15)] * v67)) + (ports_28[usize::min(8 * i0 + 6, 15)] * v68)) + (ports_28[usize::min(8 * i0 + 7, 15)] * v69));
        }
        let v70: f32 = (0.5 * v61);
        let v71: f32 = (1.0 + v70);
        let v72: f32 = (v60 * 25.0);
        let v73: f32 = (25.0 + v72);
        let v74: f32 = (read_29[0] + 135.83363);
        let v75: f32 = (read_29[1] + 117.32834);
        values_27[0] = v74;
        values_27[1] = v73;
        values_27[2] = v71;
        values_27[3] = v75;
        status
    }

    fn run_advance(numbers_30: &mut [f32; 124], signals_31: &[f32; 3], coefficients_32: &[f32; 80], time_33: &[f32; 1], out_34: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let drive_35: &mut [f32; 10] = &mut [0.0; 10];
        let state_36: &mut [f32; 10] = &mut [0.0; 10];
        let carries_37: &mut [f32; 8] = &mut [0.0; 8];
        let change_38: &mut [f32; 8] = &mut [0.0; 8];
        let spread_39: &mut [f32; 110] = &mut [0.0; 110];
        let moved_40: &mut [f32; 10] = &mut [0.0; 10];
        let moved_change_41: &mut [f32; 8] = &mut [0.0; 8];
        let rough_change_42: &mut [f32; 8] = &mut [0.0; 8];
        let values_43: &mut [f32; 4] = &mut [0.0; 4];
        status |= run_drive(signals_31, drive_35);
        for i0 in 0..10 as usize {
            state_36[usize::min(i0, 9)] = numbers_30[usize::min(i0, 123)];
        }
        for i0 in 0..8 as usize {
            carries_37[usize::min(i0, 7)] = numbers_30[usize::min(i0 + 10, 123)];
        }
        for i0 in 0..10 as usize {
            spread_39[usize::min(11 * i0, 109)] = numbers_30[usize::min(10 * i0 + 24, 123)];
            spread_39[usize::min(11 * i0 + 1, 109)] = numbers_30[usize::min(10 * i0 + 25, 123)];
            spread_39[usize::min(11 * i0 + 2, 109)] = numbers_30[usize::min(10 * i0 + 26, 123)];
            spread_39[usize::min(11 * i0 + 3, 109)] = numbers_30[usize::min(10 * i0 + 27, 123)];
            spread_39[usize::min(11 * i0 + 4, 109)] = numbers_30[usize::min(10 * i0 + 28, 123)];
            spread_39[usize::min(11 * i0 + 5, 109)] = numbers_30[usize::min(10 * i0 + 29, 123)];
            spread_39[usize::min(11 * i0 + 6, 109)] = numbers_30[usize::min(10 * i0 + 30, 123)];
            spread_39[usize::min(11 * i0 + 7, 109)] = numbers_30[usize::min(10 * i0 + 31, 123)];
            spread_39[usize::min(11 * i0 + 8, 109)] = numbers_30[usize::min(10 * i0 + 32, 123)];
            spread_39[usize::min(11 * i0 + 9, 109)] = numbers_30[usize::min(10 * i0 + 33, 123)];
            spread_39[usize::min(11 * i0 + 10, 109)] = 0.0;
        }
        spread_39[109] = (time_33[0] * 0.0033333334);
        status |= run_change(state_36, drive_35, coefficients_32, change_38);
        status |= run_rough_change(state_36, drive_35, coefficients_32, rough_change_42);
        for i0 in 0..10 as usize {
            let v76: f32 = spread_39[usize::min(i0, 109)];
            let v77: f32 = spread_39[usize::min(i0 + 11, 109)];
            let v78: f32 = spread_39[usize::min(i0 + 22, 109)];
            let v79: f32 = spread_39[usize::min(i0 + 33, 109)];
            let v80: f32 = spread_39[usize::min(i0 + 44, 109)];
            let v81: f32 = spread_39[usize::min(i0 + 55, 109)];
            let v82: f32 = spread_39[usize::min(i0 + 66, 109)];
            let v83: f32 = spread_39[usize::min(i0 + 77, 109)];
            let v84: f32 = spread_39[usize::min(i0 + 88, 109)];
            let v85: f32 = spread_39[usize::min(i0 + 99, 109)];
            let v93: f32 = sqrt((((((((((((v76 * v76) + (v77 * v77)) + (v78 * v78)) + (v79 * v79)) + (v80 * v80)) + (v81 * v81)) + (v82 * v82)) + (v83 * v83)) + (v84 * v84)) + (v85 * v85)) + 1e-30));
            let v94: f32 = (v93 / 0.015625);
            let v95: f32 = (1.0 / v94);
            moved_40[0] = (state_36[0] + (v76 * v95));
            moved_40[1] = (state_36[1] + (v77 * v95));
            moved_40[2] = (state_36[2] + (v78 * v95));
            moved_40[3] = (state_36[3] + (v79 * v95));
            moved_40[4] = (state_36[4] + (v80 * v95));
            moved_40[5] = (state_36[5] + (v81 * v95));
            moved_40[6] = (state_36[6] + (v82 * v95));
            moved_40[7] = (state_36[7] + (v83 * v95));
            moved_40[8] = (state_36[8] + (v84 * v95));
            moved_40[9] = (state_36[9] + (v85 * v95));
            status |= run_rough_change(moved_40, drive_35, coefficients_32, moved_change_41);
            for i1 in 0..8 as usize {
                spread_39[usize::min(i0 + 11 * i1, 109)] = (spread_39[usize::min(i0 + 11 * i1, 109)] + ((moved_change_41[usize::min(i1, 7)] - rough_change_42[usize::min(i1, 7)]) * v94));
            }
        }
        for i0 in 0..8 as usize {
            let v96: f32 = state_36[usize::min(i0, 9)];
            let v97: f32 = (change_38[usize::min(i0, 7)] + carries_37[usize::min(i0, 7)]);
            let v98: f32 = (v96 + v97);
            carries_37[usize::min(i0, 7)] = (v97 - (v98 - v96));
            state_36[usize::min(i0, 9)] = v98;
        }
        status |= run_observe(state_36, drive_35, values_43);
        if !f32::is_finite(((((((((((((values_43[0] + values_43[1]) + values_43[2]) + state_36[0]) + state_36[1]) + state_36[2]) + state_36[3]) + state_36[4]) + state_36[5]) + state_36[6]) + state_36[7]) + state_36[8]) + state_36[9])) { return status | NOT_FINITE; }
        out_34[0] = values_43[0];
        out_34[1] = values_43[1];
        out_34[2] = values_43[2];
        for i0 in 0..10 as usize {
            let v99: f32 = spread_39[usize::min(11 * i0, 109)];
            let v100: f32 = spread_39[usize::min(11 * i0 + 1, 109)];
            let v101: f32 = spread_39[usize::min(11 * i0 + 2, 109)];
            let v102: f32 = spread_39[usize::min(11 * i0 + 3, 109)];
            let v103: f32 = spread_39[usize::min(11 * i0 + 4, 109)];
            let v104: f32 = spread_39[usize::min(11 * i0 + 5, 109)];
            let v105: f32 = spread_39[usize::min(11 * i0 + 6, 109)];
            let v106: f32 = spread_39[usize::min(11 * i0 + 7, 109)];
            let v107: f32 = spread_39[usize::min(11 * i0 + 8, 109)];
            let v108: f32 = spread_39[usize::min(11 * i0 + 9, 109)];
            let v109: f32 = spread_39[usize::min(11 * i0 + 10, 109)];
            let v110: f32 = (((((((((((v99 * v99) + (v100 * v100)) + (v101 * v101)) + (v102 * v102)) + (v103 * v103)) + (v104 * v104)) + (v105 * v105)) + (v106 * v106)) + (v107 * v107)) + (v108 * v108)) + (v109 * v109));
            let v111: f32 = sqrt(v110);
            let v112: f32 = (if v110 < 1e-30 { 0.0 } else { (1.0 / v111) });
            let v113: f32 = (v99 * v112);
            let v114: f32 = (v100 * v112);
            let v115: f32 = (v101 * v112);
            let v116: f32 = (v102 * v112);
            let v117: f32 = (v103 * v112);
            let v118: f32 = (v104 * v112);
            let v119: f32 = (v105 * v112);
            let v120: f32 = (v106 * v112);
            let v121: f32 = (v107 * v112);
            let v122: f32 = (v108 * v112);
            let v123: f32 = (v109 * v112);
            numbers_30[usize::min(11 * i0 + 24, 123)] = v111;
            for i1 in i0 + 1..10 as usize {
                let v124: f32 = spread_39[usize::min(11 * i1, 109)];
                let v125: f32 = spread_39[usize::min(11 * i1 + 1, 109)];
                let v126: f32 = spread_39[usize::min(11 * i1 + 2, 109)];
                let v127: f32 = spread_39[usize::min(11 * i1 + 3, 109)];
                let v128: f32 = spread_39[usize::min(11 * i1 + 4, 109)];
                let v129: f32 = spread_39[usize::min(11 * i1 + 5, 109)];
                let v130: f32 = spread_39[usize::min(11 * i1 + 6, 109)];
                let v131: f32 = spread_39[usize::min(11 * i1 + 7, 109)];
                let v132: f32 = spread_39[usize::min(11 * i1 + 8, 109)];
                let v133: f32 = spread_39[usize::min(11 * i1 + 9, 109)];
                let v134: f32 = spread_39[usize::min(11 * i1 + 10, 109)];
                let v135: f32 = (((((((((((v124 * v113) + (v125 * v114)) + (v126 * v115)) + (v127 * v116)) + (v128 * v117)) + (v129 * v118)) + (v130 * v119)) + (v131 * v120)) + (v132 * v121)) + (v133 * v122)) + (v134 * v123));
                spread_39[usize::min(11 * i1, 109)] = (v124 - (v135 * v113));
                spread_39[usize::min(11 * i1 + 1, 109)] = (v125 - (v135 * v114));
                spread_39[usize::min(11 * i1 + 2, 109)] = (v126 - (v135 * v115));
                spread_39[usize::min(11 * i1 + 3, 109)] = (v127 - (v135 * v116));
                spread_39[usize::min(11 * i1 + 4, 109)] = (v128 - (v135 * v117));
                spread_39[usize::min(11 * i1 + 5, 109)] = (v129 - (v135 * v118));
                spread_39[usize::min(11 * i1 + 6, 109)] = (v130 - (v135 * v119));
                spread_39[usize::min(11 * i1 + 7, 109)] = (v131 - (v135 * v120));
                spread_39[usize::min(11 * i1 + 8, 109)] = (v132 - (v135 * v121));
                spread_39[usize::min(11 * i1 + 9, 109)] = (v133 - (v135 * v122));
                spread_39[usize::min(11 * i1 + 10, 109)] = (v134 - (v135 * v123));
                numbers_30[usize::min(i0 + 10 * i1 + 24, 123)] = v135;
                numbers_30[usize::min(10 * i0 + i1 + 24, 123)] = 0.0;
            }
        }
        for i0 in 0..3 as usize {
            numbers_30[usize::min(i0 + 18, 123)] = signals_31[usize::min(i0, 2)];
        }
        for i0 in 0..8 as usize {
            numbers_30[usize::min(i0, 123)] = state_36[usize::min(i0, 9)];
            numbers_30[usize::min(i0 + 10, 123)] = carries_37[usize::min(i0, 7)];
        }
        status
    }

    fn run_step(numbers_44: &mut [f32; 124], signals_45: &[f32; 3], out_46: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_48: &mut [f32; 80] = &mut [0.0; 80];
        let time_49: &mut [f32; 1] = &mut [0.0; 1];
        for i0 in 0..80 as usize {
            coefficients_48[usize::min(i0, 79)] = of_a_step_47[usize::min(i0, 79)];
        }
        time_49[0] = 2.236068;
        status |= run_advance(numbers_44, signals_45, coefficients_48, time_49, out_46);
        if status & NOT_FINITE != 0 { return status; }
        status
    }

    fn run_step_by(numbers_50: &mut [f32; 124], dt_51: &[f32; 1], signals_52: &[f32; 3], out_53: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_54: &mut [f32; 80] = &mut [0.0; 80];
        let time_55: &mut [f32; 1] = &mut [0.0; 1];
        let v136: f32 = dt_51[0];
        if !f32::is_finite(v136) { return status | NOT_FINITE; }
        if v136 < 0.0 { status |= OUTSIDE; }
        if 10.000005 < v136 { status |= OUTSIDE; }
        let v137: f32 = (if v136 < 0.0 { 0.0 } else { v136 });
        let v138: f32 = (v137 * 0.5);
        let v139: f32 = (v138 / 1.0);
        for i0 in 0..8 as usize {
            let v140: f32 = ((-decays_56[usize::min(i0, 7)]) * v139);
            let v141: f32 = (if v140 < 0.0 { (-v140) } else { v140 });
            let v142: f32 = (if v140 < (-1.0) { (-1.0) } else { (if 1.0 < v140 { 1.0 } else { v140 }) });
            let v143: f32 = ((1.5031264e-7 * v142) + 1.6534392e-6);
            let v144: f32 = ((v143 * v142) + 1.6534392e-5);
            let v145: f32 = ((v144 * v142) + 0.00014880953);
            let v146: f32 = ((v145 * v142) + 0.0011904762);
            let v147: f32 = ((v146 * v142) + 0.008333334);
            let v148: f32 = ((v147 * v142) + 0.05);
            let v149: f32 = ((v148 * v142) + 0.25);
            let v150: f32 = ((v149 * v142) + 1.0);
            let v151: f32 = (v150 / 6.0);
            let v152: f32 = ((v142 * v151) + 0.5);
            let v153: f32 = (1.0 / (if v141 < 1.0 { 1.0 } else { v140 }));
            let v154: f32 = exp(v140);
            let v155: f32 = ((v154 - 1.0) * v153);
            let v156: f32 = (if v141 < 1.0 { ((v142 * v152) + 1.0) } else { v155 });
            let v157: f32 = ((v155 - 1.0) * v153);
            let v158: f32 = (if v141 < 1.0 { v152 } else { v157 });
            let v159: f32 = ((v157 - 0.5) * v153);
            let v160: f32 = (if v141 < 1.0 { v151 } else { v159 });
            let v161: f32 = (v140 * 0.5);
            let v162: f32 = (if v161 < 0.0 { (-v161) } else { v161 });
            let v163: f32 = (if v161 < (-1.0) { (-1.0) } else { (if 1.0 < v161 { 1.0 } else { v161 }) });
            let v164: f32 = ((1.5031264e-7 * v163) + 1.6534392e-6);
            let v165: f32 = ((v164 * v163) + 1.6534392e-5);
            let v166: f32 = ((v165 * v163) + 0.00014880953);
            let v167: f32 = ((v166 * v163) + 0.0011904762);
            let v168: f32 = ((v167 * v163) + 0.008333334);
            let v169: f32 = ((v168 * v163) + 0.05);
            let v170: f32 = ((v169 * v163) + 0.25);
            let v171: f32 = ((v170 * v163) + 1.0);
            let v172: f32 = (v171 / 6.0);
            let v173: f32 = ((v163 * v172) + 0.5);
            let v174: f32 = (1.0 / (if v162 < 1.0 { 1.0 } else { v161 }));
            let v175: f32 = exp(v161);
            let v176: f32 = ((v175 - 1.0) * v174);
            let v177: f32 = (if v162 < 1.0 { ((v163 * v173) + 1.0) } else { v176 });
            let v178: f32 = ((v176 - 1.0) * v174);
            let v179: f32 = (if v162 < 1.0 { v173 } else { v178 });
            coefficients_54[usize::min(10 * i0, 79)] = ((v177 * 0.5) * v139);
            coefficients_54[usize::min(10 * i0 + 1, 79)] = (((v177 * 0.5) + (v179 * (-1.0))) * v139);
            coefficients_54[usize::min(10 * i0 + 2, 79)] = ((v179 * 1.0) * v139);
            coefficients_54[usize::min(10 * i0 + 3, 79)] = (((v156 * 1.0) + (v158 * (-2.0))) * v139);
            coefficients_54[usize::min(10 * i0 + 4, 79)] = ((v158 * 2.0) * v139);
            coefficients_54[usize::min(10 * i0 + 5, 79)] = ((((v156 * 1.0) + (v158 * (-3.0))) + (v160 * 4.0)) * v139);
            coefficients_54[usize::min(10 * i0 + 6, 79)] = (((v158 * 2.0) + (v160 * (-4.0))) * v139);
            coefficients_54[usize::min(10 * i0 + 7, 79)] = (((v158 * 2.0) + (v160 * (-4.0))) * v139);
            coefficients_54[usize::min(10 * i0 + 8, 79)] = (((v158 * (-1.0)) + (v160 * 4.0)) * v139);
            coefficients_54[usize::min(10 * i0 + 9, 79)] = ((v156 * 1.0) * v139);
        }
        let v182: f32 = sqrt(v138);
        time_55[0] = v182;
        for _ in 0..2 {
            status |= run_advance(numbers_50, signals_52, coefficients_54, time_55, out_53);
            if status & NOT_FINITE != 0 { return status; }
        }
        status
    }

    fn run_settle(numbers_57: &mut [f32; 124], signals_58: &[f32; 3]) -> u32 {
        let mut status = 0;
        let drive_59: &mut [f32; 10] = &mut [0.0; 10];
        let state_60: &mut [f32; 10] = &mut [0.0; 10];
        let forcing_61: &mut [f32; 8] = &mut [0.0; 8];
        let moved_62: &mut [f32; 8] = &mut [0.0; 8];
        let system_63: &mut [f32; 72] = &mut [0.0; 72];
        let pace_64: &mut [f32; 1] = &mut [0.0; 1];
        let values_67: &mut [f32; 4] = &mut [0.0; 4];
        let out_68: &mut [f32; 3] = &mut [0.0; 3];
        status |= run_drive(signals_58, drive_59);
        for i0 in 0..10 as usize {
            state_60[usize::min(i0, 9)] = numbers_57[usize::min(i0, 123)];
        }
        pace_64[0] = 0.2777778;
        for _ in 0..36 {
            status |= run_forcing(state_60, drive_59, forcing_61);
            for i0 in 0..8 as usize {
                let v183: f32 = state_60[usize::min(i0, 9)];
                state_60[usize::min(i0, 9)] = (v183 + 0.0078125);
                status |= run_forcing(state_60, drive_59, moved_62);
                state_60[usize::min(i0, 9)] = v183;
                for i1 in 0..8 as usize {
                    system_63[usize::min(i0 + 9 * i1, 71)] = ((weights_66[usize::min(i1, 7)] * (forcing_61[usize::min(i1, 7)] - moved_62[usize::min(i1, 7)])) / 0.0078125);
                }
            }
            for i0 in 0..8 as usize {
                let v184: f32 = weights_66[usize::min(i0, 7)];
                system_63[usize::min(10 * i0, 71)] = (if (-v184) < 0.0 { (system_63[usize::min(10 * i0, 71)] + (v184 * (decays_65[usize::min(i0, 7)] + pace_64[0]))) } else { 1.0 });
                system_63[usize::min(9 * i0 + 8, 71)] = (v184 * (forcing_61[usize::min(i0, 7)] - (decays_65[usize::min(i0, 7)] * state_60[usize::min(i0, 9)])));
            }
            for i0 in 0..8 as usize {
                for i1 in i0 + 1..8 as usize {
                    let v185: f32 = system_63[usize::min(10 * i0, 71)];
                    let v186: f32 = system_63[usize::min(i0 + 9 * i1, 71)];
                    let v187: f32 = (if v185 < 0.0 { (-v185) } else { v185 });
                    let v188: f32 = (if v186 < 0.0 { (-v186) } else { v186 });
                    let v189: f32 = (v187 + v188);
                    let v190: f32 = (if (-v189) < 0.0 { (v185 / v189) } else { 1.0 });
                    let v191: f32 = (if (-v189) < 0.0 { (v186 / v189) } else { 0.0 });
                    let v192: f32 = sqrt(((v190 * v190) + (v191 * v191)));
                    let v193: f32 = (v190 / v192);
                    let v194: f32 = (v191 / v192);
                    for i2 in i0..9 as usize {
                        let v195: f32 = system_63[usize::min(9 * i0 + i2, 71)];
                        let v196: f32 = system_63[usize::min(9 * i1 + i2, 71)];
                        system_63[usize::min(9 * i0 + i2, 71)] = ((v193 * v195) + (v194 * v196));
                        system_63[usize::min(9 * i1 + i2, 71)] = ((v193 * v196) - (v194 * v195));
                    }
                }
            }
            for i0 in 0..8 as usize {
                let v197: f32 = (system_63[usize::min(71 - 9 * i0, 71)] / system_63[usize::min(70 - 10 * i0, 71)]);
                system_63[usize::min(71 - 9 * i0, 71)] = v197;
                for i1 in 0..7 - i0 as usize {
                    system_63[usize::min(9 * i1 + 8, 71)] = (system_63[usize::min(9 * i1 + 8, 71)] - (system_63[usize::min(9 * i1 + 7 - i0, 71)] * v197));
                }
            }
            for i0 in 0..8 as usize {
                state_60[usize::min(i0, 9)] = (if (-weights_66[usize::min(i0, 7)]) < 0.0 { (state_60[usize::min(i0, 9)] + system_63[usize::min(9 * i0 + 8, 71)]) } else { state_60[usize::min(i0, 9)] });
            }
            pace_64[0] = (pace_64[0] / 1.6);
        }
        status |= run_observe(state_60, drive_59, values_67);
        if !f32::is_finite(((((((((((((values_67[0] + values_67[1]) + values_67[2]) + state_60[0]) + state_60[1]) + state_60[2]) + state_60[3]) + state_60[4]) + state_60[5]) + state_60[6]) + state_60[7]) + state_60[8]) + state_60[9])) { return status | NOT_FINITE; }
        out_68[0] = values_67[0];
        out_68[1] = values_67[1];
        out_68[2] = values_67[2];
        for i0 in 0..8 as usize {
            numbers_57[usize::min(i0, 123)] = state_60[usize::min(i0, 9)];
        }
        for i0 in 0..3 as usize {
            numbers_57[usize::min(i0 + 18, 123)] = signals_58[usize::min(i0, 2)];
        }
        status
    }

    fn run_recall(numbers_69: &[f32; 124], state_70: &mut [f32; 10], drive_71: &mut [f32; 10]) -> u32 {
        let mut status = 0;
        let signals_72: &mut [f32; 3] = &mut [0.0; 3];
        for i0 in 0..3 as usize {
            signals_72[usize::min(i0, 2)] = numbers_69[usize::min(i0 + 18, 123)];
        }
        status |= run_drive(signals_72, drive_71);
        for i0 in 0..10 as usize {
            state_70[usize::min(i0, 9)] = numbers_69[usize::min(i0, 123)];
        }
        status
    }

    fn run_effects(numbers_73: &[f32; 124], state_74: &[f32; 10], drive_75: &[f32; 10], values_76: &mut [f32; 4], effects_77: &mut [f32; 40]) -> u32 {
        let mut status = 0;
        let moved_78: &mut [f32; 10] = &mut [0.0; 10];
        let values_79: &mut [f32; 4] = &mut [0.0; 4];
        status |= run_observe(state_74, drive_75, values_76);
        for i0 in 0..10 as usize {
            let v198: f32 = numbers_73[usize::min(i0 + 24, 123)];
            let v199: f32 = numbers_73[usize::min(i0 + 34, 123)];
            let v200: f32 = numbers_73[usize::min(i0 + 44, 123)];
            let v201: f32 = numbers_73[usize::min(i0 + 54, 123)];
            let v202: f32 = numbers_73[usize::min(i0 + 64, 123)];
            let v203: f32 = numbers_73[usize::min(i0 + 74, 123)];
            let v204: f32 = numbers_73[usize::min(i0 + 84, 123)];
            let v205: f32 = numbers_73[usize::min(i0 + 94, 123)];
            let v206: f32 = numbers_73[usize::min(i0 + 104, 123)];
            let v207: f32 = numbers_73[usize::min(i0 + 114, 123)];
            let v208: f32 = sqrt((((((((((((v198 * v198) + (v199 * v199)) + (v200 * v200)) + (v201 * v201)) + (v202 * v202)) + (v203 * v203)) + (v204 * v204)) + (v205 * v205)) + (v206 * v206)) + (v207 * v207)) + 1e-30));
            let v209: f32 = (v208 / 0.015625);
            let v210: f32 = (1.0 / v209);
            moved_78[0] = (state_74[0] + (v198 * v210));
            moved_78[1] = (state_74[1] + (v199 * v210));
            moved_78[2] = (state_74[2] + (v200 * v210));
            moved_78[3] = (state_74[3] + (v201 * v210));
            moved_78[4] = (state_74[4] + (v202 * v210));
            moved_78[5] = (state_74[5] + (v203 * v210));
            moved_78[6] = (state_74[6] + (v204 * v210));
            moved_78[7] = (state_74[7] + (v205 * v210));
            moved_78[8] = (state_74[8] + (v206 * v210));
            moved_78[9] = (state_74[9] + (v207 * v210));
            status |= run_observe(moved_78, drive_75, values_79);
            effects_77[usize::min(i0, 39)] = ((values_79[0] - values_76[0]) * v209);
            effects_77[usize::min(i0 + 10, 39)] = ((values_79[1] - values_76[1]) * v209);
            effects_77[usize::min(i0 + 20, 39)] = ((values_79[2] - values_76[2]) * v209);
            effects_77[usize::min(i0 + 30, 39)] = ((values_79[3] - values_76[3]) * v209);
        }
        status
    }

    fn run_correct(numbers_80: &mut [f32; 124], readings_81: &[f32; 1], out_82: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_83: &mut [f32; 10] = &mut [0.0; 10];
        let drive_84: &mut [f32; 10] = &mut [0.0; 10];
        let values_85: &mut [f32; 4] = &mut [0.0; 4];
        let effects_86: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_80, state_83, drive_84);
        for i0 in 0..1 as usize {
            status |= run_effects(numbers_80, state_83, drive_84, values_85, effects_86);
            let v211: f32 = readings_81[usize::min(i0, 0)];
            let v212: f32 = values_85[usize::min(i0 + 3, 3)];
            let v213: f32 = noises_87[usize::min(2 * i0, 1)];
            let v214: f32 = noises_87[usize::min(2 * i0 + 1, 1)];
            let v215: f32 = effects_86[usize::min(10 * i0 + 30, 39)];
            let v216: f32 = effects_86[usize::min(10 * i0 + 31, 39)];
            let v217: f32 = effects_86[usize::min(10 * i0 + 32, 39)];
            let v218: f32 = effects_86[usize::min(10 * i0 + 33, 39)];
            let v219: f32 = effects_86[usize::min(10 * i0 + 34, 39)];
            let v220: f32 = effects_86[usize::min(10 * i0 + 35, 39)];
            let v221: f32 = effects_86[usize::min(10 * i0 + 36, 39)];
            let v222: f32 = effects_86[usize::min(10 * i0 + 37, 39)];
            let v223: f32 = effects_86[usize::min(10 * i0 + 38, 39)];
            let v224: f32 = effects_86[usize::min(10 * i0 + 39, 39)];
            let v225: f32 = numbers_80[usize::min(3 * i0 + 21, 123)];
            let v226: f32 = numbers_80[usize::min(3 * i0 + 22, 123)];
            let v227: f32 = numbers_80[usize::min(3 * i0 + 23, 123)];
            let v228: f32 = (if v211 < 1.0 { 1.0 } else { (if (-v211) < 0.0 { 1.0 } else { 0.0 }) });
            let v229: f32 = (if v211 < (-1000000000000000.0) { (-1000000000000000.0) } else { (if 1000000000000000.0 < v211 { 1000000000000000.0 } else { v211 }) });
            let v230: f32 = (if v228 < 0.5 { v212 } else { v229 });
            let v231: f32 = (v230 - v212);
            let v232: f32 = (1.0 / (((((((((((v215 * v215) + (v216 * v216)) + (v217 * v217)) + (v218 * v218)) + (v219 * v219)) + (v220 * v220)) + (v221 * v221)) + (v222 * v222)) + (v223 * v223)) + (v224 * v224)) + v213));
            let v233: f32 = sqrt(v232);
            let v234: f32 = (v230 - v225);
            let v235: f32 = (if v234 < 0.0 { (-v234) } else { v234 });
            let v236: f32 = (if v235 < 1e-30 { 1.0 } else { 0.0 });
            let v237: f32 = (v231 * v233);
            let v238: f32 = (if v237 < (-5.0) { (-5.0) } else { (if 5.0 < v237 { 5.0 } else { v237 }) });
            let v239: f32 = (if v228 < 0.5 { v226 } else { (v226 + (((v238 - v226) * ((-v236) + 1.0)) * 0.1)) });
            let v240: f32 = (v231 * v233);
            let v241: f32 = (if v240 < 0.0 { (-v240) } else { v240 });
            let v242: f32 = (if v239 < 0.0 { (-v239) } else { v239 });
            let v243: f32 = (v227 * v236);
            let v244: f32 = (if v243 < 0.0 { (-v243) } else { v243 });
            let v245: f32 = ((((if 5.0 < v241 { 1.0 } else { 0.0 }) + (if 1.25 < v242 { 1.0 } else { 0.0 })) + (if v214 < v244 { 1.0 } else { 0.0 })) * v228);
            if 0.5 < v245 { status |= UNEXPLAINED; }
            let v246: f32 = (if v245 < 0.5 { v228 } else { 0.0 });
            let v247: f32 = (if v228 < 0.5 { v225 } else { v230 });
            numbers_80[usize::min(3 * i0 + 21, 123)] = v247;
            numbers_80[usize::min(3 * i0 + 22, 123)] = v239;
            let v248: f32 = (if v228 < 0.5 { v227 } else { ((v227 + ((v246 * v231) * ((-(v232 * v213)) + 1.0))) * v236) });
            numbers_80[usize::min(3 * i0 + 23, 123)] = v248;
            let v249: f32 = numbers_80[114];
            let v250: f32 = numbers_80[115];
            let v251: f32 = numbers_80[116];
            let v252: f32 = numbers_80[117];
            let v253: f32 = numbers_80[118];
            let v254: f32 = numbers_80[119];
            let v255: f32 = numbers_80[120];
            let v256: f32 = numbers_80[121];
            let v257: f32 = numbers_80[122];
            let v258: f32 = numbers_80[123];
            let v259: f32 = ((((((((((numbers_80[114] * v249) + (numbers_80[115] * v250)) + (numbers_80[116] * v251)) + (numbers_80[117] * v252)) + (numbers_80[118] * v253)) + (numbers_80[119] * v254)) + (numbers_80[120] * v255)) + (numbers_80[121] * v256)) + (numbers_80[122] * v257)) + (numbers_80[123] * v258));
            let v260: f32 = (if v245 < 0.5 { 1.0 } else { (if v259 < 0.25 { 1.1 } else { 1.0 }) });
            let v261: f32 = ((v246 * v232) * v231);
            let v262: f32 = sqrt((v232 * v213));
            let v263: f32 = ((v246 * v232) / (v262 + 1.0));
            for i1 in 0..10 as usize {
                let v264: f32 = numbers_80[usize::min(10 * i1 + 24, 123)];
                let v265: f32 = numbers_80[usize::min(10 * i1 + 25, 123)];
                let v266: f32 = numbers_80[usize::min(10 * i1 + 26, 123)];
                let v267: f32 = numbers_80[usize::min(10 * i1 + 27, 123)];
                let v268: f32 = numbers_80[usize::min(10 * i1 + 28, 123)];
                let v269: f32 = numbers_80[usize::min(10 * i1 + 29, 123)];
                let v270: f32 = numbers_80[usize::min(10 * i1 + 30, 123)];
                let v271: f32 = numbers_80[usize::min(10 * i1 + 31, 123)];
                let v272: f32 = numbers_80[usize::min(10 * i1 + 32, 123)];
                let v273: f32 = numbers_80[usize::min(10 * i1 + 33, 123)];
                let v274: f32 = ((((((((((v264 * v215) + (v265 * v216)) + (v266 * v217)) + (v267 * v218)) + (v268 * v219)) + (v269 * v220)) + (v270 * v221)) + (v271 * v222)) + (v272 * v223)) + (v273 * v224));
                state_83[usize::min(i1, 9)] = (state_83[usize::min(i1, 9)] + (v274 * v261));
                let v275: f32 = (v274 * v263);
                numbers_80[usize::min(10 * i1 + 24, 123)] = ((v264 - (v275 * v215)) * v260);
                numbers_80[usize::min(10 * i1 + 25, 123)] = ((v265 - (v275 * v216)) * v260);
                numbers_80[usize::min(10 * i1 + 26, 123)] = ((v266 - (v275 * v217)) * v260);
                numbers_80[usize::min(10 * i1 + 27, 123)] = ((v267 - (v275 * v218)) * v260);
                numbers_80[usize::min(10 * i1 + 28, 123)] = ((v268 - (v275 * v219)) * v260);
                numbers_80[usize::min(10 * i1 + 29, 123)] = ((v269 - (v275 * v220)) * v260);
                numbers_80[usize::min(10 * i1 + 30, 123)] = ((v270 - (v275 * v221)) * v260);
                numbers_80[usize::min(10 * i1 + 31, 123)] = ((v271 - (v275 * v222)) * v260);
                numbers_80[usize::min(10 * i1 + 32, 123)] = ((v272 - (v275 * v223)) * v260);
                numbers_80[usize::min(10 * i1 + 33, 123)] = ((v273 - (v275 * v224)) * v260);
            }
            let v276: f32 = state_83[8];
            let v277: f32 = (if v276 < (-1.0) { (-1.0) } else { (if 1.0 < v276 { 1.0 } else { v276 }) });
            state_83[8] = v277;
            let v278: f32 = state_83[9];
            let v279: f32 = (if v278 < (-1.0) { (-1.0) } else { (if 1.0 < v278 { 1.0 } else { v278 }) });
            state_83[9] = v279;
        }
        status |= run_observe(state_83, drive_84, values_85);
        if !f32::is_finite(((((((((((((values_85[0] + values_85[1]) + values_85[2]) + state_83[0]) + state_83[1]) + state_83[2]) + state_83[3]) + state_83[4]) + state_83[5]) + state_83[6]) + state_83[7]) + state_83[8]) + state_83[9])) { return status | NOT_FINITE; }
        out_82[0] = values_85[0];
        out_82[1] = values_85[1];
        out_82[2] = values_85[2];
        for i0 in 0..10 as usize {
            numbers_80[usize::min(i0, 123)] = state_83[usize::min(i0, 9)];
        }
        status
    }

    fn run_deviations(numbers_88: &[f32; 124], out_89: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_90: &mut [f32; 10] = &mut [0.0; 10];
        let drive_91: &mut [f32; 10] = &mut [0.0; 10];
        let values_92: &mut [f32; 4] = &mut [0.0; 4];
        let effects_93: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_88, state_90, drive_91);
        status |= run_effects(numbers_88, state_90, drive_91, values_92, effects_93);
        for i0 in 0..3 as usize {
            let v280: f32 = effects_93[usize::min(10 * i0, 39)];
            let v281: f32 = effects_93[usize::min(10 * i0 + 1, 39)];
            let v282: f32 = effects_93[usize::min(10 * i0 + 2, 39)];
            let v283: f32 = effects_93[usize::min(10 * i0 + 3, 39)];
            let v284: f32 = effects_93[usize::min(10 * i0 + 4, 39)];
            let v285: f32 = effects_93[usize::min(10 * i0 + 5, 39)];
            let v286: f32 = effects_93[usize::min(10 * i0 + 6, 39)];
            let v287: f32 = effects_93[usize::min(10 * i0 + 7, 39)];
            let v288: f32 = effects_93[usize::min(10 * i0 + 8, 39)];
            let v289: f32 = effects_93[usize::min(10 * i0 + 9, 39)];
            let v290: f32 = sqrt((((((((((((effects_93[usize::min(10 * i0, 39)] * v280) + (effects_93[usize::min(10 * i0 + 1, 39)] * v281)) + (effects_93[usize::min(10 * i0 + 2, 39)] * v282)) + (effects_93[usize::min(10 * i0 + 3, 39)] * v283)) + (effects_93[usize::min(10 * i0 + 4, 39)] * v284)) + (effects_93[usize::min(10 * i0 + 5, 39)] * v285)) + (effects_93[usize::min(10 * i0 + 6, 39)] * v286)) + (effects_93[usize::min(10 * i0 + 7, 39)] * v287)) + (effects_93[usize::min(10 * i0 + 8, 39)] * v288)) + (effects_93[usize::min(10 * i0 + 9, 39)] * v289)) + variances_94[usize::min(i0, 3)]));
            out_89[usize::min(i0, 2)] = v290;
        }
        status
    }

    /// The number of sensors.
    pub const SENSORS: usize = 1;
    /// A bit of a status: a reading was left out, as the model cannot explain it.
    pub const UNEXPLAINED: u32 = 4;

    /// Corrects the state by a reading of each sensor, taken at the last step's end. NaN is no reading. It gives the outputs, and this call's bits.
    pub fn correct(state: &mut State, readings: [f32; SENSORS]) -> ([f32; OUTPUTS], u32) {
        let mut outputs = [f32::NAN; OUTPUTS];
        let status = run_correct(&mut state.0, &readings, &mut outputs);
        state.1 |= status;
        (outputs, status)
    }

    /// The standard deviation of each output.
    pub fn deviations(state: &State) -> [f32; OUTPUTS] {
        let mut outputs = [0.0; OUTPUTS];
        run_deviations(&state.0, &mut outputs);
        outputs
    }

    /// Whether this build gives the host's results over the first steps.
    pub fn self_test() -> bool {
        let mut state = start();
        // Hidden from the optimizer, which would run the test while compiling.
        core::hint::black_box(&GOLDEN).iter().all(|row| step(&mut state, core::array::from_fn(|index| row[index])).iter().eq(&row[SIGNALS..]))
    }

    /// Each row is the signals of a step, and then its outputs.
    static GOLDEN: [[f32; SIGNALS + OUTPUTS]; 3] = [
        [7.2, 0.136, 6.04, 25.451561, 25.0, 1.0],
        [4.144, 0.754, 49.3, 25.723557, 25.0, 1.0],
        [1.088, 0.372, 22.56, 25.773865, 25.0, 1.0],
    ];
}
