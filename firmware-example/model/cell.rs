// Written by `hcpinn export`, version 0.1.0; to change it, export again.
//   model's SHA-256   ac8f048a529ceb120006b6ff40949cfcd6b624be4de1a7f830806ca945a098b2
//   verdict           converged
//   solution's error  3.8e-6 of the smaller of size and range, estimated
//   export's error    6.1e-4, estimated on jumps across the signals' ranges that it was not made from
//   total error       6.1e-4, which is 1.8e-1 in core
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
    pub const STATE_ID: u32 = 0x2d670492;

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
        -0.7023358, -0.52144086, -0.29880488, 0.27726984, 0.24306872, -0.23919952,
        -0.24310271, -0.24532343, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        4.0, 0.5, 15.0, 1e30, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.08268517, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.086741075, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.08529233, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, -0.08643132, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        -0.0841768, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.083941415, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.084234074, 0.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0, 0.0, 0.0,
        0.08439813, 0.0, 0.0, 0.0, 0.0, 0.0,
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
        30.50774, 5.604671, 2.0155237, -0.98948634, -0.6547257, 0.46181336,
        0.06543015, 1.7264761,
    ];

    static loads_5: [f32; 24] = [
        3.2588466e-7, -1.160153e-6, -2.448373e-23, 3.0485603e-6, -1.0852908e-5, -2.5425646e-21,
        9.022914e-6, -3.2121672e-5, 3.2374615e-20, -1.8722836e-5, 6.6653505e-5, 4.0878355e-20,
        -3.1625765e-5, 0.00011258807, 7.2786666e-20, 4.740012e-5, -0.00016874495, 1.473414e-19,
        0.00010354312, -0.00036861465, -1.0738997e-19, 0.00021839839, -0.0007775007, 2.37405e-19,
    ];

    static decays_10: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static decays_19: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static driven_23: [f32; 16] = [
        -0.0025862728, 2.876006e-9, -0.01847022, 3.017081e-9, -0.037552223, 2.9666898e-9,
        0.07374053, -3.0063068e-9, 0.11689659, -2.9278888e-9, -0.17384045, 2.9197014e-9,
        -0.38259864, 2.9298808e-9, -0.81041574, 2.935587e-9,
    ];

    static ports_27: [f32; 16] = [
        189.70985, -52.075672, 24.322971, 14.192163, -10.890214, -7.8317475,
        4.974961, -2.314802, 108.60789, 19.952692, 7.175285, -3.5225823,
        -2.3308363, 1.6440573, 0.23291112, 6.146293,
    ];

    static of_a_step_46: [f32; 40] = [
        2.487627, 4.962927, 4.9506, 0.01232698, 4.962927, 2.3928387,
        4.682006, 4.578335, 0.103671245, 4.682006, 2.1974938, 4.120978,
        3.846968, 0.2740097, 4.120978, 1.9370902, 3.4133332, 2.952486,
        0.46084708, 3.4133332, 1.6405547, 2.6693625, 2.057616, 0.61174667,
        2.6693625, 1.3746427, 2.064863, 1.3804405, 0.6844225, 2.064863,
        0.8465053, 1.0654188, 0.43782708, 0.6275917, 1.0654188, 0.45877603,
        0.51096785, 0.104383595, 0.40658423, 0.51096785,
    ];

    static decays_55: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static decays_64: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static weights_65: [f32; 8] = [
        306.9025, 37.234825, 12.456397, 6.093942, 3.5161033, 2.3401787,
        1.0754035, 0.5109241,
    ];

    static noises_86: [f32; 2] = [
        0.01050341, 0.6,
    ];

    static variances_93: [f32; 4] = [
        0.00051440514, 0.0, 0.0, 0.0005034108,
    ];

    /// Of a whole power that a normal number can have.
    fn power_of_two(power: f32) -> f32 {
        f32::from_bits(((power as i32).wrapping_add(127) as u32) << 23)
    }

    /// Of a positive normal number.
    fn exponent(x: f32) -> f32 {
        ((x.to_bits() >> 23 & (2 * 127 + 1)) as i32 - 127) as f32
    }

    fn exp(v31: f32) -> f32 {
        let v32: f32 = (if v31 < (-87.0) { (-87.0) } else { (if 88.0 < v31 { 88.0 } else { v31 }) });
        let v33: f32 = ((v32 * 1.442695) + 12582912.0);
        let v34: f32 = (v33 - 12582912.0);
        let v35: f32 = ((v32 - (v34 * 0.6933594)) - (v34 * (-0.00021219444)));
        let v36: f32 = ((0.0013888889 * v35) + 0.008333334);
        let v37: f32 = ((v36 * v35) + 0.041666668);
        let v38: f32 = ((v37 * v35) + 0.16666667);
        let v39: f32 = ((v38 * v35) + 0.5);
        let v40: f32 = ((v39 * v35) + 1.0);
        let v41: f32 = ((v40 * v35) + 1.0);
        (v41 * power_of_two(v34))
    }

    fn log(v43: f32) -> f32 {
        let v44: f32 = (if v43 < 1.1754944e-38 { 1.1754944e-38 } else { (if 2.1267648e37 < v43 { 2.1267648e37 } else { v43 }) });
        let v45: f32 = exponent((v44 * 1.4142135));
        let v46: f32 = (v44 * power_of_two((-v45)));
        let v47: f32 = ((v46 - 1.0) / (v46 + 1.0));
        let v48: f32 = (v47 * v47);
        let v49: f32 = ((0.11111111 * v48) + 0.14285715);
        let v50: f32 = ((v49 * v48) + 0.2);
        let v51: f32 = ((v50 * v48) + 0.33333334);
        let v52: f32 = ((v51 * v48) + 1.0);
        (if v43 < 0.0 { f32::NAN } else { ((v45 * 0.6931472) + ((v47 + v47) * v52)) })
    }

    fn sqrt(v84: f32) -> f32 {
        let v85: f32 = (((exponent(v84) * 0.5) - 0.25) + 12582912.0);
        let v86: f32 = (v85 - 12582912.0);
        let v87: f32 = power_of_two(v86);
        let v88: f32 = (((v84 / v87) * 0.343) + (v87 * 0.686));
        let v89: f32 = ((v88 + (v84 / v88)) * 0.5);
        let v90: f32 = ((v89 + (v84 / v89)) * 0.5);
        (if v84 < 1.1754944e-38 { (if v84 < 0.0 { f32::NAN } else { (v84 * 0.0) }) } else { v90 })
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
        let v16: f32 = (read_4[0] + 32.957294);
        let v17: f32 = (v15 * v16);
        for i0 in 0..8 as usize {
            forcing_2[usize::min(i0, 7)] = (((drive_1[usize::min(i0, 9)] + (loads_5[usize::min(3 * i0, 23)] * v14)) + (loads_5[usize::min(3 * i0 + 1, 23)] * v17)) + (loads_5[usize::min(3 * i0 + 2, 23)] * v15));
        }
        status
    }

    fn run_change(state_6: &[f32; 10], drive_7: &[f32; 10], coefficients_8: &[f32; 40], change_9: &mut [f32; 8]) -> u32 {
        let mut status = 0;
        let stage_11: &mut [f32; 10] = &mut [0.0; 10];
        let forcing_12: &mut [f32; 8] = &mut [0.0; 8];
        let forcing_13: &mut [f32; 8] = &mut [0.0; 8];
        let forcing_14: &mut [f32; 8] = &mut [0.0; 8];
        stage_11[8] = state_6[8];
        stage_11[9] = state_6[9];
        status |= run_forcing(state_6, drive_7, forcing_12);
        for i0 in 0..8 as usize {
            let v18: f32 = state_6[usize::min(i0, 9)];
            let v19: f32 = (decays_10[usize::min(i0, 7)] * v18);
            stage_11[usize::min(i0, 9)] = (v18 + (coefficients_8[usize::min(5 * i0, 39)] * (forcing_12[usize::min(i0, 7)] - v19)));
        }
        status |= run_forcing(stage_11, drive_7, forcing_13);
        for i0 in 0..8 as usize {
            let v20: f32 = state_6[usize::min(i0, 9)];
            let v21: f32 = (decays_10[usize::min(i0, 7)] * v20);
            stage_11[usize::min(i0, 9)] = (v20 + (coefficients_8[usize::min(5 * i0 + 1, 39)] * (forcing_13[usize::min(i0, 7)] - v21)));
        }
        status |= run_forcing(stage_11, drive_7, forcing_14);
        for i0 in 0..8 as usize {
            let v22: f32 = state_6[usize::min(i0, 9)];
            let v23: f32 = (decays_10[usize::min(i0, 7)] * v22);
            change_9[usize::min(i0, 7)] = ((coefficients_8[usize::min(5 * i0 + 2, 39)] * (forcing_13[usize::min(i0, 7)] - v23)) + (coefficients_8[usize::min(5 * i0 + 3, 39)] * (forcing_14[usize::min(i0, 7)] - v23)));
        }
        status
    }

    fn run_rough_change(state_15: &[f32; 10], drive_16: &[f32; 10], coefficients_17: &[f32; 40], change_18: &mut [f32; 8]) -> u32 {
        let mut status = 0;
        let forcing_20: &mut [f32; 8] = &mut [0.0; 8];
        status |= run_forcing(state_15, drive_16, forcing_20);
        for i0 in 0..8 as usize {
            let v24: f32 = state_15[usize::min(i0, 9)];
            let v25: f32 = (decays_19[usize::min(i0, 7)] * v24);
            change_18[usize::min(i0, 7)] = (coefficients_17[usize::min(5 * i0 + 4, 39)] * (forcing_20[usize::min(i0, 7)] - v25));
        }
        status
    }

    fn run_drive(signals_21: &[f32; 3], drive_22: &mut [f32; 10]) -> u32 {
        let mut status = 0;
        let v26: f32 = signals_21[0];
        let v27: f32 = signals_21[1];
        let v28: f32 = signals_21[2];
        let v29: f32 = (v26 / 3.4510394e-5);
        let v30: f32 = (if v27 < 0.0 { (-v27) } else { v27 });
        let v42: f32 = exp((0.8 * (-100.0)));
        let v53: f32 = log(v27);
        let v54: f32 = exp((0.8 * v53));
        let v55: f32 = (if v30 < 1.1754944e-38 { (if (-0.8) < 0.0 { 0.0 } else { v42 }) } else { v54 });
        let v56: f32 = (70.0 * v55);
        let v57: f32 = (8.0 + v56);
        for i0 in 0..8 as usize {
            drive_22[usize::min(i0, 9)] = (driven_23[usize::min(2 * i0, 15)] + (driven_23[usize::min(2 * i0 + 1, 15)] * v29));
        }
        drive_22[8] = v28;
        drive_22[9] = v57;
        status
    }

    fn run_observe(state_24: &[f32; 10], drive_25: &[f32; 10], values_26: &mut [f32; 4]) -> u32 {
        let mut status = 0;
        let read_28: &mut [f32; 2] = &mut [0.0; 2];
        let v58: f32 = state_24[8];
        let v59: f32 = state_24[9];
        let v60: f32 = state_24[0];
        let v61: f32 = state_24[1];
        let v62: f32 = state_24[2];
        let v63: f32 = state_24[3];
        let v64: f32 = state_24[4];
        let v65: f32 = state_24[5];
        let v66: f32 = state_24[6];
        let v67: f32 = state_24[7];
        for i0 in 0..2 as usize {
            read_28[usize::min(i0, 1)] = ((((((((ports_27[usize::min(8 * i0, 15)] * v60) + (ports_27[usize::min(8 * i0 + 1, 15)] * v61)) + (ports_27[usize::min(8 * i0 + 2, 15)] * v62)) + (ports_27[usize::min(8 * i0 + 3, 15)] * v63)) + (ports_27[usize::min(8 * i0 + 4, 15)] * v64)) + (ports_27[usize::min(8 * i0 + 5, 15)] * v65)) + (ports_27[usize::min(8 * i0 + 6, 15)] * v66)) + (ports_27[usize::min(8 * i0 + 7, 15)] * v67));
        }
        let v68: f32 = (0.5 * v59);
        let v69: f32 = (1.0 + v68);
        let v70: f32 = (v58 * 25.0);
        let v71: f32 = (25.0 + v70);
        let v72: f32 = (read_28[0] + 135.83366);
        let v73: f32 = (read_28[1] + 117.32833);
        values_26[0] = v72;
        values_26[1] = v71;
        values_26[2] = v69;
        values_26[3] = v73;
        status
    }

    fn run_advance(numbers_29: &mut [f32; 124], signals_30: &[f32; 3], coefficients_31: &[f32; 40], time_32: &[f32; 1], out_33: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let drive_34: &mut [f32; 10] = &mut [0.0; 10];
        let state_35: &mut [f32; 10] = &mut [0.0; 10];
        let carries_36: &mut [f32; 8] = &mut [0.0; 8];
        let change_37: &mut [f32; 8] = &mut [0.0; 8];
        let spread_38: &mut [f32; 110] = &mut [0.0; 110];
        let moved_39: &mut [f32; 10] = &mut [0.0; 10];
        let moved_change_40: &mut [f32; 8] = &mut [0.0; 8];
        let rough_change_41: &mut [f32; 8] = &mut [0.0; 8];
        let values_42: &mut [f32; 4] = &mut [0.0; 4];
        status |= run_drive(signals_30, drive_34);
        for i0 in 0..10 as usize {
            state_35[usize::min(i0, 9)] = numbers_29[usize::min(i0, 123)];
        }
        for i0 in 0..8 as usize {
            carries_36[usize::min(i0, 7)] = numbers_29[usize::min(i0 + 10, 123)];
        }
        for i0 in 0..10 as usize {
            spread_38[usize::min(11 * i0, 109)] = numbers_29[usize::min(10 * i0 + 24, 123)];
            spread_38[usize::min(11 * i0 + 1, 109)] = numbers_29[usize::min(10 * i0 + 25, 123)];
            spread_38[usize::min(11 * i0 + 2, 109)] = numbers_29[usize::min(10 * i0 + 26, 123)];
            spread_38[usize::min(11 * i0 + 3, 109)] = numbers_29[usize::min(10 * i0 + 27, 123)];
            spread_38[usize::min(11 * i0 + 4, 109)] = numbers_29[usize::min(10 * i0 + 28, 123)];
            spread_38[usize::min(11 * i0 + 5, 109)] = numbers_29[usize::min(10 * i0 + 29, 123)];
            spread_38[usize::min(11 * i0 + 6, 109)] = numbers_29[usize::min(10 * i0 + 30, 123)];
            spread_38[usize::min(11 * i0 + 7, 109)] = numbers_29[usize::min(10 * i0 + 31, 123)];
            spread_38[usize::min(11 * i0 + 8, 109)] = numbers_29[usize::min(10 * i0 + 32, 123)];
            spread_38[usize::min(11 * i0 + 9, 109)] = numbers_29[usize::min(10 * i0 + 33, 123)];
            spread_38[usize::min(11 * i0 + 10, 109)] = 0.0;
        }
        spread_38[109] = (time_32[0] * 0.0033333334);
        status |= run_change(state_35, drive_34, coefficients_31, change_37);
        status |= run_rough_change(state_35, drive_34, coefficients_31, rough_change_41);
        for i0 in 0..10 as usize {
            let v74: f32 = spread_38[usize::min(i0, 109)];
            let v75: f32 = spread_38[usize::min(i0 + 11, 109)];
            let v76: f32 = spread_38[usize::min(i0 + 22, 109)];
            let v77: f32 = spread_38[usize::min(i0 + 33, 109)];
            let v78: f32 = spread_38[usize::min(i0 + 44, 109)];
            let v79: f32 = spread_38[usize::min(i0 + 55, 109)];
            let v80: f32 = spread_38[usize::min(i0 + 66, 109)];
            let v81: f32 = spread_38[usize::min(i0 + 77, 109)];
            let v82: f32 = spread_38[usize::min(i0 + 88, 109)];
            let v83: f32 = spread_38[usize::min(i0 + 99, 109)];
            let v91: f32 = sqrt((((((((((((v74 * v74) + (v75 * v75)) + (v76 * v76)) + (v77 * v77)) + (v78 * v78)) + (v79 * v79)) + (v80 * v80)) + (v81 * v81)) + (v82 * v82)) + (v83 * v83)) + 1e-30));
            let v92: f32 = (v91 / 0.015625);
            let v93: f32 = (1.0 / v92);
            moved_39[0] = (state_35[0] + (v74 * v93));
            moved_39[1] = (state_35[1] + (v75 * v93));
            moved_39[2] = (state_35[2] + (v76 * v93));
            moved_39[3] = (state_35[3] + (v77 * v93));
            moved_39[4] = (state_35[4] + (v78 * v93));
            moved_39[5] = (state_35[5] + (v79 * v93));
            moved_39[6] = (state_35[6] + (v80 * v93));
            moved_39[7] = (state_35[7] + (v81 * v93));
            moved_39[8] = (state_35[8] + (v82 * v93));
            moved_39[9] = (state_35[9] + (v83 * v93));
            status |= run_rough_change(moved_39, drive_34, coefficients_31, moved_change_40);
            for i1 in 0..8 as usize {
                spread_38[usize::min(i0 + 11 * i1, 109)] = (spread_38[usize::min(i0 + 11 * i1, 109)] + ((moved_change_40[usize::min(i1, 7)] - rough_change_41[usize::min(i1, 7)]) * v92));
            }
        }
        for i0 in 0..8 as usize {
            let v94: f32 = state_35[usize::min(i0, 9)];
            let v95: f32 = (change_37[usize::min(i0, 7)] + carries_36[usize::min(i0, 7)]);
            let v96: f32 = (v94 + v95);
            carries_36[usize::min(i0, 7)] = (v95 - (v96 - v94));
            state_35[usize::min(i0, 9)] = v96;
        }
        status |= run_observe(state_35, drive_34, values_42);
        if !f32::is_finite(((((((((((((values_42[0] + values_42[1]) + values_42[2]) + state_35[0]) + state_35[1]) + state_35[2]) + state_35[3]) + state_35[4]) + state_35[5]) + state_35[6]) + state_35[7]) + state_35[8]) + state_35[9])) { return status | NOT_FINITE; }
        out_33[0] = values_42[0];
        out_33[1] = values_42[1];
        out_33[2] = values_42[2];
        for i0 in 0..10 as usize {
            let v97: f32 = spread_38[usize::min(11 * i0, 109)];
            let v98: f32 = spread_38[usize::min(11 * i0 + 1, 109)];
            let v99: f32 = spread_38[usize::min(11 * i0 + 2, 109)];
            let v100: f32 = spread_38[usize::min(11 * i0 + 3, 109)];
            let v101: f32 = spread_38[usize::min(11 * i0 + 4, 109)];
            let v102: f32 = spread_38[usize::min(11 * i0 + 5, 109)];
            let v103: f32 = spread_38[usize::min(11 * i0 + 6, 109)];
            let v104: f32 = spread_38[usize::min(11 * i0 + 7, 109)];
            let v105: f32 = spread_38[usize::min(11 * i0 + 8, 109)];
            let v106: f32 = spread_38[usize::min(11 * i0 + 9, 109)];
            let v107: f32 = spread_38[usize::min(11 * i0 + 10, 109)];
            let v108: f32 = (((((((((((v97 * v97) + (v98 * v98)) + (v99 * v99)) + (v100 * v100)) + (v101 * v101)) + (v102 * v102)) + (v103 * v103)) + (v104 * v104)) + (v105 * v105)) + (v106 * v106)) + (v107 * v107));
            let v109: f32 = sqrt(v108);
            let v110: f32 = (if v108 < 1e-30 { 0.0 } else { (1.0 / v109) });
            let v111: f32 = (v97 * v110);
            let v112: f32 = (v98 * v110);
            let v113: f32 = (v99 * v110);
            let v114: f32 = (v100 * v110);
            let v115: f32 = (v101 * v110);
            let v116: f32 = (v102 * v110);
            let v117: f32 = (v103 * v110);
            let v118: f32 = (v104 * v110);
            let v119: f32 = (v105 * v110);
            let v120: f32 = (v106 * v110);
            let v121: f32 = (v107 * v110);
            numbers_29[usize::min(11 * i0 + 24, 123)] = v109;
            for i1 in i0 + 1..10 as usize {
                let v122: f32 = spread_38[usize::min(11 * i1, 109)];
                let v123: f32 = spread_38[usize::min(11 * i1 + 1, 109)];
                let v124: f32 = spread_38[usize::min(11 * i1 + 2, 109)];
                let v125: f32 = spread_38[usize::min(11 * i1 + 3, 109)];
                let v126: f32 = spread_38[usize::min(11 * i1 + 4, 109)];
                let v127: f32 = spread_38[usize::min(11 * i1 + 5, 109)];
                let v128: f32 = spread_38[usize::min(11 * i1 + 6, 109)];
                let v129: f32 = spread_38[usize::min(11 * i1 + 7, 109)];
                let v130: f32 = spread_38[usize::min(11 * i1 + 8, 109)];
                let v131: f32 = spread_38[usize::min(11 * i1 + 9, 109)];
                let v132: f32 = spread_38[usize::min(11 * i1 + 10, 109)];
                let v133: f32 = (((((((((((v122 * v111) + (v123 * v112)) + (v124 * v113)) + (v125 * v114)) + (v126 * v115)) + (v127 * v116)) + (v128 * v117)) + (v129 * v118)) + (v130 * v119)) + (v131 * v120)) + (v132 * v121));
                spread_38[usize::min(11 * i1, 109)] = (v122 - (v133 * v111));
                spread_38[usize::min(11 * i1 + 1, 109)] = (v123 - (v133 * v112));
                spread_38[usize::min(11 * i1 + 2, 109)] = (v124 - (v133 * v113));
                spread_38[usize::min(11 * i1 + 3, 109)] = (v125 - (v133 * v114));
                spread_38[usize::min(11 * i1 + 4, 109)] = (v126 - (v133 * v115));
                spread_38[usize::min(11 * i1 + 5, 109)] = (v127 - (v133 * v116));
                spread_38[usize::min(11 * i1 + 6, 109)] = (v128 - (v133 * v117));
                spread_38[usize::min(11 * i1 + 7, 109)] = (v129 - (v133 * v118));
                spread_38[usize::min(11 * i1 + 8, 109)] = (v130 - (v133 * v119));
                spread_38[usize::min(11 * i1 + 9, 109)] = (v131 - (v133 * v120));
                spread_38[usize::min(11 * i1 + 10, 109)] = (v132 - (v133 * v121));
                numbers_29[usize::min(i0 + 10 * i1 + 24, 123)] = v133;
                numbers_29[usize::min(10 * i0 + i1 + 24, 123)] = 0.0;
            }
        }
        for i0 in 0..3 as usize {
            numbers_29[usize::min(i0 + 18, 123)] = signals_30[usize::min(i0, 2)];
        }
        for i0 in 0..8 as usize {
            numbers_29[usize::min(i0, 123)] = state_35[usize::min(i0, 9)];
            numbers_29[usize::min(i0 + 10, 123)] = carries_36[usize::min(i0, 7)];
        }
        status
    }

    fn run_step(numbers_43: &mut [f32; 124], signals_44: &[f32; 3], out_45: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_47: &mut [f32; 40] = &mut [0.0; 40];
        let time_48: &mut [f32; 1] = &mut [0.0; 1];
        for i0 in 0..40 as usize {
            coefficients_47[usize::min(i0, 39)] = of_a_step_46[usize::min(i0, 39)];
        }
        time_48[0] = 2.236068;
        status |= run_advance(numbers_43, signals_44, coefficients_47, time_48, out_45);
        if status & NOT_FINITE != 0 { return status; }
        status
    }

    fn run_step_by(numbers_49: &mut [f32; 124], dt_50: &[f32; 1], signals_51: &[f32; 3], out_52: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_53: &mut [f32; 40] = &mut [0.0; 40];
        let time_54: &mut [f32; 1] = &mut [0.0; 1];
        let v134: f32 = dt_50[0];
        if !f32::is_finite(v134) { return status | NOT_FINITE; }
        if v134 < 0.0 { status |= OUTSIDE; }
        if 10.000005 < v134 { status |= OUTSIDE; }
        let v135: f32 = (if v134 < 0.0 { 0.0 } else { v134 });
        let v136: f32 = (v135 * 0.5);
        let v137: f32 = (v136 / 1.0);
        for i0 in 0..8 as usize {
            let v138: f32 = ((-decays_55[usize::min(i0, 7)]) * v137);
            let v139: f32 = (if v138 < 0.0 { (-v138) } else { v138 });
            let v140: f32 = (if v138 < (-1.0) { (-1.0) } else { (if 1.0 < v138 { 1.0 } else { v138 }) });
            let v141: f32 = ((1.5031264e-7 * v140) + 1.6534392e-6);
            let v142: f32 = ((v141 * v140) + 1.6534392e-5);
            let v143: f32 = ((v142 * v140) + 0.00014880953);
            let v144: f32 = ((v143 * v140) + 0.0011904762);
            let v145: f32 = ((v144 * v140) + 0.008333334);
            let v146: f32 = ((v145 * v140) + 0.05);
            let v147: f32 = ((v146 * v140) + 0.25);
            let v148: f32 = ((v147 * v140) + 1.0);
            let v149: f32 = (v148 / 6.0);
            let v150: f32 = ((v140 * v149) + 0.5);
            let v151: f32 = (1.0 / (if v139 < 1.0 { 1.0 } else { v138 }));
            let v152: f32 = exp(v138);
            let v153: f32 = ((v152 - 1.0) * v151);
            let v154: f32 = (if v139 < 1.0 { ((v140 * v150) + 1.0) } else { v153 });
            let v155: f32 = ((v153 - 1.0) * v151);
            let v156: f32 = (if v139 < 1.0 { v150 } else { v155 });
            coefficients_53[usize::min(5 * i0, 39)] = ((v156 * 1.0) * v137);
            coefficients_53[usize::min(5 * i0 + 1, 39)] = ((v154 * 1.0) * v137);
            coefficients_53[usize::min(5 * i0 + 2, 39)] = (((v154 * 2.0) + (v156 * (-2.0))) * v137);
            coefficients_53[usize::min(5 * i0 + 3, 39)] = (((v154 * (-1.0)) + (v156 * 2.0)) * v137);
            coefficients_53[usize::min(5 * i0 + 4, 39)] = ((v154 * 1.0) * v137);
        }
        let v159: f32 = sqrt(v136);
        time_54[0] = v159;
        for _ in 0..2 {
            status |= run_advance(numbers_49, signals_51, coefficients_53, time_54, out_52);
            if status & NOT_FINITE != 0 { return status; }
        }
        status
    }

    fn run_settle(numbers_56: &mut [f32; 124], signals_57: &[f32; 3]) -> u32 {
        let mut status = 0;
        let drive_58: &mut [f32; 10] = &mut [0.0; 10];
        let state_59: &mut [f32; 10] = &mut [0.0; 10];
        let forcing_60: &mut [f32; 8] = &mut [0.0; 8];
        let moved_61: &mut [f32; 8] = &mut [0.0; 8];
        let system_62: &mut [f32; 72] = &mut [0.0; 72];
        let pace_63: &mut [f32; 1] = &mut [0.0; 1];
        let values_66: &mut [f32; 4] = &mut [0.0; 4];
        let out_67: &mut [f32; 3] = &mut [0.0; 3];
        status |= run_drive(signals_57, drive_58);
        for i0 in 0..10 as usize {
            state_59[usize::min(i0, 9)] = numbers_56[usize::min(i0, 123)];
        }
        pace_63[0] = 0.2777778;
        for _ in 0..36 {
            status |= run_forcing(state_59, drive_58, forcing_60);
            for i0 in 0..8 as usize {
                let v160: f32 = state_59[usize::min(i0, 9)];
                state_59[usize::min(i0, 9)] = (v160 + 0.0078125);
                status |= run_forcing(state_59, drive_58, moved_61);
                state_59[usize::min(i0, 9)] = v160;
                for i1 in 0..8 as usize {
                    system_62[usize::min(i0 + 9 * i1, 71)] = ((weights_65[usize::min(i1, 7)] * (forcing_60[usize::min(i1, 7)] - moved_61[usize::min(i1, 7)])) / 0.0078125);
                }
            }
            for i0 in 0..8 as usize {
                let v161: f32 = weights_65[usize::min(i0, 7)];
                system_62[usize::min(10 * i0, 71)] = (if (-v161) < 0.0 { (system_62[usize::min(10 * i0, 71)] + (v161 * (decays_64[usize::min(i0, 7)] + pace_63[0]))) } else { 1.0 });
                system_62[usize::min(9 * i0 + 8, 71)] = (v161 * (forcing_60[usize::min(i0, 7)] - (decays_64[usize::min(i0, 7)] * state_59[usize::min(i0, 9)])));
            }
            for i0 in 0..8 as usize {
                for i1 in i0 + 1..8 as usize {
                    let v162: f32 = system_62[usize::min(10 * i0, 71)];
                    let v163: f32 = system_62[usize::min(i0 + 9 * i1, 71)];
                    let v164: f32 = (if v162 < 0.0 { (-v162) } else { v162 });
                    let v165: f32 = (if v163 < 0.0 { (-v163) } else { v163 });
                    let v166: f32 = (v164 + v165);
                    let v167: f32 = (if (-v166) < 0.0 { (v162 / v166) } else { 1.0 });
                    let v168: f32 = (if (-v166) < 0.0 { (v163 / v166) } else { 0.0 });
                    let v169: f32 = sqrt(((v167 * v167) + (v168 * v168)));
                    let v170: f32 = (v167 / v169);
                    let v171: f32 = (v168 / v169);
                    for i2 in i0..9 as usize {
                        let v172: f32 = system_62[usize::min(9 * i0 + i2, 71)];
                        let v173: f32 = system_62[usize::min(9 * i1 + i2, 71)];
                        system_62[usize::min(9 * i0 + i2, 71)] = ((v170 * v172) + (v171 * v173));
                        system_62[usize::min(9 * i1 + i2, 71)] = ((v170 * v173) - (v171 * v172));
                    }
                }
            }
            for i0 in 0..8 as usize {
                let v174: f32 = (system_62[usize::min(71 - 9 * i0, 71)] / system_62[usize::min(70 - 10 * i0, 71)]);
                system_62[usize::min(71 - 9 * i0, 71)] = v174;
                for i1 in 0..7 - i0 as usize {
                    system_62[usize::min(9 * i1 + 8, 71)] = (system_62[usize::min(9 * i1 + 8, 71)] - (system_62[usize::min(9 * i1 + 7 - i0, 71)] * v174));
                }
            }
            for i0 in 0..8 as usize {
                state_59[usize::min(i0, 9)] = (if (-weights_65[usize::min(i0, 7)]) < 0.0 { (state_59[usize::min(i0, 9)] + system_62[usize::min(9 * i0 + 8, 71)]) } else { state_59[usize::min(i0, 9)] });
            }
            pace_63[0] = (pace_63[0] / 1.6);
        }
        status |= run_observe(state_59, drive_58, values_66);
        if !f32::is_finite(((((((((((((values_66[0] + values_66[1]) + values_66[2]) + state_59[0]) + state_59[1]) + state_59[2]) + state_59[3]) + state_59[4]) + state_59[5]) + state_59[6]) + state_59[7]) + state_59[8]) + state_59[9])) { return status | NOT_FINITE; }
        out_67[0] = values_66[0];
        out_67[1] = values_66[1];
        out_67[2] = values_66[2];
        for i0 in 0..8 as usize {
            numbers_56[usize::min(i0, 123)] = state_59[usize::min(i0, 9)];
        }
        for i0 in 0..3 as usize {
            numbers_56[usize::min(i0 + 18, 123)] = signals_57[usize::min(i0, 2)];
        }
        status
    }

    fn run_recall(numbers_68: &[f32; 124], state_69: &mut [f32; 10], drive_70: &mut [f32; 10]) -> u32 {
        let mut status = 0;
        let signals_71: &mut [f32; 3] = &mut [0.0; 3];
        for i0 in 0..3 as usize {
            signals_71[usize::min(i0, 2)] = numbers_68[usize::min(i0 + 18, 123)];
        }
        status |= run_drive(signals_71, drive_70);
        for i0 in 0..10 as usize {
            state_69[usize::min(i0, 9)] = numbers_68[usize::min(i0, 123)];
        }
        status
    }

    fn run_effects(numbers_72: &[f32; 124], state_73: &[f32; 10], drive_74: &[f32; 10], values_75: &mut [f32; 4], effects_76: &mut [f32; 40]) -> u32 {
        let mut status = 0;
        let moved_77: &mut [f32; 10] = &mut [0.0; 10];
        let values_78: &mut [f32; 4] = &mut [0.0; 4];
        status |= run_observe(state_73, drive_74, values_75);
        for i0 in 0..10 as usize {
            let v175: f32 = numbers_72[usize::min(i0 + 24, 123)];
            let v176: f32 = numbers_72[usize::min(i0 + 34, 123)];
            let v177: f32 = numbers_72[usize::min(i0 + 44, 123)];
            let v178: f32 = numbers_72[usize::min(i0 + 54, 123)];
            let v179: f32 = numbers_72[usize::min(i0 + 64, 123)];
            let v180: f32 = numbers_72[usize::min(i0 + 74, 123)];
            let v181: f32 = numbers_72[usize::min(i0 + 84, 123)];
            let v182: f32 = numbers_72[usize::min(i0 + 94, 123)];
            let v183: f32 = numbers_72[usize::min(i0 + 104, 123)];
            let v184: f32 = numbers_72[usize::min(i0 + 114, 123)];
            let v185: f32 = sqrt((((((((((((v175 * v175) + (v176 * v176)) + (v177 * v177)) + (v178 * v178)) + (v179 * v179)) + (v180 * v180)) + (v181 * v181)) + (v182 * v182)) + (v183 * v183)) + (v184 * v184)) + 1e-30));
            let v186: f32 = (v185 / 0.015625);
            let v187: f32 = (1.0 / v186);
            moved_77[0] = (state_73[0] + (v175 * v187));
            moved_77[1] = (state_73[1] + (v176 * v187));
            moved_77[2] = (state_73[2] + (v177 * v187));
            moved_77[3] = (state_73[3] + (v178 * v187));
            moved_77[4] = (state_73[4] + (v179 * v187));
            moved_77[5] = (state_73[5] + (v180 * v187));
            moved_77[6] = (state_73[6] + (v181 * v187));
            moved_77[7] = (state_73[7] + (v182 * v187));
            moved_77[8] = (state_73[8] + (v183 * v187));
            moved_77[9] = (state_73[9] + (v184 * v187));
            status |= run_observe(moved_77, drive_74, values_78);
            effects_76[usize::min(i0, 39)] = ((values_78[0] - values_75[0]) * v186);
            effects_76[usize::min(i0 + 10, 39)] = ((values_78[1] - values_75[1]) * v186);
            effects_76[usize::min(i0 + 20, 39)] = ((values_78[2] - values_75[2]) * v186);
            effects_76[usize::min(i0 + 30, 39)] = ((values_78[3] - values_75[3]) * v186);
        }
        status
    }

    fn run_correct(numbers_79: &mut [f32; 124], readings_80: &[f32; 1], out_81: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_82: &mut [f32; 10] = &mut [0.0; 10];
        let drive_83: &mut [f32; 10] = &mut [0.0; 10];
        let values_84: &mut [f32; 4] = &mut [0.0; 4];
        let effects_85: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_79, state_82, drive_83);
        for i0 in 0..1 as usize {
            status |= run_effects(numbers_79, state_82, drive_83, values_84, effects_85);
            let v188: f32 = readings_80[usize::min(i0, 0)];
            let v189: f32 = values_84[usize::min(i0 + 3, 3)];
            let v190: f32 = noises_86[usize::min(2 * i0, 1)];
            let v191: f32 = noises_86[usize::min(2 * i0 + 1, 1)];
            let v192: f32 = effects_85[usize::min(10 * i0 + 30, 39)];
            let v193: f32 = effects_85[usize::min(10 * i0 + 31, 39)];
            let v194: f32 = effects_85[usize::min(10 * i0 + 32, 39)];
            let v195: f32 = effects_85[usize::min(10 * i0 + 33, 39)];
            let v196: f32 = effects_85[usize::min(10 * i0 + 34, 39)];
            let v197: f32 = effects_85[usize::min(10 * i0 + 35, 39)];
            let v198: f32 = effects_85[usize::min(10 * i0 + 36, 39)];
            let v199: f32 = effects_85[usize::min(10 * i0 + 37, 39)];
            let v200: f32 = effects_85[usize::min(10 * i0 + 38, 39)];
            let v201: f32 = effects_85[usize::min(10 * i0 + 39, 39)];
            let v202: f32 = numbers_79[usize::min(3 * i0 + 21, 123)];
            let v203: f32 = numbers_79[usize::min(3 * i0 + 22, 123)];
            let v204: f32 = numbers_79[usize::min(3 * i0 + 23, 123)];
            let v205: f32 = (if v188 < 1.0 { 1.0 } else { (if (-v188) < 0.0 { 1.0 } else { 0.0 }) });
            let v206: f32 = (if v188 < (-1000000000000000.0) { (-1000000000000000.0) } else { (if 1000000000000000.0 < v188 { 1000000000000000.0 } else { v188 }) });
            let v207: f32 = (if v205 < 0.5 { v189 } else { v206 });
            let v208: f32 = (v207 - v189);
            let v209: f32 = (1.0 / (((((((((((v192 * v192) + (v193 * v193)) + (v194 * v194)) + (v195 * v195)) + (v196 * v196)) + (v197 * v197)) + (v198 * v198)) + (v199 * v199)) + (v200 * v200)) + (v201 * v201)) + v190));
            let v210: f32 = sqrt(v209);
            let v211: f32 = (v207 - v202);
            let v212: f32 = (if v211 < 0.0 { (-v211) } else { v211 });
            let v213: f32 = (if v212 < 1e-30 { 1.0 } else { 0.0 });
            let v214: f32 = (v208 * v210);
            let v215: f32 = (if v214 < (-5.0) { (-5.0) } else { (if 5.0 < v214 { 5.0 } else { v214 }) });
            let v216: f32 = (if v205 < 0.5 { v203 } else { (v203 + (((v215 - v203) * ((-v213) + 1.0)) * 0.1)) });
            let v217: f32 = (v208 * v210);
            let v218: f32 = (if v217 < 0.0 { (-v217) } else { v217 });
            let v219: f32 = (if v216 < 0.0 { (-v216) } else { v216 });
            let v220: f32 = (v204 * v213);
            let v221: f32 = (if v220 < 0.0 { (-v220) } else { v220 });
            let v222: f32 = ((((if 5.0 < v218 { 1.0 } else { 0.0 }) + (if 1.25 < v219 { 1.0 } else { 0.0 })) + (if v191 < v221 { 1.0 } else { 0.0 })) * v205);
            if 0.5 < v222 { status |= UNEXPLAINED; }
            let v223: f32 = (if v222 < 0.5 { v205 } else { 0.0 });
            let v224: f32 = (if v205 < 0.5 { v202 } else { v207 });
            numbers_79[usize::min(3 * i0 + 21, 123)] = v224;
            numbers_79[usize::min(3 * i0 + 22, 123)] = v216;
            let v225: f32 = (if v205 < 0.5 { v204 } else { ((v204 + ((v223 * v208) * ((-(v209 * v190)) + 1.0))) * v213) });
            numbers_79[usize::min(3 * i0 + 23, 123)] = v225;
            let v226: f32 = numbers_79[114];
            let v227: f32 = numbers_79[115];
            let v228: f32 = numbers_79[116];
            let v229: f32 = numbers_79[117];
            let v230: f32 = numbers_79[118];
            let v231: f32 = numbers_79[119];
            let v232: f32 = numbers_79[120];
            let v233: f32 = numbers_79[121];
            let v234: f32 = numbers_79[122];
            let v235: f32 = numbers_79[123];
            let v236: f32 = ((((((((((numbers_79[114] * v226) + (numbers_79[115] * v227)) + (numbers_79[116] * v228)) + (numbers_79[117] * v229)) + (numbers_79[118] * v230)) + (numbers_79[119] * v231)) + (numbers_79[120] * v232)) + (numbers_79[121] * v233)) + (numbers_79[122] * v234)) + (numbers_79[123] * v235));
            let v237: f32 = (if v222 < 0.5 { 1.0 } else { (if v236 < 0.25 { 1.1 } else { 1.0 }) });
            let v238: f32 = ((v223 * v209) * v208);
            let v239: f32 = sqrt((v209 * v190));
            let v240: f32 = ((v223 * v209) / (v239 + 1.0));
            for i1 in 0..10 as usize {
                let v241: f32 = numbers_79[usize::min(10 * i1 + 24, 123)];
                let v242: f32 = numbers_79[usize::min(10 * i1 + 25, 123)];
                let v243: f32 = numbers_79[usize::min(10 * i1 + 26, 123)];
                let v244: f32 = numbers_79[usize::min(10 * i1 + 27, 123)];
                let v245: f32 = numbers_79[usize::min(10 * i1 + 28, 123)];
                let v246: f32 = numbers_79[usize::min(10 * i1 + 29, 123)];
                let v247: f32 = numbers_79[usize::min(10 * i1 + 30, 123)];
                let v248: f32 = numbers_79[usize::min(10 * i1 + 31, 123)];
                let v249: f32 = numbers_79[usize::min(10 * i1 + 32, 123)];
                let v250: f32 = numbers_79[usize::min(10 * i1 + 33, 123)];
                let v251: f32 = ((((((((((v241 * v192) + (v242 * v193)) + (v243 * v194)) + (v244 * v195)) + (v245 * v196)) + (v246 * v197)) + (v247 * v198)) + (v248 * v199)) + (v249 * v200)) + (v250 * v201));
                state_82[usize::min(i1, 9)] = (state_82[usize::min(i1, 9)] + (v251 * v238));
                let v252: f32 = (v251 * v240);
                numbers_79[usize::min(10 * i1 + 24, 123)] = ((v241 - (v252 * v192)) * v237);
                numbers_79[usize::min(10 * i1 + 25, 123)] = ((v242 - (v252 * v193)) * v237);
                numbers_79[usize::min(10 * i1 + 26, 123)] = ((v243 - (v252 * v194)) * v237);
                numbers_79[usize::min(10 * i1 + 27, 123)] = ((v244 - (v252 * v195)) * v237);
                numbers_79[usize::min(10 * i1 + 28, 123)] = ((v245 - (v252 * v196)) * v237);
                numbers_79[usize::min(10 * i1 + 29, 123)] = ((v246 - (v252 * v197)) * v237);
                numbers_79[usize::min(10 * i1 + 30, 123)] = ((v247 - (v252 * v198)) * v237);
                numbers_79[usize::min(10 * i1 + 31, 123)] = ((v248 - (v252 * v199)) * v237);
                numbers_79[usize::min(10 * i1 + 32, 123)] = ((v249 - (v252 * v200)) * v237);
                numbers_79[usize::min(10 * i1 + 33, 123)] = ((v250 - (v252 * v201)) * v237);
            }
            let v253: f32 = state_82[8];
            let v254: f32 = (if v253 < (-1.0) { (-1.0) } else { (if 1.0 < v253 { 1.0 } else { v253 }) });
            state_82[8] = v254;
            let v255: f32 = state_82[9];
            let v256: f32 = (if v255 < (-1.0) { (-1.0) } else { (if 1.0 < v255 { 1.0 } else { v255 }) });
            state_82[9] = v256;
        }
        status |= run_observe(state_82, drive_83, values_84);
        if !f32::is_finite(((((((((((((values_84[0] + values_84[1]) + values_84[2]) + state_82[0]) + state_82[1]) + state_82[2]) + state_82[3]) + state_82[4]) + state_82[5]) + state_82[6]) + state_82[7]) + state_82[8]) + state_82[9])) { return status | NOT_FINITE; }
        out_81[0] = values_84[0];
        out_81[1] = values_84[1];
        out_81[2] = values_84[2];
        for i0 in 0..10 as usize {
            numbers_79[usize::min(i0, 123)] = state_82[usize::min(i0, 9)];
        }
        status
    }

    fn run_deviations(numbers_87: &[f32; 124], out_88: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_89: &mut [f32; 10] = &mut [0.0; 10];
        let drive_90: &mut [f32; 10] = &mut [0.0; 10];
        let values_91: &mut [f32; 4] = &mut [0.0; 4];
        let effects_92: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_87, state_89, drive_90);
        status |= run_effects(numbers_87, state_89, drive_90, values_91, effects_92);
        for i0 in 0..3 as usize {
            let v257: f32 = effects_92[usize::min(10 * i0, 39)];
            let v258: f32 = effects_92[usize::min(10 * i0 + 1, 39)];
            let v259: f32 = effects_92[usize::min(10 * i0 + 2, 39)];
            let v260: f32 = effects_92[usize::min(10 * i0 + 3, 39)];
            let v261: f32 = effects_92[usize::min(10 * i0 + 4, 39)];
            let v262: f32 = effects_92[usize::min(10 * i0 + 5, 39)];
            let v263: f32 = effects_92[usize::min(10 * i0 + 6, 39)];
            let v264: f32 = effects_92[usize::min(10 * i0 + 7, 39)];
            let v265: f32 = effects_92[usize::min(10 * i0 + 8, 39)];
            let v266: f32 = effects_92[usize::min(10 * i0 + 9, 39)];
            let v267: f32 = sqrt((((((((((((effects_92[usize::min(10 * i0, 39)] * v257) + (effects_92[usize::min(10 * i0 + 1, 39)] * v258)) + (effects_92[usize::min(10 * i0 + 2, 39)] * v259)) + (effects_92[usize::min(10 * i0 + 3, 39)] * v260)) + (effects_92[usize::min(10 * i0 + 4, 39)] * v261)) + (effects_92[usize::min(10 * i0 + 5, 39)] * v262)) + (effects_92[usize::min(10 * i0 + 6, 39)] * v263)) + (effects_92[usize::min(10 * i0 + 7, 39)] * v264)) + (effects_92[usize::min(10 * i0 + 8, 39)] * v265)) + (effects_92[usize::min(10 * i0 + 9, 39)] * v266)) + variances_93[usize::min(i0, 3)]));
            out_88[usize::min(i0, 2)] = v267;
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
        [7.2, 0.136, 6.04, 25.451668, 25.0, 1.0],
        [4.144, 0.754, 49.3, 25.723564, 25.0, 1.0],
        [1.088, 0.372, 22.56, 25.77414, 25.0, 1.0],
    ];
}
