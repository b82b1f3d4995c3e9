//! What is known of a problem's time before it is solved: where its data switch, and when they change briefly.

use hcpinn_model::formula::factors_in_time;
use hcpinn_problem::expr::{Expr, Interval, Leaf, Line, Program};
use hcpinn_problem::{Pieces, Problem};

use crate::features::Features;

/// So many steps at least cross the whole range, and each brief feature of the data.
const LEAST_STEPS: f64 = 4.0;
/// At least so many times show what the data do.
const TELLING: usize = 512;

pub struct Timetable {
    pub span: Interval,
    /// The times at which a step must end, in order, with the last: the switches, the rows of tables, and the times that are read.
    pub stops: Vec<f64>,
    /// Those at which an output reads the solution.
    pub read: Vec<f64>,
    /// Those at which the data switch.
    breaks: Vec<f64>,
    /// They part the range into stretches that each hold one brief feature, or none. They include its ends.
    flanks: Vec<f64>,
    /// Where the relations are sums of products of a function of time and of something that has no time in it: those functions,
    /// from the inputs and the fitted values.
    pub factors: Option<Program>,
    /// From the inputs: the parts of the relations that vary with time. A mesh has none.
    pub varying: Option<Program>,
    /// Two times this near are one.
    pub slack: f64,
}

impl Timetable {
    /// Of a problem that `Problem::in_space` has made.
    pub fn of(
        problem: &Problem,
        relations: &[Expr],
        pieces: &Pieces,
        features: &Features,
    ) -> Option<Self> {
        let (graph, time) = (problem.graph(), problem.domain.coordinates());
        let axis = problem.domain.axes.get(time).filter(|_| !problem.starts.is_empty())?;
        let (span, slack) = (axis.span(), axis.slack());
        let anywhen = |_: &Line| vec![graph.leaf(Leaf::Channel(0))];
        let reads =
            problem.outputs.iter().flat_map(|output| graph.reads(output.1, time + 1, &anywhen));
        let times = reads.filter_map(|read: Vec<Expr>| graph.as_constant(read[time]));
        let read = Vec::from_iter(times.filter(|&time| time > span.low + slack));
        let mut stops = [&pieces.breaks[0][..], &read].concat();
        stops.retain(|&stop| stop < span.high - slack);
        stops.sort_by(f64::total_cmp);
        stops.dedup_by(|later, earlier| *later - *earlier <= slack);
        stops.push(span.high);
        let mut flanks = Vec::new();
        features.resolve_along(time, &mut flanks);
        let fitted =
            (0..problem.fitted_values().len()).map(|index| graph.leaf(Leaf::Fitted(index)));
        let inputs =
            Vec::from_iter(graph.coordinates(problem.domain.dimension()).into_iter().chain(fitted));
        let mut varying = graph.known_parts(relations);
        varying.retain(|&part| graph.varies_along(part, time));
        let is_of_the_inputs = problem.domain.mesh().is_none()
            && graph.leaves(&varying).iter().all(|leaf| matches!(leaf, Leaf::Input(_)));
        Some(Self {
            varying: is_of_the_inputs
                .then(|| graph.compile(&varying, &inputs[..problem.domain.dimension()])),
            factors: factors_in_time(graph, &problem.domain, relations, time)
                .map(|factors| graph.compile(&factors, &inputs)),
            span,
            stops,
            read,
            breaks: pieces.breaks[0].clone(),
            flanks: [&[span.low], &flanks[..], &[span.high]].concat(),
            slack,
        })
    }

    /// The longest step from a time that steps over no feature.
    pub fn longest_step(&self, time: f64) -> f64 {
        let ahead = self.flanks.windows(2).filter(|ends| ends[1] > time);
        ahead
            .map(|ends| (ends[0] - time).max(0.0) + (ends[1] - ends[0]) / LEAST_STEPS)
            .fold(f64::INFINITY, f64::min)
    }

    /// The share of the span that a stretch between two stops usually takes, or a brief feature if that is less.
    pub fn briefest_stretch(&self) -> f64 {
        let features = self.flanks.windows(2).map(|ends| (ends[1] - ends[0]) / self.span.width());
        features.fold(1.0 / self.stops.len() as f64, f64::min)
    }

    /// The share of the span between the two nearest switches, or that of a brief feature if that is less.
    pub fn briefest_pulse(&self) -> f64 {
        let switches = Vec::from_iter([self.span.low].iter().chain(&self.breaks).copied());
        let each = switches.windows(2).chain(self.flanks.windows(2)).map(|ends| ends[1] - ends[0]);
        each.filter(|&length| length > self.slack).fold(f64::INFINITY, f64::min) / self.span.width()
    }

    /// Some in each stretch between two stops, and in each brief feature.
    pub fn telling_times(&self) -> Vec<f64> {
        let within = |ends: &[f64], count: usize| {
            let each = ends.windows(2).flat_map(|ends| {
                (0..count).map(|part| {
                    ends[0] + (ends[1] - ends[0]) * (part as f64 + 0.382) / count as f64
                })
            });
            Vec::from_iter(each)
        };
        let stops = [&[self.span.low], &self.stops[..]].concat();
        [within(&stops, (TELLING / stops.len()).max(3)), within(&self.flanks, TELLING / 8)].concat()
    }

    pub fn is_read(&self, time: f64) -> bool {
        self.read.iter().any(|read| (read - time).abs() <= 2.0 * self.slack)
    }
}
