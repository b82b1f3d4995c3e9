//! A problem of second order in space as fluxes and sources, with the contacts between its regions.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_problem::expr::{Derivative, Expr, Leaf, Node, Program};
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::{Condition, Conservation, EIGENVALUE, Face, Pieces, Problem, Site, sampling};

use super::balances::{Balance, Guessed, Nature};
use super::obstacles::obstacle;
use super::relations::Relations;
use super::timetable::Timetable;
use super::totals::Totals;
use crate::features::{Features, MovingFeatures};

/// A term of the first order is no drift if its Péclet number is under this, at so many points.
const NO_DRIFT: f64 = 1e-10;
const LOOKS_FOR_A_DRIFT: usize = 256;

pub struct WeakForm {
    /// For each equation, its flux along each axis and then its source. A mesh has them for each of its groups.
    pub relations: Vec<Relations>,
    /// The conditions on a mesh, by border and group.
    pub on_borders: BTreeMap<(usize, usize), Relations>,
    /// For the axis of a rod or a sphere, where no condition may be set: its face's axis and place, and that nothing passes there.
    pub within: Vec<((usize, f64), Relations)>,
    pub contacts: Vec<Contact>,
    pub totals: Option<Totals>,
    /// For each unknown, those whose gradients are in its flux, such as the components of a displacement.
    pub coupled: Vec<Vec<usize>>,
    pub natures: Vec<Nature>,
    /// For each unknown, those that give it a size where it is zero throughout, each with the factor that converts their units.
    pub companions: Vec<Vec<(usize, f64)>>,
    pub gauges: Vec<Gauge>,
    /// If it has time. That is then the first of an instance's ranged parameters.
    pub timetable: Option<Timetable>,
    /// For each unknown, whether the equations hold its rate.
    pub is_stored: Vec<bool>,
    pub has_a_rate_in_a_condition: bool,
    /// For each ranged parameter, whether the matrix depends on it.
    pub changes_the_matrix: Vec<bool>,
    /// Whether an initial value varies with the place.
    pub has_a_varying_start: bool,
    /// Whether anything varies with the place, other than by a switch: in the equations, and in the conditions.
    pub has_varying_data: [bool; 2],
    /// Whether some unknown is carried along, by a term of first order in its own equation.
    pub has_a_drift: bool,
    pub has_modes: bool,
    /// Whether a condition binds the values of several unknowns.
    pub has_a_roller: bool,
    /// The longest side of the box.
    pub length: f64,
    /// For each coordinate, the planes that outputs are taken on or end at.
    pub output_planes: Vec<Vec<f64>>,
}

/// A condition at a point, which fixes the level of a pressure.
pub struct Gauge {
    pub unknown: usize,
    pub point: Vec<f64>,
    pub condition: Relations,
}

/// What a check needs the span of, beside the unknowns' values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watched {
    /// Of an unknown, along an axis.
    Slope(usize, usize),
    /// Of an unknown, at the contacts.
    Jump(usize),
    /// The argument of one of the problem's tables, at the contacts.
    Table(usize),
}

pub struct Contact {
    /// From a point: 1 or 0 for whether it is in the first region, and the same for the second.
    pub sides: Program,
    /// By the first side's group. The second side's unknowns follow the first's.
    pub relations: Vec<Relations>,
    /// For each unknown, whether it may jump.
    pub is_open: Vec<bool>,
    pub moving: Option<MovingFeatures>,
    /// With their values, as the relations are given.
    pub watched: Vec<Watched>,
    pub watched_values: Vec<Relations>,
}

impl Contact {
    fn new(
        problem: &Problem,
        contact: &hcpinn_problem::Contact,
        guess: &Each<UnknownId, Expr>,
    ) -> Self {
        let (graph, unknowns) = (problem.graph(), problem.unknowns());
        let guess = &guess.iter().chain(guess).copied().collect();
        let written_out = |leaf| {
            let Leaf::Jump(unknown) = leaf else { return None };
            let beyond = graph.unknown(UnknownId::at(unknowns.len() + unknown.position()));
            Some(graph.sub(graph.unknown(unknown), beyond))
        };
        let compiled = |roots: &[Expr]| {
            let roots =
                Vec::from_iter(roots.iter().map(|&root| graph.substitute(root, written_out)));
            by_group(problem, &roots, guess)
        };
        let relations = opening(problem, contact);
        let leaves = graph.leaves(&relations);
        let jumps =
            unknowns.ids().map(|it| (Watched::Jump(it.position()), graph.leaf(Leaf::Jump(it))));
        let tables = problem.scope.tables().enumerate().flat_map(|(index, (_, table))| {
            table
                .arguments_in(graph, &relations)
                .into_iter()
                .map(move |it| (Watched::Table(index), it))
        });
        let (watched, values): (_, Vec<_>) = jumps.chain(tables).unzip();
        Self {
            sides: graph.compile(&contact.sides, &graph.coordinates(problem.domain.coordinates())),
            is_open: unknowns.ids().map(|unknown| leaves.contains(&Leaf::Jump(unknown))).collect(),
            moving: MovingFeatures::in_one_instance(problem, &relations),
            relations: compiled(&relations),
            watched,
            watched_values: compiled(&values),
        }
    }
}

/// A contact's relations, less any `jump(v) = 0`.
pub(super) fn opening(problem: &Problem, contact: &hcpinn_problem::Contact) -> Vec<Expr> {
    let is_a_jump = |root| matches!(problem.graph().node(root), Node::Leaf(Leaf::Jump(_)));
    contact.relations.iter().copied().filter(|&root| !is_a_jump(root)).collect()
}

impl WeakForm {
    /// Or what the problem has that the weak form does not take.
    pub fn of(
        problem: &Problem,
        pieces: &Pieces,
        features: &Features,
        guess: &Each<UnknownId, Expr>,
    ) -> Result<Self, &'static str> {
        let (graph, domain) = (problem.graph(), &problem.domain);
        let conditions = problem.conditions.iter().map(|set| set.mismatch);
        let in_contacts = problem.contacts.iter().flat_map(|contact| opening(problem, contact));
        let conditions = Vec::from_iter(conditions.chain(in_contacts));
        obstacle(problem, pieces, &conditions).map_or(Ok(()), Err)?;
        let balances = Guessed { problem, guess }.balances()?;
        let natures = Vec::from_iter(balances.iter().map(|balance| balance.nature));
        let equations = Vec::from_iter(balances.iter().map(|balance| &balance.equation));
        if problem.modes.is_some() && natures.iter().any(|&nature| nature != Nature::Diffusing) {
            return Err("an eigenvalue and an unknown that does not diffuse");
        }
        let fluxes = Vec::from_iter(equations.iter().flat_map(|it| it.flux.iter().copied()));
        if problem.modes.is_some()
            && graph.leaves(&[&fluxes[..], &conditions].concat()).contains(&EIGENVALUE)
        {
            return Err("an eigenvalue in a flux or a condition");
        }
        let in_flux = |flux: &[Expr]| {
            let slopes = graph.derivatives_in(flux).into_iter().filter(|term| term.1.order() == 1);
            // A complex unknown's two parts stand side by side, and either may be zero.
            let parts = |at: usize| if problem.scope.is_complex() { [at, at ^ 1] } else { [at; 2] };
            Vec::from_iter(BTreeSet::from_iter(slopes.flat_map(|term| parts(term.0.position()))))
        };
        let each = || problem.unknowns().ids().zip(equations.iter().copied());
        let roots = Vec::from_iter(
            equations.iter().flat_map(|it| it.flux.iter().chain([&it.source])).copied(),
        );
        let all = [&roots[..], &conditions].concat();
        let coupled = Vec::from_iter(equations.iter().map(|equation| in_flux(&equation.flux)));
        let varies = |roots: &[Expr]| {
            let each = groups(problem).flat_map(|group| in_group(problem, roots, group));
            let sided = Vec::from_iter(each.map(|root| graph.one_sided(root, domain.dimension())));
            let leaves = graph.leaves(&sided);
            (0..domain.coordinates()).any(|axis| leaves.contains(&Leaf::Input(axis)))
        };
        Ok(Self {
            relations: by_group(problem, &roots, guess),
            on_borders: on_borders(problem, guess),
            within: within(problem, &natures, guess),
            totals: Totals::of(problem, &all)?,
            contacts: problem.contacts.iter().map(|it| Contact::new(problem, it, guess)).collect(),
            companions: companions(Guessed { problem, guess }, &balances, &coupled),
            gauges: gauges(problem, &natures, guess)?,
            timetable: Timetable::of(problem, &all, pieces, features),
            is_stored: problem
                .unknowns()
                .ids()
                .map(|it| problem.order_along(it, domain.coordinates()) > 0)
                .collect(),
            has_a_rate_in_a_condition: graph
                .derivatives_in(&conditions)
                .iter()
                .any(|term| term.1.order_along(domain.coordinates()) > 0),
            changes_the_matrix: changes_the_matrix(problem, &all),
            has_a_varying_start: varies(&Vec::from_iter(problem.start_values())),
            coupled,
            output_planes: pieces.named_planes.clone(),
            has_varying_data: [varies(&roots), varies(&conditions)],
            has_modes: problem.modes.is_some(),
            has_a_roller: conditions
                .iter()
                .any(|&it| graph.highest_order(it) == 0 && graph.derivatives_in(&[it]).len() > 1),
            length: domain.bounds().iter().map(|span| span.width()).fold(0.0, f64::max),
            has_a_drift: each().any(|(unknown, equation)| drifts(problem, unknown, equation)),
            natures,
        })
    }

    pub fn has_faces(&self, unknown: usize) -> bool {
        self.natures[unknown % self.natures.len()] == Nature::Diffusing
    }

    pub fn pressures(&self) -> impl Iterator<Item = usize> {
        (0..self.natures.len()).filter(|&unknown| self.natures[unknown] == Nature::Pressure)
    }
}

/// Whether an unknown's own equation carries it along.
fn drifts(problem: &Problem, unknown: UnknownId, equation: &Conservation) -> bool {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let is_carried = |&flux: &Expr| {
        let by_value = graph.partial(flux, Leaf::Unknown(unknown, Derivative::Value));
        !graph.is_zero(by_value) && graph.highest_order(by_value) == 0
    };
    // `u_rr + u_r/r` leaves two terms in u_r, which cancel but for rounding.
    let cancels = |by: Derivative| {
        let Derivative::First(axis) = by else { return false };
        let [speed, diffusivity] = [equation.source, equation.flux[axis]]
            .map(|root| graph.partial(root, Leaf::Unknown(unknown, by)));
        let is_plain = |root| graph.is_known(root) && graph.jumps_in(&[root]).is_empty();
        domain.mesh().is_none() && is_plain(speed) && is_plain(diffusivity) && {
            let points = sampling::held_out(domain, LOOKS_FOR_A_DRIFT);
            let mut each =
                graph.values(speed, &points).into_iter().zip(graph.values(diffusivity, &points));
            let length = domain.axes[axis].length();
            each.all(|(speed, diffusivity)| length * speed.abs() <= NO_DRIFT * diffusivity.abs())
        }
    };
    let is_of_space = |by: Derivative| by.axes().any(|axis| axis < domain.coordinates());
    let mut terms = graph.derivatives_in(&[equation.source]).into_iter();
    terms.any(|(of, by)| of == unknown && is_of_space(by) && !cancels(by))
        || equation.flux.iter().any(is_carried)
}

fn changes_the_matrix(problem: &Problem, relations: &[Expr]) -> Vec<bool> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let slopes = relations.iter().flat_map(|&root| {
        let terms = graph
            .leaves(&[root])
            .into_iter()
            .filter(|leaf| matches!(leaf, Leaf::Unknown(..) | Leaf::Jump(_)));
        terms.map(move |term| graph.partial(root, term))
    });
    let leaves = graph.leaves(&Vec::from_iter(slopes));
    (domain.coordinates()..domain.dimension())
        .map(|axis| leaves.contains(&Leaf::Input(axis)))
        .collect()
}

/// The components of a displacement or of a velocity go with each other, and a pressure with the viscous stress of its flow.
fn companions(
    guessed: Guessed,
    balances: &[Balance],
    coupled: &[Vec<usize>],
) -> Vec<Vec<(usize, f64)>> {
    let (graph, domain) = (guessed.problem.graph(), &guessed.problem.domain);
    // A flux that holds only other unknowns says nothing of this one's units.
    let of_flux = |(unknown, coupled): (usize, &Vec<usize>)| {
        Vec::from_iter(
            coupled.iter().filter(|_| coupled.contains(&unknown)).map(|&other| (other, 1.0)),
        )
    };
    let mut companions = Vec::from_iter(coupled.iter().enumerate().map(of_flux));
    let length = domain.bounds().iter().map(|span| span.width()).fold(0.0, f64::max);
    for (pressure, balance) in
        balances.iter().enumerate().filter(|(_, it)| it.nature == Nature::Pressure)
    {
        let terms = graph.derivatives_in(&[balance.equation.source]);
        for &(velocity, by) in &terms {
            let Derivative::First(axis) = by else { continue };
            companions[velocity.position()]
                .extend(terms.iter().map(|term| (term.0.position(), 1.0)));
            let Some(&flux) = balances[velocity.position()].equation.flux.get(axis) else {
                continue;
            };
            let viscosity = guessed.slopes(flux, velocity, by)[0]
                / guessed.slopes(flux, UnknownId::at(pressure), Derivative::Value)[0];
            companions[pressure].extend(
                viscosity.is_finite().then(|| (velocity.position(), viscosity.abs() / length)),
            );
        }
    }
    companions
}

/// Only a pressure takes a condition at a point, and only if nothing else rests on its level.
fn gauges(
    problem: &Problem,
    natures: &[Nature],
    guess: &Each<UnknownId, Expr>,
) -> Result<Vec<Gauge>, &'static str> {
    let graph = problem.graph();
    let at_points = problem.conditions.iter().filter_map(|set| match &set.site {
        Site::Point(held) => Some((set, held)),
        _ => None,
    });
    let gauge = |(set, held): (&Condition, &Vec<(usize, f64)>)| {
        let level = (set.unknown, Derivative::Value);
        let others = problem.relations().into_iter().filter(|&root| root != set.mismatch);
        let is_free = !graph.derivatives_in(&Vec::from_iter(others)).contains(&level);
        let mut held = held.clone();
        held.sort_by_key(|&(axis, _)| axis);
        let is_a_gauge = natures[set.unknown.position()] == Nature::Pressure
            && held.iter().map(|held| held.0).eq(0..problem.domain.coordinates())
            && graph.derivatives_in(&[set.mismatch]) == [level]
            && graph.is_linear(&[set.mismatch]);
        (is_a_gauge && is_free).then(|| Gauge {
            unknown: set.unknown.position(),
            point: held.iter().map(|held| held.1).collect(),
            condition: Relations::new(problem, &[set.mismatch], guess, Vec::new()),
        })
    };
    at_points.map(gauge).collect::<Option<_>>().ok_or("a condition at a point")
}

/// With no mesh there is one.
pub(super) fn groups(problem: &Problem) -> std::ops::Range<usize> {
    0..problem.domain.mesh().map_or(1, |mesh| mesh.groups.len())
}

pub(super) fn in_group(problem: &Problem, roots: &[Expr], group: usize) -> Vec<Expr> {
    roots.iter().map(|&root| problem.in_group(root, group)).collect()
}

fn by_group(problem: &Problem, roots: &[Expr], guess: &Each<UnknownId, Expr>) -> Vec<Relations> {
    let of_group =
        |group| Relations::new(problem, &in_group(problem, roots, group), guess, Vec::new());
    groups(problem).map(of_group).collect()
}

fn on_borders(
    problem: &Problem,
    guess: &Each<UnknownId, Expr>,
) -> BTreeMap<(usize, usize), Relations> {
    let mut found = BTreeMap::new();
    let Some(mesh) = problem.domain.mesh() else { return found };
    for (index, border) in mesh.borders.iter().enumerate() {
        let conditions = problem.conditions.iter().filter(|set| set.site == Site::Border(index));
        let roots = Vec::from_iter(conditions.map(|set| set.mismatch));
        for &(element, _) in border.faces.iter().filter(|_| !roots.is_empty()) {
            let group = mesh.elements[element].group;
            found.entry((index, group)).or_insert_with(|| {
                Relations::new(problem, &in_group(problem, &roots, group), guess, Vec::new())
            });
        }
    }
    found
}

fn within(
    problem: &Problem,
    natures: &[Nature],
    guess: &Each<UnknownId, Expr>,
) -> Vec<((usize, f64), Relations)> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let faces = (0..domain.coordinates())
        .flat_map(|axis| [false, true].map(|is_high| Face { axis, is_high }));
    let level = |face: Face| {
        let slope = |unknown| graph.leaf(Leaf::Unknown(unknown, Derivative::First(face.axis)));
        let diffusing =
            problem.unknowns().ids().filter(|it| natures[it.position()] == Nature::Diffusing);
        let slopes = Vec::from_iter(diffusing.map(slope));
        ((face.axis, domain.position(face)), Relations::new(problem, &slopes, guess, Vec::new()))
    };
    faces.filter(|&face| domain.is_within(face)).map(level).collect()
}
