// Written by `hcpinn export`, version 0.1.0; to change it, export again.
//   model's SHA-256   c02384448e93fe93c98e8f25ead0c4c604c65295c333a344c8c6eac8fe5ce905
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
    pub const STATE_ID: u32 = 0xad559026;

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
        3.2588466e-7, -1.160153e-6, 7.6068653e-22, 3.0485603e-6, -1.0852908e-5, -2.6344017e-20,
        9.022914e-6, -3.2121672e-5, -9.544328e-21, -1.8722836e-5, 6.6653505e-5, 1.3288786e-20,
        -3.1625765e-5, 0.00011258807, 1.8618416e-19, 4.740012e-5, -0.00016874495, -1.6008607e-19,
        0.00010354311, -0.00036861462, -2.5464946e-19, 0.00021839839, -0.0007775006, -7.768276e-19,
    ];

    static decays_10: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static driven_17: [f32; 16] = [
        -0.0025862728, 2.876006e-9, -0.01847022, 3.017081e-9, -0.037552223, 2.9666898e-9,
        0.07374053, -3.0063068e-9, 0.11689659, -2.9278888e-9, -0.17384045, 2.9197014e-9,
        -0.38259864, 2.9298808e-9, -0.81041574, 2.935587e-9,
    ];

    static ports_21: [f32; 16] = [
        189.70985, -52.075672, 24.322971, 14.192163, -10.890214, -7.8317475,
        4.9749603, -2.3148017, 108.60789, 19.952692, 7.175285, -3.5225823,
        -2.3308363, 1.6440573, 0.23291112, 6.146293,
    ];

    static ports_35: [f32; 8] = [
        30.50774, 5.604671, 2.0155237, -0.98948634, -0.6547257, 0.46181336,
        0.06543015, 1.7264761,
    ];

    static decays_38: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static loads_39: [f32; 24] = [
        3.2588466e-7, -1.160153e-6, 7.6068653e-22, 3.0485603e-6, -1.0852908e-5, -2.6344017e-20,
        9.022914e-6, -3.2121672e-5, -9.544328e-21, -1.8722836e-5, 6.6653505e-5, 1.3288786e-20,
        -3.1625765e-5, 0.00011258807, 1.8618416e-19, 4.740012e-5, -0.00016874495, -1.6008607e-19,
        0.00010354311, -0.00036861462, -2.5464946e-19, 0.00021839839, -0.0007775006, -7.768276e-19,
    ];

    static of_a_step_45: [f32; 40] = [
        2.487627, 4.962927, 4.9506, 0.01232698, 4.962927, 2.3928387,
        4.682006, 4.578335, 0.103671245, 4.682006, 2.1974938, 4.120978,
        3.846968, 0.2740097, 4.120978, 1.9370902, 3.4133332, 2.952486,
        0.46084708, 3.4133332, 1.6405547, 2.6693625, 2.057616, 0.61174667,
        2.6693625, 1.3746427, 2.064863, 1.3804405, 0.6844225, 2.064863,
        0.8465053, 1.0654188, 0.4378271, 0.6275917, 1.0654188, 0.45877603,
        0.51096785, 0.104383595, 0.40658423, 0.51096785,
    ];

    static decays_54: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static decays_63: [f32; 8] = [
        0.002980586, 0.0265788, 0.080002256, 0.16381961, 0.28412798, 0.42703998,
        0.9296058, 1.9569602,
    ];

    static weights_64: [f32; 8] = [
        306.9025, 37.234825, 12.456397, 6.093942, 3.5161033, 2.3401787,
        1.0754035, 0.5109241,
    ];

    static noises_85: [f32; 2] = [
        0.0105034355, 0.6,
    ];

    static gradients_86: [f32; 10] = [
        108.60789, 19.952692, 7.175285, -3.5225823, -2.3308363, 1.6440573,
        0.23291112, 6.146293, 0.0, 0.0,
    ];

    static variances_93: [f32; 4] = [
        0.00051444204, 0.0, 0.0, 0.0005034351,
    ];

    /// Of a whole power that a normal number can have.
    fn power_of_two(power: f32) -> f32 {
        f32::from_bits(((power as i32).wrapping_add(127) as u32) << 23)
    }

    /// Of a positive normal number.
    fn exponent(x: f32) -> f32 {
        ((x.to_bits() >> 23 & (2 * 127 + 1)) as i32 - 127) as f32
    }

    fn exp(v29: f32) -> f32 {
        let v30: f32 = (if v29 < (-87.0) { (-87.0) } else { (if 88.0 < v29 { 88.0 } else { v29 }) });
        let v31: f32 = ((v30 * 1.442695) + 12582912.0);
        let v32: f32 = (v31 - 12582912.0);
        let v33: f32 = ((v30 - (v32 * 0.6933594)) - (v32 * (-0.00021219444)));
        let v34: f32 = ((0.0013888889 * v33) + 0.008333334);
        let v35: f32 = ((v34 * v33) + 0.041666668);
        let v36: f32 = ((v35 * v33) + 0.16666667);
        let v37: f32 = ((v36 * v33) + 0.5);
        let v38: f32 = ((v37 * v33) + 1.0);
        let v39: f32 = ((v38 * v33) + 1.0);
        (v39 * power_of_two(v32))
    }

    fn log(v41: f32) -> f32 {
        let v42: f32 = (if v41 < 1.1754944e-38 { 1.1754944e-38 } else { (if 2.1267648e37 < v41 { 2.1267648e37 } else { v41 }) });
        let v43: f32 = exponent((v42 * 1.4142135));
        let v44: f32 = (v42 * power_of_two((-v43)));
        let v45: f32 = ((v44 - 1.0) / (v44 + 1.0));
        let v46: f32 = (v45 * v45);
        let v47: f32 = ((0.11111111 * v46) + 0.14285715);
        let v48: f32 = ((v47 * v46) + 0.2);
        let v49: f32 = ((v48 * v46) + 0.33333334);
        let v50: f32 = ((v49 * v46) + 1.0);
        (if v41 < 0.0 { f32::NAN } else { ((v43 * 0.6931472) + ((v45 + v45) * v50)) })
    }

    fn sqrt(v152: f32) -> f32 {
        let v153: f32 = (((exponent(v152) * 0.5) - 0.25) + 12582912.0);
        let v154: f32 = (v153 - 12582912.0);
        let v155: f32 = power_of_two(v154);
        let v156: f32 = (((v152 / v155) * 0.343) + (v155 * 0.686));
        let v157: f32 = ((v156 + (v152 / v156)) * 0.5);
        let v158: f32 = ((v157 + (v152 / v157)) * 0.5);
        (if v152 < 1.1754944e-38 { (if v152 < 0.0 { f32::NAN } else { (v152 * 0.0) }) } else { v158 })
    }

    fn run_forcing(state_0: &[f32; 10], drive_1: &[f32; 12], forcing_2: &mut [f32; 8]) -> u32 {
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
            forcing_2[usize::min(i0, 7)] = (((drive_1[usize::min(i0, 11)] + (loads_5[usize::min(3 * i0, 23)] * v14)) + (loads_5[usize::min(3 * i0 + 1, 23)] * v17)) + (loads_5[usize::min(3 * i0 + 2, 23)] * v15));
        }
        status
    }

    fn run_change(state_6: &[f32; 10], drive_7: &[f32; 12], coefficients_8: &[f32; 40], change_9: &mut [f32; 8]) -> u32 {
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

    fn run_drive(signals_15: &[f32; 3], drive_16: &mut [f32; 12]) -> u32 {
        let mut status = 0;
        let v24: f32 = signals_15[0];
        let v25: f32 = signals_15[1];
        let v26: f32 = signals_15[2];
        let v27: f32 = (v24 / 3.4510394e-5);
        let v28: f32 = (if v25 < 0.0 { (-v25) } else { v25 });
        let v40: f32 = exp((0.8 * (-100.0)));
        let v51: f32 = log(v25);
        let v52: f32 = exp((0.8 * v51));
        let v53: f32 = (if v28 < 1.1754944e-38 { (if (-0.8) < 0.0 { 0.0 } else { v40 }) } else { v52 });
        let v54: f32 = (70.0 * v53);
        let v55: f32 = (8.0 + v54);
        let v56: f32 = (0.5 * v55);
        let v57: f32 = (v26 * v56);
        for i0 in 0..8 as usize {
            drive_16[usize::min(i0, 11)] = (driven_17[usize::min(2 * i0, 15)] + (driven_17[usize::min(2 * i0 + 1, 15)] * v27));
        }
        drive_16[8] = v26;
        drive_16[9] = v55;
        drive_16[10] = v56;
        drive_16[11] = v57;
        status
    }

    fn run_observe(state_18: &[f32; 10], drive_19: &[f32; 12], values_20: &mut [f32; 4]) -> u32 {
        let mut status = 0;
        let read_22: &mut [f32; 2] = &mut [0.0; 2];
        let v58: f32 = state_18[8];
        let v59: f32 = state_18[9];
        let v60: f32 = state_18[0];
        let v61: f32 = state_18[1];
        let v62: f32 = state_18[2];
        let v63: f32 = state_18[3];
        let v64: f32 = state_18[4];
        let v65: f32 = state_18[5];
        let v66: f32 = state_18[6];
        let v67: f32 = state_18[7];
        for i0 in 0..2 as usize {
            read_22[usize::min(i0, 1)] = ((((((((ports_21[usize::min(8 * i0, 15)] * v60) + (ports_21[usize::min(8 * i0 + 1, 15)] * v61)) + (ports_21[usize::min(8 * i0 + 2, 15)] * v62)) + (ports_21[usize::min(8 * i0 + 3, 15)] * v63)) + (ports_21[usize::min(8 * i0 + 4, 15)] * v64)) + (ports_21[usize::min(8 * i0 + 5, 15)] * v65)) + (ports_21[usize::min(8 * i0 + 6, 15)] * v66)) + (ports_21[usize::min(8 * i0 + 7, 15)] * v67));
        }
        let v68: f32 = (0.5 * v59);
        let v69: f32 = (1.0 + v68);
        let v70: f32 = (v58 * 25.0);
        let v71: f32 = (25.0 + v70);
        let v72: f32 = (read_22[0] + 135.83366);
        let v73: f32 = (read_22[1] + 117.32833);
        values_20[0] = v72;
        values_20[1] = v71;
        values_20[2] = v69;
        values_20[3] = v73;
        status
    }

    fn run_advance(numbers_23: &mut [f32; 124], signals_24: &[f32; 3], coefficients_25: &[f32; 40], time_26: &[f32; 1], out_27: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let drive_28: &mut [f32; 12] = &mut [0.0; 12];
        let state_29: &mut [f32; 10] = &mut [0.0; 10];
        let carries_30: &mut [f32; 8] = &mut [0.0; 8];
        let change_31: &mut [f32; 8] = &mut [0.0; 8];
        let spread_32: &mut [f32; 110] = &mut [0.0; 110];
        let read_36: &mut [f32; 1] = &mut [0.0; 1];
        let gains_37: &mut [f32; 24] = &mut [0.0; 24];
        let values_40: &mut [f32; 4] = &mut [0.0; 4];
        let rest_41: &mut [f32; 11] = &mut [0.0; 11];
        status |= run_drive(signals_24, drive_28);
        for i0 in 0..10 as usize {
            state_29[usize::min(i0, 9)] = numbers_23[usize::min(i0, 123)];
        }
        for i0 in 0..8 as usize {
            carries_30[usize::min(i0, 7)] = numbers_23[usize::min(i0 + 10, 123)];
        }
        for i0 in 0..10 as usize {
            spread_32[usize::min(11 * i0, 109)] = numbers_23[usize::min(10 * i0 + 24, 123)];
            spread_32[usize::min(11 * i0 + 1, 109)] = numbers_23[usize::min(10 * i0 + 25, 123)];
            spread_32[usize::min(11 * i0 + 2, 109)] = numbers_23[usize::min(10 * i0 + 26, 123)];
            spread_32[usize::min(11 * i0 + 3, 109)] = numbers_23[usize::min(10 * i0 + 27, 123)];
            spread_32[usize::min(11 * i0 + 4, 109)] = numbers_23[usize::min(10 * i0 + 28, 123)];
            spread_32[usize::min(11 * i0 + 5, 109)] = numbers_23[usize::min(10 * i0 + 29, 123)];
            spread_32[usize::min(11 * i0 + 6, 109)] = numbers_23[usize::min(10 * i0 + 30, 123)];
            spread_32[usize::min(11 * i0 + 7, 109)] = numbers_23[usize::min(10 * i0 + 31, 123)];
            spread_32[usize::min(11 * i0 + 8, 109)] = numbers_23[usize::min(10 * i0 + 32, 123)];
            spread_32[usize::min(11 * i0 + 9, 109)] = numbers_23[usize::min(10 * i0 + 33, 123)];
            spread_32[usize::min(11 * i0 + 10, 109)] = 0.0;
        }
        spread_32[109] = (time_26[0] * 0.0033333334);
        status |= run_change(state_29, drive_28, coefficients_25, change_31);
        let v74: f32 = drive_28[9];
        let v75: f32 = drive_28[10];
        let v76: f32 = drive_28[11];
        let v77: f32 = state_29[9];
        let v78: f32 = state_29[0];
        let v79: f32 = state_29[1];
        let v80: f32 = state_29[2];
        let v81: f32 = state_29[3];
        let v82: f32 = state_29[4];
        let v83: f32 = state_29[5];
        let v84: f32 = state_29[6];
        let v85: f32 = state_29[7];
        for i0 in 0..1 as usize {
            read_36[usize::min(i0, 0)] = ((((((((ports_35[usize::min(8 * i0, 7)] * v78) + (ports_35[usize::min(8 * i0 + 1, 7)] * v79)) + (ports_35[usize::min(8 * i0 + 2, 7)] * v80)) + (ports_35[usize::min(8 * i0 + 3, 7)] * v81)) + (ports_35[usize::min(8 * i0 + 4, 7)] * v82)) + (ports_35[usize::min(8 * i0 + 5, 7)] * v83)) + (ports_35[usize::min(8 * i0 + 6, 7)] * v84)) + (ports_35[usize::min(8 * i0 + 7, 7)] * v85));
        }
        let v86: f32 = (0.5 * v77);
        let v87: f32 = (1.0 + v86);
        let v88: f32 = (v74 * v87);
        let v89: f32 = ((-60.5) + v88);
        let v90: f32 = (read_36[0] + 32.957294);
        let v91: f32 = (v90 * v75);
        let v92: f32 = (if 0.0 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < 0.0 { 1000000.0 } else { 0.0 }) });
        let v93: f32 = (if v76 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < v76 { 1000000.0 } else { v76 }) });
        let v94: f32 = (if v89 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < v89 { 1000000.0 } else { v89 }) });
        let v95: f32 = (if v91 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < v91 { 1000000.0 } else { v91 }) });
        let v96: f32 = (if 0.0 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < 0.0 { 1000000.0 } else { 0.0 }) });
        let v97: f32 = (if v75 < (-1000000.0) { (-1000000.0) } else { (if 1000000.0 < v75 { 1000000.0 } else { v75 }) });
        for i0 in 0..8 as usize {
            let v98: f32 = coefficients_25[usize::min(5 * i0 + 4, 39)];
            let v99: f32 = loads_39[usize::min(3 * i0, 23)];
            let v100: f32 = loads_39[usize::min(3 * i0 + 1, 23)];
            let v101: f32 = loads_39[usize::min(3 * i0 + 2, 23)];
            gains_37[usize::min(3 * i0, 23)] = ((((v99 * v92) + (v100 * v94)) + (v101 * v96)) * v98);
            gains_37[usize::min(3 * i0 + 1, 23)] = ((((v99 * v93) + (v100 * v95)) + (v101 * v97)) * v98);
            gains_37[usize::min(3 * i0 + 2, 23)] = ((-(decays_38[usize::min(i0, 7)] * v98)) + 1.0);
        }
        for i0 in 0..10 as usize {
            let v102: f32 = spread_32[usize::min(i0, 109)];
            let v103: f32 = spread_32[usize::min(i0 + 11, 109)];
            let v104: f32 = spread_32[usize::min(i0 + 22, 109)];
            let v105: f32 = spread_32[usize::min(i0 + 33, 109)];
            let v106: f32 = spread_32[usize::min(i0 + 44, 109)];
            let v107: f32 = spread_32[usize::min(i0 + 55, 109)];
            let v108: f32 = spread_32[usize::min(i0 + 66, 109)];
            let v109: f32 = spread_32[usize::min(i0 + 77, 109)];
            let v111: f32 = spread_32[usize::min(i0 + 99, 109)];
            let v112: f32 = ((((((((v102 * 30.50774) + (v103 * 5.604671)) + (v104 * 2.0155237)) + (v105 * (-0.98948634))) + (v106 * (-0.6547257))) + (v107 * 0.46181336)) + (v108 * 0.06543015)) + (v109 * 1.7264761));
            let v113: f32 = (v111 * 1.0);
            for i1 in 0..8 as usize {
                spread_32[usize::min(i0 + 11 * i1, 109)] = (((gains_37[usize::min(3 * i1, 23)] * v112) + (gains_37[usize::min(3 * i1 + 1, 23)] * v113)) + (gains_37[usize::min(3 * i1 + 2, 23)] * spread_32[usize::min(i0 + 11 * i1, 109)]));
            }
        }
        for i0 in 0..8 as usize {
            let v114: f32 = state_29[usize::min(i0, 9)];
            let v115: f32 = (change_31[usize::min(i0, 7)] + carries_30[usize::min(i0, 7)]);
            let v116: f32 = (v114 + v115);
            carries_30[usize::min(i0, 7)] = (v115 - (v116 - v114));
            state_29[usize::min(i0, 9)] = v116;
        }
        status |= run_observe(state_29, drive_28, values_40);
        if !f32::is_finite(((((((((((((values_40[0] + values_40[1]) + values_40[2]) + state_29[0]) + state_29[1]) + state_29[2]) + state_29[3]) + state_29[4]) + state_29[5]) + state_29[6]) + state_29[7]) + state_29[8]) + state_29[9])) { return status | NOT_FINITE; }
        out_27[0] = values_40[0];
        out_27[1] = values_40[1];
        out_27[2] = values_40[2];
        for i0 in 0..10 as usize {
            rest_41[0] = spread_32[usize::min(11 * i0, 109)];
            rest_41[1] = spread_32[usize::min(11 * i0 + 1, 109)];
            rest_41[2] = spread_32[usize::min(11 * i0 + 2, 109)];
            rest_41[3] = spread_32[usize::min(11 * i0 + 3, 109)];
            rest_41[4] = spread_32[usize::min(11 * i0 + 4, 109)];
            rest_41[5] = spread_32[usize::min(11 * i0 + 5, 109)];
            rest_41[6] = spread_32[usize::min(11 * i0 + 6, 109)];
            rest_41[7] = spread_32[usize::min(11 * i0 + 7, 109)];
            rest_41[8] = spread_32[usize::min(11 * i0 + 8, 109)];
            rest_41[9] = spread_32[usize::min(11 * i0 + 9, 109)];
            rest_41[10] = spread_32[usize::min(11 * i0 + 10, 109)];
            for i1 in 0..i0 as usize {
                let v117: f32 = rest_41[0];
                let v118: f32 = rest_41[1];
                let v119: f32 = rest_41[2];
                let v120: f32 = rest_41[3];
                let v121: f32 = rest_41[4];
                let v122: f32 = rest_41[5];
                let v123: f32 = rest_41[6];
                let v124: f32 = rest_41[7];
                let v125: f32 = rest_41[8];
                let v126: f32 = rest_41[9];
                let v127: f32 = rest_41[10];
                let v128: f32 = spread_32[usize::min(11 * i1, 109)];
                let v129: f32 = spread_32[usize::min(11 * i1 + 1, 109)];
                let v130: f32 = spread_32[usize::min(11 * i1 + 2, 109)];
                let v131: f32 = spread_32[usize::min(11 * i1 + 3, 109)];
                let v132: f32 = spread_32[usize::min(11 * i1 + 4, 109)];
                let v133: f32 = spread_32[usize::min(11 * i1 + 5, 109)];
                let v134: f32 = spread_32[usize::min(11 * i1 + 6, 109)];
                let v135: f32 = spread_32[usize::min(11 * i1 + 7, 109)];
                let v136: f32 = spread_32[usize::min(11 * i1 + 8, 109)];
                let v137: f32 = spread_32[usize::min(11 * i1 + 9, 109)];
                let v138: f32 = spread_32[usize::min(11 * i1 + 10, 109)];
                let v139: f32 = (((((((((((v117 * v128) + (v118 * v129)) + (v119 * v130)) + (v120 * v131)) + (v121 * v132)) + (v122 * v133)) + (v123 * v134)) + (v124 * v135)) + (v125 * v136)) + (v126 * v137)) + (v127 * v138));
                rest_41[0] = (v117 - (v139 * v128));
                rest_41[1] = (v118 - (v139 * v129));
                rest_41[2] = (v119 - (v139 * v130));
                rest_41[3] = (v120 - (v139 * v131));
                rest_41[4] = (v121 - (v139 * v132));
                rest_41[5] = (v122 - (v139 * v133));
                rest_41[6] = (v123 - (v139 * v134));
                rest_41[7] = (v124 - (v139 * v135));
                rest_41[8] = (v125 - (v139 * v136));
                rest_41[9] = (v126 - (v139 * v137));
                rest_41[10] = (v127 - (v139 * v138));
                numbers_23[usize::min(10 * i0 + i1 + 24, 123)] = v139;
                numbers_23[usize::min(i0 + 10 * i1 + 24, 123)] = 0.0;
            }
            let v140: f32 = rest_41[0];
            let v141: f32 = rest_41[1];
            let v142: f32 = rest_41[2];
            let v143: f32 = rest_41[3];
            let v144: f32 = rest_41[4];
            let v145: f32 = rest_41[5];
            let v146: f32 = rest_41[6];
            let v147: f32 = rest_41[7];
            let v148: f32 = rest_41[8];
            let v149: f32 = rest_41[9];
            let v150: f32 = rest_41[10];
            let v151: f32 = (((((((((((v140 * v140) + (v141 * v141)) + (v142 * v142)) + (v143 * v143)) + (v144 * v144)) + (v145 * v145)) + (v146 * v146)) + (v147 * v147)) + (v148 * v148)) + (v149 * v149)) + (v150 * v150));
            let v159: f32 = sqrt(v151);
            let v160: f32 = (if v151 < 1e-30 { 0.0 } else { (1.0 / v159) });
            spread_32[usize::min(11 * i0, 109)] = (v140 * v160);
            spread_32[usize::min(11 * i0 + 1, 109)] = (v141 * v160);
            spread_32[usize::min(11 * i0 + 2, 109)] = (v142 * v160);
            spread_32[usize::min(11 * i0 + 3, 109)] = (v143 * v160);
            spread_32[usize::min(11 * i0 + 4, 109)] = (v144 * v160);
            spread_32[usize::min(11 * i0 + 5, 109)] = (v145 * v160);
            spread_32[usize::min(11 * i0 + 6, 109)] = (v146 * v160);
            spread_32[usize::min(11 * i0 + 7, 109)] = (v147 * v160);
            spread_32[usize::min(11 * i0 + 8, 109)] = (v148 * v160);
            spread_32[usize::min(11 * i0 + 9, 109)] = (v149 * v160);
            spread_32[usize::min(11 * i0 + 10, 109)] = (v150 * v160);
            numbers_23[usize::min(11 * i0 + 24, 123)] = v159;
        }
        for i0 in 0..3 as usize {
            numbers_23[usize::min(i0 + 18, 123)] = signals_24[usize::min(i0, 2)];
        }
        for i0 in 0..8 as usize {
            numbers_23[usize::min(i0, 123)] = state_29[usize::min(i0, 9)];
            numbers_23[usize::min(i0 + 10, 123)] = carries_30[usize::min(i0, 7)];
        }
        status
    }

    fn run_step(numbers_42: &mut [f32; 124], signals_43: &[f32; 3], out_44: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_46: &mut [f32; 40] = &mut [0.0; 40];
        let time_47: &mut [f32; 1] = &mut [0.0; 1];
        for i0 in 0..40 as usize {
            coefficients_46[usize::min(i0, 39)] = of_a_step_45[usize::min(i0, 39)];
        }
        time_47[0] = 2.236068;
        status |= run_advance(numbers_42, signals_43, coefficients_46, time_47, out_44);
        if status & NOT_FINITE != 0 { return status; }
        status
    }

    fn run_step_by(numbers_48: &mut [f32; 124], dt_49: &[f32; 1], signals_50: &[f32; 3], out_51: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let coefficients_52: &mut [f32; 40] = &mut [0.0; 40];
        let time_53: &mut [f32; 1] = &mut [0.0; 1];
        let v161: f32 = dt_49[0];
        if !f32::is_finite(v161) { return status | NOT_FINITE; }
        if v161 < 0.0 { status |= OUTSIDE; }
        if 10.000005 < v161 { status |= OUTSIDE; }
        let v162: f32 = (if v161 < 0.0 { 0.0 } else { v161 });
        let v163: f32 = (v162 * 0.5);
        let v164: f32 = (v163 / 1.0);
        for i0 in 0..8 as usize {
            let v165: f32 = ((-decays_54[usize::min(i0, 7)]) * v164);
            let v166: f32 = (if v165 < 0.0 { (-v165) } else { v165 });
            let v167: f32 = (if v165 < (-1.0) { (-1.0) } else { (if 1.0 < v165 { 1.0 } else { v165 }) });
            let v168: f32 = ((1.5031264e-7 * v167) + 1.6534392e-6);
            let v169: f32 = ((v168 * v167) + 1.6534392e-5);
            let v170: f32 = ((v169 * v167) + 0.00014880953);
            let v171: f32 = ((v170 * v167) + 0.0011904762);
            let v172: f32 = ((v171 * v167) + 0.008333334);
            let v173: f32 = ((v172 * v167) + 0.05);
            let v174: f32 = ((v173 * v167) + 0.25);
            let v175: f32 = ((v174 * v167) + 1.0);
            let v176: f32 = (v175 / 6.0);
            let v177: f32 = ((v167 * v176) + 0.5);
            let v178: f32 = (1.0 / (if v166 < 1.0 { 1.0 } else { v165 }));
            let v179: f32 = exp(v165);
            let v180: f32 = ((v179 - 1.0) * v178);
            let v181: f32 = (if v166 < 1.0 { ((v167 * v177) + 1.0) } else { v180 });
            let v182: f32 = ((v180 - 1.0) * v178);
            let v183: f32 = (if v166 < 1.0 { v177 } else { v182 });
            coefficients_52[usize::min(5 * i0, 39)] = ((v183 * 1.0) * v164);
            coefficients_52[usize::min(5 * i0 + 1, 39)] = ((v181 * 1.0) * v164);
            coefficients_52[usize::min(5 * i0 + 2, 39)] = (((v181 * 2.0) + (v183 * (-2.0))) * v164);
            coefficients_52[usize::min(5 * i0 + 3, 39)] = (((v181 * (-1.0)) + (v183 * 2.0)) * v164);
            coefficients_52[usize::min(5 * i0 + 4, 39)] = ((v181 * 1.0) * v164);
        }
        let v186: f32 = sqrt(v163);
        time_53[0] = v186;
        for _ in 0..2 {
            status |= run_advance(numbers_48, signals_50, coefficients_52, time_53, out_51);
            if status & NOT_FINITE != 0 { return status; }
        }
        status
    }

    fn run_settle(numbers_55: &mut [f32; 124], signals_56: &[f32; 3]) -> u32 {
        let mut status = 0;
        let drive_57: &mut [f32; 12] = &mut [0.0; 12];
        let state_58: &mut [f32; 10] = &mut [0.0; 10];
        let forcing_59: &mut [f32; 8] = &mut [0.0; 8];
        let moved_60: &mut [f32; 8] = &mut [0.0; 8];
        let system_61: &mut [f32; 72] = &mut [0.0; 72];
        let pace_62: &mut [f32; 1] = &mut [0.0; 1];
        let values_65: &mut [f32; 4] = &mut [0.0; 4];
        let out_66: &mut [f32; 3] = &mut [0.0; 3];
        status |= run_drive(signals_56, drive_57);
        for i0 in 0..10 as usize {
            state_58[usize::min(i0, 9)] = numbers_55[usize::min(i0, 123)];
        }
        pace_62[0] = 0.2777778;
        for _ in 0..36 {
            status |= run_forcing(state_58, drive_57, forcing_59);
            for i0 in 0..8 as usize {
                let v187: f32 = state_58[usize::min(i0, 9)];
                state_58[usize::min(i0, 9)] = (v187 + 0.0078125);
                status |= run_forcing(state_58, drive_57, moved_60);
                state_58[usize::min(i0, 9)] = v187;
                for i1 in 0..8 as usize {
                    system_61[usize::min(i0 + 9 * i1, 71)] = ((weights_64[usize::min(i1, 7)] * (forcing_59[usize::min(i1, 7)] - moved_60[usize::min(i1, 7)])) / 0.0078125);
                }
            }
            for i0 in 0..8 as usize {
                let v188: f32 = weights_64[usize::min(i0, 7)];
                system_61[usize::min(10 * i0, 71)] = (if (-v188) < 0.0 { (system_61[usize::min(10 * i0, 71)] + (v188 * (decays_63[usize::min(i0, 7)] + pace_62[0]))) } else { 1.0 });
                system_61[usize::min(9 * i0 + 8, 71)] = (v188 * (forcing_59[usize::min(i0, 7)] - (decays_63[usize::min(i0, 7)] * state_58[usize::min(i0, 9)])));
            }
            for i0 in 0..8 as usize {
                for i1 in i0 + 1..8 as usize {
                    let v189: f32 = system_61[usize::min(10 * i0, 71)];
                    let v190: f32 = system_61[usize::min(i0 + 9 * i1, 71)];
                    let v191: f32 = (if v189 < 0.0 { (-v189) } else { v189 });
                    let v192: f32 = (if v190 < 0.0 { (-v190) } else { v190 });
                    let v193: f32 = (v191 + v192);
                    let v194: f32 = (if (-v193) < 0.0 { (v189 / v193) } else { 1.0 });
                    let v195: f32 = (if (-v193) < 0.0 { (v190 / v193) } else { 0.0 });
                    let v196: f32 = sqrt(((v194 * v194) + (v195 * v195)));
                    let v197: f32 = (v194 / v196);
                    let v198: f32 = (v195 / v196);
                    for i2 in i0..9 as usize {
                        let v199: f32 = system_61[usize::min(9 * i0 + i2, 71)];
                        let v200: f32 = system_61[usize::min(9 * i1 + i2, 71)];
                        system_61[usize::min(9 * i0 + i2, 71)] = ((v197 * v199) + (v198 * v200));
                        system_61[usize::min(9 * i1 + i2, 71)] = ((v197 * v200) - (v198 * v199));
                    }
                }
            }
            for i0 in 0..8 as usize {
                let v201: f32 = (system_61[usize::min(71 - 9 * i0, 71)] / system_61[usize::min(70 - 10 * i0, 71)]);
                system_61[usize::min(71 - 9 * i0, 71)] = v201;
                for i1 in 0..7 - i0 as usize {
                    system_61[usize::min(9 * i1 + 8, 71)] = (system_61[usize::min(9 * i1 + 8, 71)] - (system_61[usize::min(9 * i1 + 7 - i0, 71)] * v201));
                }
            }
            for i0 in 0..8 as usize {
                state_58[usize::min(i0, 9)] = (if (-weights_64[usize::min(i0, 7)]) < 0.0 { (state_58[usize::min(i0, 9)] + system_61[usize::min(9 * i0 + 8, 71)]) } else { state_58[usize::min(i0, 9)] });
            }
            pace_62[0] = (pace_62[0] / 1.6);
        }
        status |= run_observe(state_58, drive_57, values_65);
        if !f32::is_finite(((((((((((((values_65[0] + values_65[1]) + values_65[2]) + state_58[0]) + state_58[1]) + state_58[2]) + state_58[3]) + state_58[4]) + state_58[5]) + state_58[6]) + state_58[7]) + state_58[8]) + state_58[9])) { return status | NOT_FINITE; }
        out_66[0] = values_65[0];
        out_66[1] = values_65[1];
        out_66[2] = values_65[2];
        for i0 in 0..8 as usize {
            numbers_55[usize::min(i0, 123)] = state_58[usize::min(i0, 9)];
        }
        for i0 in 0..3 as usize {
            numbers_55[usize::min(i0 + 18, 123)] = signals_56[usize::min(i0, 2)];
        }
        status
    }

    fn run_recall(numbers_67: &[f32; 124], state_68: &mut [f32; 10], drive_69: &mut [f32; 12]) -> u32 {
        let mut status = 0;
        let signals_70: &mut [f32; 3] = &mut [0.0; 3];
        for i0 in 0..3 as usize {
            signals_70[usize::min(i0, 2)] = numbers_67[usize::min(i0 + 18, 123)];
        }
        for i0 in 0..12 as usize {
            drive_69[usize::min(i0, 11)] = 0.0;
        }
        for i0 in 0..10 as usize {
            state_68[usize::min(i0, 9)] = numbers_67[usize::min(i0, 123)];
        }
        status
    }

    fn run_effects(numbers_71: &[f32; 124], state_72: &[f32; 10], drive_73: &[f32; 12], values_74: &mut [f32; 4], effects_75: &mut [f32; 40]) -> u32 {
        let mut status = 0;
        let moved_76: &mut [f32; 10] = &mut [0.0; 10];
        let values_77: &mut [f32; 4] = &mut [0.0; 4];
        status |= run_observe(state_72, drive_73, values_74);
        for i0 in 0..10 as usize {
            let v202: f32 = numbers_71[usize::min(i0 + 24, 123)];
            let v203: f32 = numbers_71[usize::min(i0 + 34, 123)];
            let v204: f32 = numbers_71[usize::min(i0 + 44, 123)];
            let v205: f32 = numbers_71[usize::min(i0 + 54, 123)];
            let v206: f32 = numbers_71[usize::min(i0 + 64, 123)];
            let v207: f32 = numbers_71[usize::min(i0 + 74, 123)];
            let v208: f32 = numbers_71[usize::min(i0 + 84, 123)];
            let v209: f32 = numbers_71[usize::min(i0 + 94, 123)];
            let v210: f32 = numbers_71[usize::min(i0 + 104, 123)];
            let v211: f32 = numbers_71[usize::min(i0 + 114, 123)];
            let v212: f32 = sqrt((((((((((((v202 * v202) + (v203 * v203)) + (v204 * v204)) + (v205 * v205)) + (v206 * v206)) + (v207 * v207)) + (v208 * v208)) + (v209 * v209)) + (v210 * v210)) + (v211 * v211)) + 1e-30));
            let v213: f32 = (v212 * 64.0);
            let v214: f32 = (1.0 / v213);
            moved_76[0] = (state_72[0] + (v202 * v214));
            moved_76[1] = (state_72[1] + (v203 * v214));
            moved_76[2] = (state_72[2] + (v204 * v214));
            moved_76[3] = (state_72[3] + (v205 * v214));
            moved_76[4] = (state_72[4] + (v206 * v214));
            moved_76[5] = (state_72[5] + (v207 * v214));
            moved_76[6] = (state_72[6] + (v208 * v214));
            moved_76[7] = (state_72[7] + (v209 * v214));
            moved_76[8] = (state_72[8] + (v210 * v214));
            moved_76[9] = (state_72[9] + (v211 * v214));
            status |= run_observe(moved_76, drive_73, values_77);
            effects_75[usize::min(i0, 39)] = ((values_77[0] - values_74[0]) * v213);
            effects_75[usize::min(i0 + 10, 39)] = ((values_77[1] - values_74[1]) * v213);
            effects_75[usize::min(i0 + 20, 39)] = ((values_77[2] - values_74[2]) * v213);
            effects_75[usize::min(i0 + 30, 39)] = ((values_77[3] - values_74[3]) * v213);
        }
        status
    }

    fn run_correct(numbers_78: &mut [f32; 124], readings_79: &[f32; 1], out_80: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_81: &mut [f32; 10] = &mut [0.0; 10];
        let drive_82: &mut [f32; 12] = &mut [0.0; 12];
        let values_83: &mut [f32; 4] = &mut [0.0; 4];
        let effects_84: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_78, state_81, drive_82);
        for i0 in 0..1 as usize {
            let v215: f32 = gradients_86[usize::min(10 * i0, 9)];
            let v216: f32 = gradients_86[usize::min(10 * i0 + 1, 9)];
            let v217: f32 = gradients_86[usize::min(10 * i0 + 2, 9)];
            let v218: f32 = gradients_86[usize::min(10 * i0 + 3, 9)];
            let v219: f32 = gradients_86[usize::min(10 * i0 + 4, 9)];
            let v220: f32 = gradients_86[usize::min(10 * i0 + 5, 9)];
            let v221: f32 = gradients_86[usize::min(10 * i0 + 6, 9)];
            let v222: f32 = gradients_86[usize::min(10 * i0 + 7, 9)];
            let v223: f32 = gradients_86[usize::min(10 * i0 + 8, 9)];
            let v224: f32 = gradients_86[usize::min(10 * i0 + 9, 9)];
            status |= run_observe(state_81, drive_82, values_83);
            for i1 in 0..10 as usize {
                effects_84[usize::min(10 * i0 + i1 + 30, 39)] = ((((((((((v215 * numbers_78[usize::min(i1 + 24, 123)]) + (v216 * numbers_78[usize::min(i1 + 34, 123)])) + (v217 * numbers_78[usize::min(i1 + 44, 123)])) + (v218 * numbers_78[usize::min(i1 + 54, 123)])) + (v219 * numbers_78[usize::min(i1 + 64, 123)])) + (v220 * numbers_78[usize::min(i1 + 74, 123)])) + (v221 * numbers_78[usize::min(i1 + 84, 123)])) + (v222 * numbers_78[usize::min(i1 + 94, 123)])) + (v223 * numbers_78[usize::min(i1 + 104, 123)])) + (v224 * numbers_78[usize::min(i1 + 114, 123)]));
            }
            let v225: f32 = readings_79[usize::min(i0, 0)];
            let v226: f32 = values_83[usize::min(i0 + 3, 3)];
            let v227: f32 = noises_85[usize::min(2 * i0, 1)];
            let v228: f32 = noises_85[usize::min(2 * i0 + 1, 1)];
            let v229: f32 = effects_84[usize::min(10 * i0 + 30, 39)];
            let v230: f32 = effects_84[usize::min(10 * i0 + 31, 39)];
            let v231: f32 = effects_84[usize::min(10 * i0 + 32, 39)];
            let v232: f32 = effects_84[usize::min(10 * i0 + 33, 39)];
            let v233: f32 = effects_84[usize::min(10 * i0 + 34, 39)];
            let v234: f32 = effects_84[usize::min(10 * i0 + 35, 39)];
            let v235: f32 = effects_84[usize::min(10 * i0 + 36, 39)];
            let v236: f32 = effects_84[usize::min(10 * i0 + 37, 39)];
            let v237: f32 = effects_84[usize::min(10 * i0 + 38, 39)];
            let v238: f32 = effects_84[usize::min(10 * i0 + 39, 39)];
            let v239: f32 = numbers_78[usize::min(3 * i0 + 21, 123)];
            let v240: f32 = numbers_78[usize::min(3 * i0 + 22, 123)];
            let v241: f32 = numbers_78[usize::min(3 * i0 + 23, 123)];
            let v242: f32 = (if v225 < 1.0 { 1.0 } else { (if (-v225) < 0.0 { 1.0 } else { 0.0 }) });
            let v243: f32 = (if v225 < (-1000000000000000.0) { (-1000000000000000.0) } else { (if 1000000000000000.0 < v225 { 1000000000000000.0 } else { v225 }) });
            let v244: f32 = (if v242 < 0.5 { v226 } else { v243 });
            let v245: f32 = (v244 - v226);
            let v246: f32 = (1.0 / (((((((((((v229 * v229) + (v230 * v230)) + (v231 * v231)) + (v232 * v232)) + (v233 * v233)) + (v234 * v234)) + (v235 * v235)) + (v236 * v236)) + (v237 * v237)) + (v238 * v238)) + v227));
            let v247: f32 = sqrt(v246);
            let v248: f32 = (v244 - v239);
            let v249: f32 = (if v248 < 0.0 { (-v248) } else { v248 });
            let v250: f32 = (if v249 < 1e-30 { 1.0 } else { 0.0 });
            let v251: f32 = (v245 * v247);
            let v252: f32 = (if v251 < (-5.0) { (-5.0) } else { (if 5.0 < v251 { 5.0 } else { v251 }) });
            let v253: f32 = (if v242 < 0.5 { v240 } else { (v240 + (((v252 - v240) * ((-v250) + 1.0)) * 0.1)) });
            let v254: f32 = (v245 * v247);
            let v255: f32 = (if v254 < 0.0 { (-v254) } else { v254 });
            let v256: f32 = (if v253 < 0.0 { (-v253) } else { v253 });
            let v257: f32 = (v241 * v250);
            let v258: f32 = (if v257 < 0.0 { (-v257) } else { v257 });
            let v259: f32 = ((((if 5.0 < v255 { 1.0 } else { 0.0 }) + (if 1.25 < v256 { 1.0 } else { 0.0 })) + (if v228 < v258 { 1.0 } else { 0.0 })) * v242);
            if 0.5 < v259 { status |= UNEXPLAINED; }
            let v260: f32 = (if v259 < 0.5 { v242 } else { 0.0 });
            let v261: f32 = (if v242 < 0.5 { v239 } else { v244 });
            numbers_78[usize::min(3 * i0 + 21, 123)] = v261;
            numbers_78[usize::min(3 * i0 + 22, 123)] = v253;
            let v262: f32 = (if v242 < 0.5 { v241 } else { ((v241 + ((v260 * v245) * ((-(v246 * v227)) + 1.0))) * v250) });
            numbers_78[usize::min(3 * i0 + 23, 123)] = v262;
            let v263: f32 = numbers_78[114];
            let v264: f32 = numbers_78[115];
            let v265: f32 = numbers_78[116];
            let v266: f32 = numbers_78[117];
            let v267: f32 = numbers_78[118];
            let v268: f32 = numbers_78[119];
            let v269: f32 = numbers_78[120];
            let v270: f32 = numbers_78[121];
            let v271: f32 = numbers_78[122];
            let v272: f32 = numbers_78[123];
            let v273: f32 = ((((((((((numbers_78[114] * v263) + (numbers_78[115] * v264)) + (numbers_78[116] * v265)) + (numbers_78[117] * v266)) + (numbers_78[118] * v267)) + (numbers_78[119] * v268)) + (numbers_78[120] * v269)) + (numbers_78[121] * v270)) + (numbers_78[122] * v271)) + (numbers_78[123] * v272));
            let v274: f32 = (if v259 < 0.5 { 1.0 } else { (if v273 < 0.25 { 1.1 } else { 1.0 }) });
            let v275: f32 = ((v260 * v246) * v245);
            let v276: f32 = sqrt((v246 * v227));
            let v277: f32 = ((v260 * v246) / (v276 + 1.0));
            for i1 in 0..10 as usize {
                let v278: f32 = numbers_78[usize::min(10 * i1 + 24, 123)];
                let v279: f32 = numbers_78[usize::min(10 * i1 + 25, 123)];
                let v280: f32 = numbers_78[usize::min(10 * i1 + 26, 123)];
                let v281: f32 = numbers_78[usize::min(10 * i1 + 27, 123)];
                let v282: f32 = numbers_78[usize::min(10 * i1 + 28, 123)];
                let v283: f32 = numbers_78[usize::min(10 * i1 + 29, 123)];
                let v284: f32 = numbers_78[usize::min(10 * i1 + 30, 123)];
                let v285: f32 = numbers_78[usize::min(10 * i1 + 31, 123)];
                let v286: f32 = numbers_78[usize::min(10 * i1 + 32, 123)];
                let v287: f32 = numbers_78[usize::min(10 * i1 + 33, 123)];
                let v288: f32 = ((((((((((v278 * v229) + (v279 * v230)) + (v280 * v231)) + (v281 * v232)) + (v282 * v233)) + (v283 * v234)) + (v284 * v235)) + (v285 * v236)) + (v286 * v237)) + (v287 * v238));
                state_81[usize::min(i1, 9)] = (state_81[usize::min(i1, 9)] + (v288 * v275));
                let v289: f32 = (v288 * v277);
                numbers_78[usize::min(10 * i1 + 24, 123)] = ((v278 - (v289 * v229)) * v274);
                numbers_78[usize::min(10 * i1 + 25, 123)] = ((v279 - (v289 * v230)) * v274);
                numbers_78[usize::min(10 * i1 + 26, 123)] = ((v280 - (v289 * v231)) * v274);
                numbers_78[usize::min(10 * i1 + 27, 123)] = ((v281 - (v289 * v232)) * v274);
                numbers_78[usize::min(10 * i1 + 28, 123)] = ((v282 - (v289 * v233)) * v274);
                numbers_78[usize::min(10 * i1 + 29, 123)] = ((v283 - (v289 * v234)) * v274);
                numbers_78[usize::min(10 * i1 + 30, 123)] = ((v284 - (v289 * v235)) * v274);
                numbers_78[usize::min(10 * i1 + 31, 123)] = ((v285 - (v289 * v236)) * v274);
                numbers_78[usize::min(10 * i1 + 32, 123)] = ((v286 - (v289 * v237)) * v274);
                numbers_78[usize::min(10 * i1 + 33, 123)] = ((v287 - (v289 * v238)) * v274);
            }
            let v290: f32 = state_81[8];
            let v291: f32 = (if v290 < (-1.0) { (-1.0) } else { (if 1.0 < v290 { 1.0 } else { v290 }) });
            state_81[8] = v291;
            let v292: f32 = state_81[9];
            let v293: f32 = (if v292 < (-1.0) { (-1.0) } else { (if 1.0 < v292 { 1.0 } else { v292 }) });
            state_81[9] = v293;
        }
        status |= run_observe(state_81, drive_82, values_83);
        if !f32::is_finite(((((((((((((values_83[0] + values_83[1]) + values_83[2]) + state_81[0]) + state_81[1]) + state_81[2]) + state_81[3]) + state_81[4]) + state_81[5]) + state_81[6]) + state_81[7]) + state_81[8]) + state_81[9])) { return status | NOT_FINITE; }
        out_80[0] = values_83[0];
        out_80[1] = values_83[1];
        out_80[2] = values_83[2];
        for i0 in 0..10 as usize {
            numbers_78[usize::min(i0, 123)] = state_81[usize::min(i0, 9)];
        }
        status
    }

    fn run_deviations(numbers_87: &[f32; 124], out_88: &mut [f32; 3]) -> u32 {
        let mut status = 0;
        let state_89: &mut [f32; 10] = &mut [0.0; 10];
        let drive_90: &mut [f32; 12] = &mut [0.0; 12];
        let values_91: &mut [f32; 4] = &mut [0.0; 4];
        let effects_92: &mut [f32; 40] = &mut [0.0; 40];
        status |= run_recall(numbers_87, state_89, drive_90);
        status |= run_effects(numbers_87, state_89, drive_90, values_91, effects_92);
        for i0 in 0..3 as usize {
            let v294: f32 = effects_92[usize::min(10 * i0, 39)];
            let v295: f32 = effects_92[usize::min(10 * i0 + 1, 39)];
            let v296: f32 = effects_92[usize::min(10 * i0 + 2, 39)];
            let v297: f32 = effects_92[usize::min(10 * i0 + 3, 39)];
            let v298: f32 = effects_92[usize::min(10 * i0 + 4, 39)];
            let v299: f32 = effects_92[usize::min(10 * i0 + 5, 39)];
            let v300: f32 = effects_92[usize::min(10 * i0 + 6, 39)];
            let v301: f32 = effects_92[usize::min(10 * i0 + 7, 39)];
            let v302: f32 = effects_92[usize::min(10 * i0 + 8, 39)];
            let v303: f32 = effects_92[usize::min(10 * i0 + 9, 39)];
            let v304: f32 = sqrt((((((((((((effects_92[usize::min(10 * i0, 39)] * v294) + (effects_92[usize::min(10 * i0 + 1, 39)] * v295)) + (effects_92[usize::min(10 * i0 + 2, 39)] * v296)) + (effects_92[usize::min(10 * i0 + 3, 39)] * v297)) + (effects_92[usize::min(10 * i0 + 4, 39)] * v298)) + (effects_92[usize::min(10 * i0 + 5, 39)] * v299)) + (effects_92[usize::min(10 * i0 + 6, 39)] * v300)) + (effects_92[usize::min(10 * i0 + 7, 39)] * v301)) + (effects_92[usize::min(10 * i0 + 8, 39)] * v302)) + (effects_92[usize::min(10 * i0 + 9, 39)] * v303)) + variances_93[usize::min(i0, 3)]));
            out_88[usize::min(i0, 2)] = v304;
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
