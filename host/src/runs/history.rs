//! history.csv: a row for each step of training, or each pass.

use hcpinn_problem::format::exact;
use hcpinn_solver::Record;

use crate::files;

const COLUMNS: [&str; 7] =
    ["iteration", "optimizer", "loss", "holdout_residual", "points", "weights", "time_window"];
/// Those that `training.kernel_every` adds.
const KERNEL_COLUMNS: [&str; 4] = ["kr_effective_rank", "kr_trace", "kr_lambda_max", "kr_cka"];

pub fn history_table(history: &[Record]) -> Vec<u8> {
    let is_watched = history.iter().any(|record| record.kr.is_some());
    let added = if is_watched { KERNEL_COLUMNS.len() } else { 0 };
    let mut table =
        files::header(COLUMNS.into_iter().chain(KERNEL_COLUMNS.into_iter().take(added)));
    for (iteration, record) in history.iter().enumerate() {
        let Record { loss, holdout_residual, points, weights, time_window, kr, .. } = *record;
        let optimizer = record.optimizer().unwrap_or("none");
        let [held_out, window] =
            [holdout_residual, time_window].map(|figure| figure.map(exact).unwrap_or_default());
        let metrics = kr.map(|kr| [kr.effective_rank, kr.trace, kr.lambda_max, kr.cka].map(exact));
        let metrics = metrics.unwrap_or_default().into_iter().take(added);
        let mut row = format!(
            "{iteration},{optimizer},{},{held_out},{points},{weights},{window}",
            exact(loss)
        );
        row.extend(metrics.flat_map(|cell| [",".into(), cell]));
        table.extend(row.bytes().chain([b'\n']));
    }
    table
}
