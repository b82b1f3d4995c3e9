//! A modal model in a chip's units, where each state and each tracked value is about within ±1.

use std::collections::BTreeSet;

use hcpinn_algebra::{add_scaled, dot};
use hcpinn_device::Modal;
use hcpinn_device::courses::Ranges;
use hcpinn_device::dense::{Rows, difference, scaled, transposed};
use hcpinn_model::device::{PRIOR_DEVIATION, Reduced};
use hcpinn_problem::Signals;
use hcpinn_problem::expr::{Expr, Graph, Interval, Leaf};

/// A field's mode is held within so many times what it was seen to reach, or so many times its field's size if that is more.
/// That bounds it whatever the signals do.
const MOST_OF_THE_SEEN: f64 = 8.0;
const MOST_OF_THE_SIZE: f64 = 4.0;
/// A tracked value's first deviation in these units, where its range is 2 wide.
pub const PRIOR: f64 = 2.0 * PRIOR_DEVIATION;

/// A reading of the states or of their rates, and the leaf that stands for it.
#[derive(Clone)]
pub struct Port {
    pub leaf: Expr,
    pub weights: Vec<f64>,
    pub is_of_rates: bool,
}

/// The term f·b.
pub struct Load {
    pub factor: Expr,
    pub weights: Vec<f64>,
}

/// The term c·b·(row·x′), with b as its `column`.
pub struct Mass {
    pub factor: Expr,
    pub column: Vec<f64>,
    pub row: Vec<f64>,
}

pub struct Limit {
    pub root: Expr,
    pub range: Interval,
}

pub struct Tracked {
    /// What one deviation of it does to the start.
    pub effect_on_start: Vec<f64>,
    /// The deviation of its random walk after a unit of time.
    pub drift: f64,
}

/// x′ + Σ c·b·(row·x′) = −λ·x + Σ f·b. The leaves are the signals, the tracked values and the ports.
pub struct Layout<'a> {
    pub graph: &'a Graph,
    pub ranges: &'a Ranges,
    pub decays: Vec<f64>,
    pub ports: Vec<Port>,
    /// The first has the factor 1.
    pub loads: Vec<Load>,
    pub masses: Vec<Mass>,
    /// The outputs, the tracked values and then the sensors.
    pub observed: Vec<Expr>,
    pub outputs: usize,
    /// What must stay within a range.
    pub watched: Vec<Limit>,
    /// The states and then the tracked values.
    pub start: Vec<f64>,
    /// By state: how far it may go, and whether it stays where it is when the rest settles.
    pub bounds: Vec<f64>,
    pub is_integrator: Vec<bool>,
    /// Whether it is linear in the states.
    pub is_linear: bool,
    pub has_one_block: bool,
    pub tracked: Vec<Tracked>,
    /// The standard deviations of the signals, and of the sensors.
    pub noises: Vec<f64>,
    pub sensors: Vec<f64>,
    /// A state is (a − centre)/unit.
    pub centres: Vec<f64>,
    pub units: Vec<f64>,
}

impl<'a> Layout<'a> {
    /// Or else what it has that a chip's step cannot take.
    pub fn new(
        Modal { draft, decays }: &Modal<'a>,
        ranges: &'a Ranges,
        signals: &Signals,
    ) -> Result<Self, &'static str> {
        let (graph, reduced, equations) = (draft.graph, &draft.reduced, draft.equations());
        let (middles, count) = (ranges.middles(), decays.len());
        let start = equations.start(&middles);
        let states =
            Vec::from_iter(draft.samples.iter().map(|it| it.state.clone()).chain([start.clone()]));
        let Scaling { centres, units, bounds } = Scaling::of(reduced, &states);
        let in_units =
            |change: &[f64]| Vec::from_iter(change.iter().zip(&units).map(|(it, unit)| it / unit));
        let tracked = ranges.signals..ranges.signals + signals.drifts.len();
        let tracked_value = |at: usize| {
            graph.shift(middles[at], graph.scale(ranges.inputs[at].width() / 2.0, graph.input(at)))
        };
        let parts = draft.parts.map(|root| {
            graph.substitute(root, |leaf| match leaf {
                Leaf::Input(at) if tracked.contains(&at) => Some(tracked_value(at)),
                Leaf::Input(at) => {
                    let reading = reduced
                        .readings
                        .get(at.checked_sub(draft.inputs)?)
                        .filter(|it| !it.is_of_rates)?;
                    Some(graph.shift(dot(&reading.weights, &centres), graph.input(at)))
                }
                _ => None,
            })
        });
        let ports =
            Vec::from_iter(
                reduced.readings.iter().enumerate().map(|(at, reading)| Port {
                    leaf: graph.input(draft.inputs + at),
                    weights: reading
                        .weights
                        .iter()
                        .zip(&units)
                        .map(|(weight, unit)| weight * unit)
                        .collect(),
                    is_of_rates: reading.is_of_rates,
                }),
            );
        let rates_in =
            |root| draft.readings_in(&[root]).into_iter().filter(|&at| ports[at].is_of_rates);
        let at_the_centre =
            Vec::from_iter(decays.iter().zip(&centres).map(|(decay, centre)| -decay * centre));
        let (mut loads, mut masses) = (
            vec![Load { factor: graph.constant(1.0), weights: in_units(&at_the_centre) }],
            Vec::new(),
        );
        for (load, &factor) in reduced.loads.iter().zip(&parts.loads) {
            let weights = in_units(&load.weights);
            let rates = Vec::from_iter(rates_in(factor).map(|at| Leaf::Input(draft.inputs + at)));
            for (at, &rate) in rates_in(factor).zip(&rates) {
                let coefficient = graph.partial(factor, rate);
                if rates_in(coefficient).next().is_some() {
                    return Err("a term that is not linear in a rate");
                }
                masses.push(Mass {
                    factor: coefficient,
                    column: weights.clone(),
                    row: ports[at].weights.clone(),
                });
            }
            let factor = graph.without(factor, |leaf| rates.contains(&leaf));
            let (factor, scale) =
                graph.as_constant(factor).map_or((factor, 1.0), |it| (loads[0].factor, it));
            match loads.iter_mut().find(|known| known.factor == factor) {
                Some(known) => add_scaled(&mut known.weights, -scale, &weights),
                None => loads.push(Load { factor, weights: scaled(&weights, -scale) }),
            }
        }
        let moving =
            BTreeSet::from_iter(graph.leaves(&[&parts.loads[..], &parts.observed].concat()));
        let of_tracked = tracked.clone().zip(&signals.drifts).map(|(at, drift)| {
            let (mut moved, half) = (middles.clone(), ranges.inputs[at].width() / 2.0);
            moved[at] += PRIOR * half;
            // One that only sets the start has no later value.
            let drift =
                f64::from(moving.contains(&Leaf::Input(at))) * drift / half / ranges.span.sqrt();
            Tracked {
                effect_on_start: in_units(&difference(&equations.start(&moved), &start)),
                drift,
            }
        });
        let outputs = parts.observed.len() - signals.sensors.len();
        Ok(Self {
            graph,
            ranges,
            decays: decays.clone(),
            loads,
            masses,
            observed: [
                &parts.observed[..outputs],
                &Vec::from_iter(tracked.clone().map(tracked_value)),
                &parts.observed[outputs..],
            ]
            .concat(),
            outputs,
            watched: limits(reduced, &parts.bounded, equations.is_linear),
            start: [in_units(&difference(&start, &centres)), vec![0.0; tracked.len()]].concat(),
            bounds,
            is_integrator: equations.integrators(&middles, &centres[..count], ranges.span),
            is_linear: equations.is_linear,
            has_one_block: reduced.blocks.len() == 1,
            tracked: of_tracked.collect(),
            noises: signals.noises.clone(),
            sensors: signals.sensors.iter().map(|sensor| sensor.noise).collect(),
            ports,
            centres,
            units,
        })
    }

    /// Of the modes, and with the tracked values.
    pub fn counts(&self) -> [usize; 2] {
        [self.decays.len(), self.start.len()]
    }

    /// Whether it holds signals alone.
    pub fn is_driven(&self, root: Expr) -> bool {
        self.graph.leaves(&[root]).last() < Some(&Leaf::Input(self.ranges.signals))
    }

    /// Those whose factors hold more than signals.
    pub fn state_loads(&self) -> Vec<&Load> {
        self.loads.iter().filter(|load| !self.is_driven(load.factor)).collect()
    }

    /// All that is observed, and then all that is watched.
    pub fn observed_and_watched(&self) -> Vec<Expr> {
        self.observed.iter().copied().chain(self.watched.iter().map(|limit| limit.root)).collect()
    }

    /// The tracked values that wander, each with its place among the states.
    pub fn drifting(&self) -> impl Iterator<Item = (usize, &Tracked)> {
        (self.decays.len()..).zip(&self.tracked).filter(|(_, tracked)| tracked.drift > 0.0)
    }

    pub fn ports_in(&self, roots: &[Expr]) -> Vec<&Port> {
        let parts = self.graph.walk(roots);
        self.ports.iter().filter(|port| parts.contains(&port.leaf)).collect()
    }

    /// Each vector's entries for one mode, and then for the next.
    pub fn by_mode<'b>(vectors: impl Iterator<Item = &'b Vec<f64>>) -> Vec<f64> {
        transposed(&Rows::from_iter(vectors.cloned())).concat()
    }
}

/// As in `Layout`.
struct Scaling {
    centres: Vec<f64>,
    units: Vec<f64>,
    bounds: Vec<f64>,
}

impl Scaling {
    /// From some states that the model has taken.
    fn of(reduced: &Reduced, states: &[Vec<f64>]) -> Self {
        let spans = Vec::from_iter(transposed(states).into_iter().map(Interval::of));
        let (mut units, mut bounds) = (Vec::new(), Vec::new());
        for ((block, states), limit) in reduced.ranges().zip(&reduced.limits) {
            let size = block.scale();
            for span in &spans[states] {
                // A lumped mode is its unknown, or minus that.
                let reach = if block.is_a_field {
                    0.0
                } else {
                    (limit.range[1] - limit.range[0]).min(1e6 * size)
                };
                let unit = (span.width() / 2.0).max(1e-3 * size);
                units.push(unit);
                bounds.push(if block.is_a_field {
                    MOST_OF_THE_SEEN.max(MOST_OF_THE_SIZE * size / unit)
                } else {
                    2.0 * reach / unit + 1.0
                });
            }
        }
        let centres = Vec::from_iter(spans.iter().map(|span| span.middle()));
        Self { centres, units, bounds }
    }
}

/// The limits that a step must watch, with a little slack. `bounded` has two roots for each of the model's.
fn limits(reduced: &Reduced, bounded: &[Expr], is_linear: bool) -> Vec<Limit> {
    let mut watched = Vec::new();
    for (at, (limit, roots)) in reduced.limits.iter().zip(bounded.chunks(2)).enumerate() {
        let is_lumped = reduced.blocks.get(at).is_none_or(|block| !block.is_a_field);
        let [low, high] = limit.range;
        if high < f64::MAX && (is_lumped || limit.is_declared || !is_linear) {
            let slack = 1e-3 * (high - low);
            let range = Interval { low: low - slack, high: high + slack };
            watched.extend(roots.iter().map(|&root| Limit { root, range }));
        }
    }
    watched.dedup_by_key(|limit| limit.root);
    watched
}
