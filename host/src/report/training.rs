//! The course of a solve.

use hcpinn_solver::Record;
use hcpinn_solver::train::KernelMetrics;

use super::page::Figure;
use super::plot::Plot;

pub fn figures(history: &[Record]) -> Vec<Figure> {
    let mut figures = vec![loss_curve(history)];
    if history.iter().any(|record| record.kr.is_some()) {
        figures.extend(kernel_curves(history));
    }
    figures
}

fn kernel_curves(history: &[Record]) -> [Figure; 3] {
    let series = |metric: fn(KernelMetrics) -> f64| {
        let steps = (0..).map(f64::from).zip(history);
        steps.filter_map(move |(iteration, record)| Some((iteration, metric(record.kr?))))
    };
    let plot = |caption: &str| Plot::new(caption, "iteration", "");
    [
        plot("Kr's effective rank").linked("", series(|kr| kr.effective_rank)),
        plot("Kr's size")
            .log_y(true)
            .linked("trace", series(|kr| kr.trace))
            .linked("λ_max", series(|kr| kr.lambda_max)),
        plot("Kr's alignment with its start (CKA)").linked("", series(|kr| kr.cka)),
    ]
    .map(Plot::draw)
}

fn loss_curve(history: &[Record]) -> Figure {
    let series = |value: fn(&Record) -> Option<f64>| {
        history
            .iter()
            .enumerate()
            .filter_map(move |(iteration, record)| Some((iteration as f64, value(record)?)))
    };
    let change = |index: usize| {
        let before = history[index.saturating_sub(1)];
        let now = history[index];
        match now.method {
            _ if now.is_tiled => None,
            _ if now.weights != before.weights => Some("neurons"),
            _ if now.points != before.points => Some("points"),
            Some(method) if index == 0 || before.method != now.method => Some(method.name()),
            _ => None,
        }
    };
    let stages = (0..history.len())
        .filter_map(|index| Some((index.saturating_sub(1) as f64, change(index)?)));
    stages
        .fold(Plot::new("loss curve", "iteration", "").log_y(true), |plot, (at, name)| {
            plot.mark(at, name)
        })
        .line("loss", series(|record| Some(record.loss)))
        .line("held-out residual", series(|record| record.holdout_residual))
        .draw()
}
