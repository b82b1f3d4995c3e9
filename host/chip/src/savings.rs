//! What fast math saves on a Cortex-M.

use hcpinn_core::{Op, Real};

use super::Surrogate;

/// The instructions that fast math saves on one value, on a Cortex-M0 and on a Cortex-M4F.
pub fn instructions_saved<T: Real>(surrogate: &Surrogate<T>) -> [i64; 2] {
    let saved = |op: &Op<T>| saving(op).unwrap_or_default();
    surrogate.ops().map(saved).fold([0; 2], |sum, saved| [sum[0] + saved[0], sum[1] + saved[1]])
}

/// `None` where fast math changes nothing. The table is what the firmware's `function_costs`
/// measures, and a test holds it to that.
pub(super) fn saving<T>(op: &Op<T>) -> Option<[i64; 2]> {
    let function = match op {
        Op::Unary(function, _) => format!("{function:?}"),
        Op::Binary(function, ..) => format!("{function:?}"),
        _ => return None,
    };
    let mut rows = include_str!("fast_math_savings.csv")
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let row = rows.find(|row| row[0] == function)?;
    Some([1, 2].map(|column| row[column].parse().unwrap_or(0)))
}
