//! An evolution on a line that can have a front, as finite volumes need it: C(u)·u_t + A(u)·u_x − F(u, u_x)_x + r = 0.
//!
//! C, A and F are averaged along the way between two states, so a front moves at its right speed however coarse the grid is.

mod rows;
mod symbols;

pub use rows::{Entry, Rows};
pub use symbols::{FIRST_VALUE, Inputs};

use hcpinn_algebra::random::Random;
use hcpinn_problem::expr::{Derivative, Expr, Leaf, Program};
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Condition, Conservation, Face, Problem, Role, Site, sampling};

use super::balances::paired;
use super::in_time::{InTime, Rates};
use symbols::{Symbols, Term};

/// So many states near the initial ones show whether an equation conserves something, to this share of its terms.
const STATES: usize = 8;
const CONSERVED: f64 = 1e-9;

pub struct LineForm {
    pub in_time: InTime,
    /// With the rates that it steps.
    pub unknowns: usize,
    pub is_periodic: bool,
    /// Whether each equation that can have a shock conserves something.
    pub conserves: bool,
    /// Whether each jump in its fluxes is at one value of one unknown, or at one place.
    pub follows_its_jumps: bool,
    /// Whether tiles cannot be trusted with it, as where they could keep a kink that should open into a fan.
    pub is_needed: bool,
    /// For each end, the conditions that hold a value.
    pub held: [Rows; 2],
    pub kind: Kind,
}

/// Every program takes the same `Inputs`.
pub enum Kind {
    /// Of the first order in time, with diffusion or with a term that is not linear in the slope. It may have no space at all.
    Diffusion {
        nodes: AtNodes,
        /// C·u_t, for each equation.
        stored: Program,
        /// The level of each switch on an unknown in r, over the width of the ramp that takes its place.
        ramps: Program,
    },
    /// Of the second order in time, and linear in its highest derivatives. `speeds` has their squares.
    Waves { nodes: AtNodes, speeds: Program },
    /// Of the first order altogether. C and A are given row by row.
    Transport { stored: Program, carried: Program, sources: Program },
}

/// For a grid with a volume round each node.
pub struct AtNodes {
    /// What each half of an element adds.
    pub halves: Rows,
    /// Each equation's F, and then each one's A·u_x.
    pub along: Program,
    /// The flux through each end.
    pub ends: [Rows; 2],
}

/// One equation's terms.
struct Equation {
    flux: Expr,
    stored: Expr,
    carried: Expr,
    rest: Expr,
}

impl LineForm {
    /// `None` for any other problem, and for one that is smooth whatever its data are.
    pub fn of(written: &Problem) -> Option<Self> {
        let axes = written.domain.coordinates();
        let is_slanted = |&level: &Expr| {
            written.graph().is_given(level)
                && (0..axes).all(|it| written.graph().varies_along(level, it))
        };
        let has_curves =
            axes == 2 && written.graph().switches(&written.residuals).iter().any(is_slanted);
        (axes <= 2 && !has_curves).then_some(())?;
        let is_linear_diffusion = written.graph().is_linear(&written.relations())
            && written.unknowns().ids().all(|unknown| {
                (0..written.domain.coordinates()).all(|axis| {
                    written.order_along(unknown, axis)
                        == 1 + usize::from(written.domain.axes[axis].is_spatial())
                })
            });
        (!is_linear_diffusion).then_some(())?;
        let problem = &InTime::plain(written)?;
        // With space, a wave has a scheme of its own.
        let rates =
            if problem.domain.coordinates() == 0 { Rates::of(problem) } else { Rates::default() };
        let count = problem.unknowns().len() + rates.0.len();
        let (graph, symbols) = (problem.graph(), &Symbols::new(problem, count));
        let measured = |equation| problem.times_the_measure(equation);
        let each = paired(problem, problem.divided_into_divergence_form()?).into_iter();
        let balances = of_the_first_order(problem, &rates, each.map(measured).collect());
        let sources = Vec::from_iter(balances.iter().map(|it| it.source));
        let conditions = Vec::from_iter(problem.conditions.iter().map(|set| set.mismatch));
        let is_a_wave = symbols.holds(&sources, Term::Acceleration);
        let equations =
            Vec::from_iter(balances.iter().map(|it| Equation::of(symbols, it, is_a_wave)));
        let [fluxes, stored, carried, rests] = [
            |it: &Equation| it.flux,
            |it: &Equation| it.stored,
            |it: &Equation| it.carried,
            |it: &Equation| it.rest,
        ]
        .map(|part| Vec::from_iter(equations.iter().map(part)));
        let all = [&fluxes[..], &sources, &conditions].concat();
        (symbols.cover(&all) && !symbols.holds(&fluxes, Term::Rate)).then_some(())?;
        let ends = [false, true].map(|is_high| conditions_on(problem, is_high, &fluxes));
        let is_periodic = problem.domain.axes[0].role == Role::Periodic;
        let has_space = problem.domain.coordinates() > 0;
        let ends = match ends {
            [Some(low), Some(high)] => [low, high],
            _ => return None,
        };
        let is_only_carried = |it: &&Equation| graph.is_zero(it.flux) && !graph.is_zero(it.carried);
        let conserves = equations.iter().filter(is_only_carried).all(|it| it.is_conserved(symbols));
        let at_nodes = |equations: &[Equation]| AtNodes {
            halves: rows::of_halves(symbols, equations, !is_a_wave),
            along: symbols.compiled(&[&fluxes[..], &carried].concat()),
            ends: ends.each_ref().map(|conditions| rows::of_fluxes(symbols, &fluxes, conditions)),
        };
        let is_transport = fluxes.iter().all(|&flux| graph.is_zero(flux))
            && symbols.holds(&carried, Term::Slope)
            && [Term::Slope, Term::Rate]
                .iter()
                .all(|&term| !symbols.holds(&[&rests[..], &conditions].concat(), term))
            && stored.iter().all(|&stored| !graph.is_zero(stored));
        let kind = if is_a_wave {
            let holds_a_rate = |(unknown, set): (usize, &Option<&Condition>)| {
                set.is_some_and(|set| {
                    rows::holds_a_value(symbols, fluxes[unknown], set)
                        && [Term::Rate, Term::Acceleration]
                            .iter()
                            .any(|&it| symbols.holds(&[set.mismatch], it))
                })
            };
            (!ends.iter().any(|end| end.iter().enumerate().any(holds_a_rate))).then_some(())?;
            Kind::Waves {
                speeds: speeds(symbols, &equations, &conditions)?,
                nodes: at_nodes(&equations),
            }
        } else if is_transport {
            let matrix = |roots: &[Expr], term| {
                Vec::from_iter(roots.iter().flat_map(|&root| symbols.partials(root, term)))
            };
            let [stored, carried] = [matrix(&stored, Term::Rate), matrix(&carried, Term::Slope)];
            let levels = graph.jumps_in(&[&stored[..], &carried].concat());
            (!levels.into_iter().any(|level| graph.varies_along(level, 0))).then_some(())?;
            let [stored, carried, sources] =
                [&stored, &carried, &rests].map(|it| symbols.compiled(it));
            Kind::Transport { stored, carried, sources }
        } else {
            let switches = graph.switches(&all).into_iter().any(|level| !graph.is_given(level));
            let can_degenerate = !graph.is_linear(&[&fluxes[..], &stored].concat());
            let is_carried = |(unknown, it): (usize, &Equation)| {
                let is_set = is_periodic || ends.iter().any(|end| end[unknown].is_some());
                (graph.is_zero(it.flux) && symbols.holds(&[it.carried, it.rest], Term::Slope))
                    .then_some(is_set)
            };
            let carried = Vec::from_iter(equations.iter().enumerate().filter_map(is_carried));
            let has_a_front = switches || (has_space && (can_degenerate || !carried.is_empty()));
            (has_a_front && !carried.contains(&false)).then_some(())?;
            let ramped = |it: &Equation| Equation { rest: symbols.ramped(it.rest), ..*it };
            Kind::Diffusion {
                nodes: at_nodes(&Vec::from_iter(equations.iter().map(ramped))),
                stored: symbols.compiled(&stored),
                ramps: symbols.compiled(&symbols.ramps_in(&[&rests[..], &conditions].concat())),
            }
        };
        let is_plain = |level| {
            matches!(
                Vec::from_iter(graph.leaves(&[level]))[..],
                [Leaf::Unknown(_, Derivative::Value) | Leaf::Input(_)]
            )
        };
        let follows_its_jumps = !is_a_wave
            && rates.0.is_empty()
            && !is_transport
            && graph.jumps_in(&fluxes).into_iter().all(is_plain);
        let is_bent =
            |it: &Equation| graph.is_zero(it.flux) && symbols.holds(&[it.rest], Term::Slope);
        let as_written = |root| rates.as_written(problem, root);
        let watched = Vec::from_iter(rests.into_iter().chain(conditions).map(as_written));
        let in_time = InTime::new(written, problem, rates, &watched)?;
        Some(Self {
            conserves,
            follows_its_jumps,
            is_needed: equations.iter().any(is_bent)
                && in_time.planes.iter().any(|it| !it.is_empty()),
            in_time,
            unknowns: equations.len(),
            is_periodic,
            held: ends.each_ref().map(|conditions| rows::of_values(symbols, &fluxes, conditions)),
            kind,
        })
    }
}

/// By unknown. One of the second order hands its equation on to its rate, and takes the definition of that.
fn of_the_first_order(
    problem: &Problem,
    rates: &Rates,
    mut balances: Vec<Conservation>,
) -> Vec<Conservation> {
    balances.iter_mut().for_each(|it| it.source = rates.lowered(problem, it.source));
    for (unknown, source) in rates.0.iter().zip(rates.definitions(problem)) {
        let definition = Conservation { flux: Vec::new(), source };
        let own = std::mem::replace(&mut balances[unknown.position()], definition);
        balances.push(own);
    }
    balances
}

/// By unknown. `None` unless each that diffuses has one there, for all of the time.
fn conditions_on<'a>(
    problem: &'a Problem,
    is_high: bool,
    fluxes: &[Expr],
) -> Option<Vec<Option<&'a Condition>>> {
    let (domain, face) = (&problem.domain, Face { axis: 0, is_high });
    let mut found = vec![None; fluxes.len()];
    for set in &problem.conditions {
        let Site::Face(its) = set.site else { return None };
        if its == face && !set.is_implied {
            (set.part.is_none() && found[set.unknown.position()].replace(set).is_none())
                .then_some(())?;
        }
    }
    let is_open = domain.axes[0].role == Role::Bounded && !domain.is_within(face);
    let is_free =
        |(set, &flux): (&Option<_>, &Expr)| set.is_none() && !problem.graph().is_zero(flux);
    (!is_open || !found.iter().zip(fluxes).any(is_free)).then_some(found)
}

/// `None` unless each unknown is a wave whose speed depends on the place alone, and nothing else is nonlinear in a rate.
fn speeds(symbols: &Symbols, equations: &[Equation], conditions: &[Expr]) -> Option<Program> {
    let graph = symbols.graph;
    let is_fixed =
        |root: Expr| graph.leaves(&[root]).into_iter().all(|leaf| leaf == Leaf::Input(0));
    let is_linear = |root: Expr| {
        [Term::Rate, Term::Acceleration].iter().all(|&it| symbols.linear_part(root, it).is_some())
    };
    let speed = |(unknown, equation): (usize, &Equation)| {
        let stiffness = symbols.partials(equation.flux, Term::Slope);
        let mass = symbols.partials(equation.rest, Term::Acceleration)[unknown];
        let is_a_wave = !graph.is_zero(mass) && !graph.is_zero(stiffness[unknown]);
        (is_a_wave
            && is_linear(equation.rest)
            && stiffness.iter().copied().chain([mass]).all(is_fixed))
        .then(|| graph.div(stiffness[unknown], mass))
    };
    let speeds = equations.iter().enumerate().map(speed).collect::<Option<Vec<_>>>()?;
    conditions.iter().all(|&root| is_linear(root)).then(|| symbols.compiled(&speeds))
}

impl Equation {
    /// A wave keeps its rates in the rest.
    fn of(
        symbols: &Symbols,
        Conservation { flux, source }: &Conservation,
        is_a_wave: bool,
    ) -> Self {
        let zero = symbols.graph.constant(0.0);
        let taken_from = |root, term| symbols.linear_part(root, term).unwrap_or([zero, root]);
        let [stored, rest] =
            if is_a_wave { [zero, *source] } else { taken_from(*source, Term::Rate) };
        let [carried, rest] = taken_from(rest, Term::Slope);
        Self { flux: flux.first().copied().unwrap_or(zero), stored, carried, rest }
    }

    /// Whether C and A are the slopes of a quantity and of its flux. Otherwise the equation does not say how fast a shock is.
    fn is_conserved(&self, symbols: &Symbols) -> bool {
        let Symbols { graph, problem, .. } = *symbols;
        let mut twists = Vec::new();
        for (root, term) in [(self.stored, Term::Rate), (self.carried, Term::Slope)] {
            let each = symbols.partials(root, term).into_iter();
            let bends = Vec::from_iter(each.map(|slope| symbols.partials(slope, Term::Value)));
            let pairs = (0..bends.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
            twists.extend(pairs.flat_map(|(a, b)| [bends[a][b], bends[b][a]]));
        }
        let mut random = Random::new(0);
        let places = sampling::held_out(&problem.domain, STATES);
        let starts =
            Vec::from_iter(problem.start_values().map(|start| graph.values(start, &places)));
        let values = Vec::from_iter(problem.unknowns().ids().map(|it| (it, Derivative::Value)));
        let states = places.iter().enumerate().flat_map(|(index, place)| {
            let near = |unknown: usize| {
                let start = starts.get(unknown).map_or(0.0, |values| values[index]);
                (if start == 0.0 { 0.1 } else { start }) * (1.0 + random.within(0.1))
            };
            [place.to_vec(), (0..values.len()).map(near).collect()].concat()
        });
        let states = Points::new(places.dimension() + values.len(), states.collect());
        twists.is_empty() || {
            let program =
                graph.compile(&twists, &graph.coordinates_and(places.dimension(), &values));
            let is_straight = |pair: &[f64]| {
                (pair[0] - pair[1]).abs() <= CONSERVED * pair[0].abs().max(pair[1].abs())
            };
            program.evaluate(&states).chunks(2).all(is_straight)
        }
    }
}
