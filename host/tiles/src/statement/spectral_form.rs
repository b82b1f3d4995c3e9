//! An evolution on a periodic box as u_t = L·u + N, where L has constant coefficients and N only lower derivatives.
//!
//! A wave's rate is one more unknown. Its u_xx is in N, as that is no stiffer than a first derivative is in a stream.

use hcpinn_problem::expr::{Derivative, Expr, Leaf, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Problem, Role};

use super::in_time::{InTime, Rates};

pub struct SpectralForm {
    pub in_time: InTime,
    /// For each unknown, the derivatives of it that L holds, each with its coefficient.
    pub linear: Vec<Vec<(Derivative, f64)>>,
    /// From a point, the time and the `terms`: each unknown's N.
    pub rest: Program,
    pub terms: Vec<(usize, Derivative)>,
}

impl SpectralForm {
    pub fn of(written: &Problem) -> Option<Self> {
        let mut space = written.domain.axes.iter().filter(|axis| axis.is_spatial()).peekable();
        (space.peek().is_some() && space.all(|axis| axis.role == Role::Periodic)).then_some(())?;
        let problem = &InTime::plain(written).filter(|problem| problem.conditions.is_empty())?;
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        let is_of_time = |level: Expr| graph.leaves(&[level]).into_iter().eq([Leaf::Input(time)]);
        let jumps = graph.jumps_in(
            &problem.residuals.iter().copied().chain(problem.start_values()).collect::<Vec<_>>(),
        );
        let is_given = |level: &Expr| graph.is_given(*level);
        let kinks = graph.switches(&problem.residuals).into_iter().filter(is_given);
        jumps.into_iter().chain(kinks).all(is_of_time).then_some(())?;
        let rates = Rates::of(problem);
        // On a line, tiles or finite volumes follow a wave.
        (rates.0.is_empty() || time > 1).then_some(())?;
        let lowered = problem.residuals.iter().map(|&root| rates.lowered(problem, root));
        let residuals = Vec::from_iter(lowered.chain(rates.definitions(problem)));
        let each = UnknownId::all(residuals.len()).map(|it| split(problem, &rates, &residuals, it));
        let (linear, rest): (_, Vec<_>) = each.collect::<Option<_>>()?;
        let terms = graph.derivatives_in(&rest);
        let watched = Vec::from_iter(rest.iter().map(|&root| rates.as_written(problem, root)));
        Some(Self {
            in_time: InTime::new(written, problem, rates, &watched)?,
            linear,
            rest: graph.compile(&rest, &graph.coordinates_and(time + 1, &terms)),
            terms: terms.into_iter().map(|(unknown, by)| (unknown.position(), by)).collect(),
        })
    }
}

/// An unknown's L and N, if one equation gives its rate.
fn split(
    problem: &Problem,
    rates: &Rates,
    residuals: &[Expr],
    unknown: UnknownId,
) -> Option<(Vec<(Derivative, f64)>, Expr)> {
    let (graph, time) = (problem.graph(), problem.domain.coordinates());
    let rate = (unknown, Derivative::First(time));
    let gives_it = |&&residual: &&Expr| {
        let terms = graph.derivatives_in(&[residual]).into_iter();
        terms.filter(|term| term.1.order_along(time) > 0).eq([rate])
    };
    let residual = *residuals.iter().find(gives_it)?;
    let leaf = |by| Leaf::Unknown(unknown, by);
    let factor = Some(graph.partial(residual, leaf(rate.1))).filter(|&it| graph.is_given(it))?;
    let right = graph.neg(graph.div(graph.without(residual, |it| it == leaf(rate.1)), factor));
    let own = graph.derivatives_in(&[right]).into_iter().filter(|term| term.0 == unknown);
    let linear = Vec::from_iter(
        own.filter_map(|(_, by)| Some((by, graph.as_constant(graph.partial(right, leaf(by)))?))),
    );
    let rest = graph.without(right, |it| linear.iter().any(|&(by, _)| it == leaf(by)));
    // N is stepped explicitly, so it must not be as stiff as a diffusion that L does not outweigh.
    let order = linear.iter().map(|(by, _)| by.order()).fold(2, usize::max);
    let is_a_rate = unknown.position() >= problem.unknowns().len();
    let is_mild = |(of, by): (UnknownId, Derivative)| {
        by.order() < order || (is_a_rate && rates.0.contains(&of) && by.order() == 2)
    };
    graph.derivatives_in(&[rest]).into_iter().all(is_mild).then_some((linear, rest))
}
