//! The verdict on a reduced model, and what to try.

use hcpinn_device::Shortfall;
use hcpinn_model::Verdict;
use hcpinn_model::device::Device;
use hcpinn_problem::Problem;
use hcpinn_problem::format::rounded;
use hcpinn_tiles::Ending;

use crate::verdict::Judgement;
use crate::verdict::rule::Evidence;

pub fn judge(
    problem: &Problem,
    device: &Device,
    error: f64,
    shortfall: Option<Shortfall>,
) -> Judgement {
    let verdict =
        Evidence { estimated_error: error, holdout_residual: 0.0, has_reservation: false }
            .verdict();
    let advice = match shortfall {
        Some(Shortfall::Breakdown(inputs)) => {
            let (signals, tracked) = problem.signals_and_tracked();
            let each = signals.iter().chain(tracked).zip(inputs);
            format!(
                "with {}, the solution runs away, or is stuck at a switch; check the signs, say under [limits] what each unknown stays within in use, or smooth a switch that chatters with `tanh`",
                Vec::from_iter(each.map(|(axis, value)| format!("{} = {}", axis.name, rounded(value, 4)))).join(", ")
            )
        }
        Some(Shortfall::Blind) => "a term has a narrow peak or a switch among the values that a field takes, or the part has a piece too small to find; no reduced model follows that, so smooth it, or let it depend on a `mean` or an `at` of the field".into(),
        Some(Shortfall::Ended(Ending::Interrupted)) => "run it again with more time".into(),
        Some(Shortfall::Ended(Ending::OutOfMemory)) => "it reached the limit of its memory; allow more with `--max-memory`, or use the part's symmetry".into(),
        Some(Shortfall::Ended(Ending::Stalled)) => "no step in time can be taken; check the signs and the units, and that each term has a value for all signals in their ranges".into(),
        _ => format!(
            "it reached the limit of its work with {} states; allow more with `--effort 10`, or shorten the range of `t`",
            device.reduced.states()
        ),
    };
    Judgement {
        verdict,
        estimated_error: error,
        estimated_max_error: error,
        condition_error: 0.0,
        relative_l2_error: None,
        fits: Default::default(),
        warnings: Vec::new(),
        advice: (verdict != Verdict::Converged).then_some(advice),
    }
}
