//! A problem as the tiles need it: compiled, and with no graph, so that threads can share it.

mod balances;
mod in_time;
mod line_form;
mod nonlocal;
mod obstacles;
mod relations;
mod sites;
mod spectral_form;
mod spectrum;
mod start;
mod timetable;
mod totals;
mod weak_form;
mod windows;

pub use balances::Nature;
pub use in_time::InTime;
pub use line_form::{AtNodes, Entry, FIRST_VALUE, Inputs, Kind, LineForm, Rows};
pub use nonlocal::NonlocalTerm;
pub use relations::{Linearised, Located, Relations, rate};
pub use sites::Place;
pub use spectral_form::SpectralForm;
pub use spectrum::SpectralBounds;
pub use start::{Evolution, advancing_front, evolution, guess};
pub use timetable::Timetable;
pub use totals::{Totals, formula, with_all_axes};
pub use weak_form::{Contact, Gauge, Watched, WeakForm};

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::expr::{Derivative, Expr, Interval, Leaf, Line, Program};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{
    Budget, Condition, Domain, Form, Kirchhoff, Lowering, Pieces, Problem, Site, sampling,
};

use crate::features::{Features, MOST_PIECES, MovingFeatures};
use crate::geometry::Geometry;
use crate::policy;
use crate::ranges::Division;
use crate::weights::Sizes;
use sites::Sites;

pub struct Statement {
    /// As the tiles cover it, and as the user wrote it.
    pub domain: Domain,
    pub written: Domain,
    pub unknowns: usize,
    pub equations: Relations,
    pub conditions: Vec<(Place, Relations)>,
    /// What is continuous across a plane, by its axis; and across each curved interface.
    pub joins: Vec<Relations>,
    pub interfaces: Vec<Relations>,
    /// The unknowns themselves.
    pub values: Relations,
    /// The highest derivative along each coordinate.
    pub orders: Vec<usize>,
    /// For each coordinate, the places where tiles must meet.
    pub planes: Vec<Vec<f64>>,
    /// For each ranged parameter, how the first pass solves it.
    pub divisions: Vec<Division>,
    /// The places at which the outputs read the solution: some coordinates, each with its value.
    pub output_places: Vec<Vec<(usize, f64)>>,
    /// Whether it is one nonlinear equation in space, which may be the steady state of a diffusion.
    pub may_be_unstable: bool,
    /// Whether an equation or a condition jumps where an unknown passes some level.
    pub jumps_with_an_unknown: bool,
    /// Whether a condition stands at a point, where it can fix a level but carry no flux.
    pub has_point_condition: bool,
    /// Whether the user has given `trial.a`.
    pub has_a_chosen_start: bool,
    /// The same problem for Kirchhoff's unknown, and the way back from that.
    pub kirchhoff: Option<(Box<Statement>, Program)>,
    pub budget: Budget,
    /// How large the values that are set make each unknown.
    pub sizes_of_data: Sizes,
    /// Or what keeps it from having one.
    pub weak_form: std::result::Result<WeakForm, &'static str>,
    /// For steps in time on hybrid elements: the same problem, as `Problem::in_space` makes it.
    pub in_space: Option<Box<Statement>>,
    /// The same for each window of time in turn, where the elements should follow a source that moves.
    pub windows: Vec<Statement>,
    /// For the methods on grids, where those apply.
    pub line_form: Option<LineForm>,
    pub spectral_form: Option<SpectralForm>,
    pub has_pieces: bool,
    pub geometry: Geometry,
    pub features: Features,
    pub evolution: Option<Evolution>,
    pub modes: Option<SpectralBounds>,
    /// Whether any output is a plain number.
    pub has_outputs: bool,
    /// For each ranged parameter, whether the solution is linear in it.
    pub superposes: Vec<bool>,
}

impl Statement {
    pub fn new(written: &Problem) -> Result<Self> {
        written.lowered()?.check_spikes()?;
        let mut line_form = LineForm::of(written);
        if let Err(error) = written.lowered()?.check_interfaces() {
            // Finite volumes follow a conductivity that jumps with an unknown.
            let form = line_form.as_mut().filter(|form| form.follows_its_jumps);
            form.ok_or(error)?.is_needed = true;
        }
        let mut statement = Self::as_written(written)?;
        let may_take_elements = written.domain.coordinates() > 2 || !written.contacts.is_empty();
        let in_space = may_take_elements.then(|| written.in_space()).flatten();
        if let Some((problem, Ok(of_space))) =
            in_space.as_ref().map(|it| (it, Self::as_written(it)))
        {
            statement.windows = windows::windows(problem, &of_space);
            statement.in_space = Some(Box::new(of_space));
        }
        (statement.line_form, statement.spectral_form) = (line_form, SpectralForm::of(written));
        let form = &statement.of_space().weak_form;
        if let (Some(contact), Err(obstacle)) = (written.contacts.first(), form) {
            let error = contact.text.error(format!("a contact cannot go with {obstacle}"));
            return Err(error.help("put a thin region in its place, whose conductivity is its thickness over the contact's resistance"));
        }
        let meshed = written.domain.shape.as_ref().filter(|_| written.domain.mesh().is_some());
        if let (Some(shape), Err(obstacle)) = (meshed, form) {
            let error = Error::input(format!("a mesh cannot go with {obstacle}")).at(&shape.place);
            return Err(error.help(
                "a mesh takes equations of the form `div(flux) + source = 0`, or `c*u_t = div(flux) + source`; give whatever changes from place to place a physical group of its own",
            ));
        }
        if statement.may_be_unstable && statement.equations.moving.is_some() {
            let transformed = written.kirchhoff(guess(written, UnknownId::FIRST, None));
            statement.kirchhoff = transformed.and_then(|Kirchhoff { problem, inverse }| {
                let mut transformed = Self::as_written(&problem).ok()?;
                // It serves only for a start, and its tables have nothing to hide.
                transformed.equations.moving = None;
                transformed.conditions.iter_mut().for_each(|set| set.1.moving = None);
                Some((Box::new(transformed), inverse))
            });
        }
        Ok(statement)
    }

    pub(crate) fn as_written(written: &Problem) -> Result<Self> {
        let problem = &*written.lowered()?;
        check_fixed_shape(written)?;
        let graph = problem.graph();
        let domain = &problem.domain;
        let pieces = Pieces::of(problem)?;
        let evolution = evolution(problem);
        let guess =
            problem.unknowns().ids().map(|unknown| guess(problem, unknown, evolution)).collect();
        let compiled = |roots: &[Expr]| {
            // These are for least squares, which takes no mesh.
            let held = if domain.mesh().is_some() { &[] } else { roots };
            let nonlocal = NonlocalTerm::all_in(written, problem, held, evolution);
            Relations::new(problem, roots, &guess, nonlocal)
        };
        let watched = |roots: &[Expr]| compiled(roots).watching(problem, roots);
        let Sites { conditions, planes, curves, edges } = Sites::of(problem, &pieces, watched)?;
        let across = |normal: &[(usize, Expr)]| compiled(&problem.continuous_across(normal));
        let joins = Vec::from_iter(
            (0..domain.coordinates()).map(|axis| across(&[(axis, graph.constant(1.0))])),
        );
        let interfaces =
            Vec::from_iter(pieces.curves.iter().map(|&level| across(&unit_normal(problem, level))));
        let equations = watched(&problem.residuals);
        check_nonlocal(written, evolution.map(|time| &joins[time.axis]))?;
        let on_sites = conditions.iter().map(|(_, relations)| relations);
        let all = joins.iter().chain(&interfaces).chain(on_sites).chain([&equations]);
        let terms = Vec::from_iter(all.flat_map(|relations| &relations.terms));
        let order = |axis| terms.iter().map(|term| term.1.order_along(axis)).max().unwrap_or(0);
        let unknowns = || problem.unknowns().ids();
        let jumps = graph.jumps_in(&problem.relations());
        let is_at_a_point = |set: &Condition| matches!(set.site, Site::Point(_));
        // Tiles meet on a flat border, so none can hide it.
        let levels = curves.iter().map(|curve| curve.0).filter(|&it| graph.leaves(&[it]).len() > 1);
        let features = Features::new(problem, levels);
        let superposes = superposes(problem);
        let divisions = first_divisions(domain, &features, &pieces, &superposes);
        Ok(Self {
            output_places: output_places(written, &planes),
            may_be_unstable: problem.unknowns().len() == 1
                && !equations.is_linear
                && equations.nonlocal.is_empty()
                && domain.time().is_none()
                && !written.is_unbounded(),
            jumps_with_an_unknown: jumps.into_iter().any(|level| !graph.is_given(level)),
            has_point_condition: problem.conditions.iter().any(is_at_a_point),
            has_a_chosen_start: written.trial.iter().any(|trial| trial.a.is_some()),
            kirchhoff: None,
            budget: written.training.budget,
            domain: domain.clone(),
            written: written.domain.clone(),
            modes: SpectralBounds::of(problem),
            has_outputs: written.scalar_outputs().next().is_some(),
            superposes,
            unknowns: problem.unknowns().len(),
            orders: (0..domain.coordinates()).map(order).collect(),
            values: compiled(&Vec::from_iter(unknowns().map(|unknown| graph.unknown(unknown)))),
            geometry: Geometry::new(problem, &curves, edges),
            sizes_of_data: unknowns().map(|unknown| size_of_data(problem, unknown)).collect(),
            weak_form: match written.is_unbounded() {
                true => Err("an unbounded axis"),
                false => WeakForm::of(problem, &pieces, &features, &guess),
            },
            in_space: None,
            windows: Vec::new(),
            line_form: None,
            spectral_form: None,
            has_pieces: !pieces.is_empty() || divisions.iter().any(|of| !of.breaks.is_empty()),
            features,
            divisions,
            equations,
            conditions,
            joins,
            interfaces,
            planes,
            evolution,
        })
    }

    /// What hybrid elements solve.
    pub(crate) fn of_space(&self) -> &Self {
        self.in_space.as_deref().unwrap_or(self)
    }

    /// Whether hybrid elements can step through its time.
    pub fn can_be_stepped(&self) -> bool {
        self.in_space.as_ref().is_some_and(|statement| statement.weak_form.is_ok())
    }

    /// Whether it has a switch on an unknown or nothing to smooth a shock, and finite volumes cannot take it.
    pub fn has_a_front_beyond_reach(&self) -> bool {
        let may_shock = !self.is_linear() && self.orders.iter().all(|&order| order < 2);
        self.line_form.is_none() && !self.is_a_line() && (self.jumps_with_an_unknown || may_shock)
    }

    pub(crate) fn switches_in_time(&self) -> usize {
        self.evolution.map_or(0, |time| self.planes[time.axis].len())
    }

    /// The range of each coordinate.
    pub fn bounds(&self) -> Vec<Interval> {
        self.domain.bounds()
    }

    pub fn all_relations(&self) -> impl Iterator<Item = &Relations> {
        let conditions = self.conditions.iter().map(|set| &set.1);
        [&self.equations].into_iter().chain(conditions).chain(&self.joins).chain(&self.interfaces)
    }

    pub(crate) fn moving_features(&self) -> impl Iterator<Item = &MovingFeatures> {
        let in_contacts = self.contacts().flat_map(|contact| &contact.moving);
        self.all_relations().flat_map(|relations| &relations.moving).chain(in_contacts)
    }

    fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.weak_form.iter().flat_map(|form| &form.contacts)
    }

    pub fn is_a_line(&self) -> bool {
        self.orders.len() == 1
    }

    /// Whether any of them holds a nonlocal term.
    pub fn is_nonlocal(&self) -> bool {
        self.all_relations().any(|relations| !relations.nonlocal.is_empty())
    }

    pub fn is_linear(&self) -> bool {
        let in_contacts = self.contacts().flat_map(|contact| &contact.relations);
        let conditions = self.conditions.iter().map(|set| &set.1).chain(in_contacts);
        self.equations.is_linear && conditions.into_iter().all(|relations| relations.is_linear)
    }
}

/// Each range is cut where something switches along it, and round its narrow features.
fn first_divisions(
    domain: &Domain,
    features: &Features,
    pieces: &Pieces,
    superposes: &[bool],
) -> Vec<Division> {
    let curved = superposes.iter().filter(|&&is_linear| !is_linear).count();
    let division = |(axis, (switches, &is_linear)): (usize, (&Vec<f64>, &bool))| {
        // With more, the estimate shows what one piece misses.
        let mut breaks = if switches.len() < MOST_PIECES { switches.clone() } else { Vec::new() };
        let before = breaks.len();
        features.resolve_along(axis, &mut breaks);
        let degree = policy::ranges::first_degree(is_linear, breaks.len() > before, curved);
        Division { degree, breaks }
    };
    let ranges = (domain.coordinates()..).zip(pieces.breaks.iter().zip(superposes));
    policy::ranges::affordable(ranges.map(division).collect())
}

/// All the members of a family share one mesh, which cannot follow a border that moves.
fn check_fixed_shape(problem: &Problem) -> Result<()> {
    let domain = &problem.domain;
    let Some(axis) =
        (domain.coordinates()..domain.dimension()).find(|&axis| domain.is_shaped(axis))
    else {
        return Ok(());
    };
    let name = &domain.axes[axis].name;
    let error = Error::input(format!("the shape cannot depend on `{name}`, which is a range"));
    let error = domain.shape.iter().fold(error, |error, shape| error.at(&shape.place));
    Err(error.help(format!(
        "give `{name}` one value, and solve for several with `hcpinn sweep --vary parameters.{name}=...`"
    )))
}

/// Where the outputs are taken, but for corners. No tiles can resolve a singularity at one of those.
fn output_places(problem: &Problem, planes: &[Vec<f64>]) -> Vec<Vec<(usize, f64)>> {
    let graph = problem.graph();
    let axes = &problem.domain.axes;
    let anywhere = |_: &Line| vec![graph.leaf(Leaf::Channel(0))];
    let reads =
        problem.outputs.iter().flat_map(|output| graph.reads(output.1, planes.len(), &anywhere));
    let held = reads.map(|read| {
        let constant = |(axis, place): (usize, Expr)| {
            Some((axis, axes[axis].to_tiles(graph.as_constant(place)?)))
        };
        Vec::from_iter(read.into_iter().enumerate().filter_map(constant))
    });
    let is_on_an_edge = |&(axis, place): &(usize, f64)| {
        planes[axis].contains(&place) || place == axes[axis].low || place == axes[axis].high
    };
    held.filter(|held| !held.iter().all(is_on_an_edge)).collect()
}

/// Those that are only sources, each in separate terms.
fn superposes(problem: &Problem) -> Vec<bool> {
    let domain = &problem.domain;
    let mut sources = Vec::new();
    let mut joins_them = |axis: usize| {
        sources.push(axis);
        let is_linear = |root| problem.graph().is_affine(root, &sources);
        let is_source = !domain.is_shaped(axis) && problem.relations().into_iter().all(is_linear);
        sources.truncate(sources.len() - usize::from(!is_source));
        is_source
    };
    (domain.coordinates()..domain.dimension()).map(&mut joins_them).collect()
}

/// Refuses the two places that nonlocal terms do not reach.
fn check_nonlocal(written: &Problem, across_time: Option<&Relations>) -> Result<()> {
    let graph = written.graph();
    if across_time.is_some_and(|relations| !relations.nonlocal.is_empty()) {
        let error =
            Error::input("a derivative in time is taken of an integral times something that jumps");
        return Err(error.help("write that derivative out"));
    } else if !graph.nonlocals_in(&written.relations()).is_empty()
        && Lowering::of(written).growth.iter().any(|&growth| !graph.is_known(growth))
    {
        let error = Error::input(
            "an integral in an equation cannot go with a growth at infinity that is fitted",
        );
        return Err(error.help("subtract that growth from the unknown, so that it stays bounded"));
    }
    Ok(())
}

fn size_of_data(problem: &Problem, unknown: UnknownId) -> f64 {
    let values = |set: &Condition| {
        let Ok(Form { slope: None, data }) = set.form else { return None };
        let values = problem.graph().values(data, &sampling::on_site(&problem.domain, &set.site));
        let size = hcpinn_algebra::root_mean_square(values.iter().copied());
        size.is_finite().then(|| (size, Interval::of(values)))
    };
    let each = problem.conditions.iter().filter(|set| set.unknown == unknown).filter_map(values);
    let (size, span) = each.fold((0.0, Interval::of([])), |(size, span), found| {
        (found.0.max(size), span.hull(found.1))
    });
    size.min(span.width().max(0.0))
}

fn unit_normal(problem: &Problem, level: Expr) -> Vec<(usize, Expr)> {
    let graph = problem.graph();
    let axes = (0..problem.domain.coordinates()).filter(|&axis| graph.varies_along(level, axis));
    let slopes =
        Vec::from_iter(axes.map(|axis| (axis, graph.derivative(level, Derivative::First(axis)))));
    let length = graph.sqrt(graph.sum_of_squares(slopes.iter().map(|slope| slope.1)));
    slopes.into_iter().map(|(axis, slope)| (axis, graph.div(slope, length))).collect()
}
