//! The exports for a simulator: the matrices of a state space, and a functional mock-up unit.

use hcpinn_chip::{Arithmetic, Exported, Matrices, Stepper, Target, fmu_files};
use hcpinn_problem::expr::Interval;
use hcpinn_problem::format::exact;
use serde_json::json;

use super::checks::Cause;
use super::{Made, Settings};
use crate::files::Fmu;

impl Made {
    pub(super) fn of_matrices(matrices: &Matrices, settings: &Settings) -> Self {
        let heading = &matrices.heading;
        let exported =
            Exported::of(vec![("json", format!("{:#}\n", matrices.to_json()).into_bytes())]);
        let mut made = Self::of(heading, exported, settings, Cause::Steps(Arithmetic::F64));
        made.summary["precision"] = json!(Arithmetic::F64);
        made.summary["step"] = json!(settings.request.step);
        made.summary["states"] = matrices.states().into();
        made.summary["linearised"] = matrices.is_linearised.into();
        if matrices.is_linearised {
            // No figure holds away from the offsets, so none is given.
            let figures = ["max_error", "total_error", "error", "output_errors"];
            figures.into_iter().for_each(|key| made.summary[key] = json!(null));
            made.facts.truncate(3);
            let each = heading
                .inputs
                .iter()
                .zip(matrices.offsets())
                .map(|(axis, &at)| format!("{} = {}", axis.name, exact(at)));
            made.facts.push((
                "linearised",
                format!("about {}, and right only near that", Vec::from_iter(each).join(", ")),
            ));
        }
        made.facts.insert(2, ("states", matrices.states().to_string()));
        made
    }

    /// `time` is the problem's range of t.
    pub(super) fn of_fmu(stepper: &Stepper, time: Interval, settings: &Settings) -> Self {
        let files = fmu_files(stepper, time, Target::C.export_steps(stepper).files);
        let Fmu { bytes, binary } = Fmu::pack(&stepper.heading.name(), files);
        let mut made = Self::of_steps(stepper, Exported::of(vec![("fmu", bytes)]), settings);
        // Not in the summary, which is the same on every machine.
        made.facts.push((
            "binary",
            binary.unwrap_or_else(|cause| {
                format!("none, as {cause}; the simulator must compile the sources")
            }),
        ));
        made
    }
}
