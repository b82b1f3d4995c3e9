//! history.csv: a row for each step of training, or each pass.

use hcpinn_problem::format::exact;
use hcpinn_solver::Record;

use crate::files;

pub fn history_table(history: &[Record]) -> Vec<u8> {
    let mut table = files::header([
        "iteration",
        "optimizer",
        "loss",
        "holdout_residual",
        "points",
        "weights",
        "time_window",
    ]);
    for (iteration, record) in history.iter().enumerate() {
        let Record { loss, holdout_residual, points, weights, time_window, .. } = *record;
        let optimizer = record.optimizer().unwrap_or("none");
        let [held_out, window] =
            [holdout_residual, time_window].map(|figure| figure.map(exact).unwrap_or_default());
        table.extend(
            format!(
                "{iteration},{optimizer},{},{held_out},{points},{weights},{window}\n",
                exact(loss)
            )
            .bytes(),
        );
    }
    table
}
