//! Reads `[conditions]`: where, then what.

use super::document::{Table, Value};
use super::{Domain, Face, Problem, Role, Site, sampling, sites};
use crate::error::{Result, Text};
use crate::expr::{Derivative, Expr, Graph, Leaf, Node, Scope};
use crate::ids::UnknownId;

pub const NONLOCAL: &str = "it holds a nonlocal term (`integral`, `mean` or `at`)";
const BOUNDARY: &str = "boundary";
const PERIODIC: &str = "periodic";
/// How many points look at the parts of a site.
const PART_POINTS: usize = 2048;

#[derive(Clone, Debug)]
pub struct Condition {
    pub site: Site,
    /// The unknown that it is about: the first of those that it differentiates most.
    pub unknown: UnknownId,
    /// The left side less the right, with outward derivatives written out. Off its part, it is zero.
    pub mismatch: Expr,
    /// The same, everywhere.
    pub relation: Expr,
    /// 1 where it holds, if that is not all over its site.
    pub part: Option<Expr>,
    /// Its plain form, or why it has none.
    pub form: std::result::Result<Form, &'static str>,
    pub text: Text,
    /// Whether it is the symmetry at the centre of a rod or a sphere, which nobody wrote.
    pub is_implied: bool,
}

/// u = data, or u_x + h·u = data.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// The axis across the face, and an h that is the same all over that face.
    pub slope: Option<(usize, Expr)>,
    /// As written; only its values on the site count.
    pub data: Expr,
}

impl Form {
    /// What this constrains, for a function that holds no unknown.
    pub fn applied_to(&self, graph: &Graph, function: Expr) -> Expr {
        self.slope.map_or(function, |(axis, h)| {
            graph.add(graph.derivative(function, Derivative::First(axis)), graph.mul(h, function))
        })
    }

    /// What turns its units into those of u.
    pub fn length(&self, domain: &Domain) -> f64 {
        self.slope.map_or(1.0, |(axis, _)| domain.axes[axis].length())
    }
}

impl Problem {
    /// The fewest conditions that hold at any point of a site.
    pub fn fewest_conditions_on(&self, site: &Site) -> usize {
        let graph = self.graph();
        let on_site = self.conditions.iter().filter(|set| set.site == *site);
        let count = graph.sum(on_site.map(|set| set.part.unwrap_or(graph.constant(1.0))));
        let counts =
            || graph.values(count, &sampling::held_out_on(&self.domain, site, PART_POINTS));
        graph
            .as_constant(count)
            .unwrap_or_else(|| counts().into_iter().fold(f64::INFINITY, f64::min)) as usize
    }
}

impl Condition {
    fn only_on(self, part: Expr, graph: &Graph) -> Self {
        let part = self.part.map_or(part, |earlier| graph.mul(earlier, part));
        Self {
            mismatch: graph.gate(part, self.relation),
            part: Some(part),
            form: Err("it holds on a part of its face only"),
            ..self
        }
    }

    /// "`u = 0` on x = 1".
    pub fn describe(&self, domain: &Domain) -> String {
        let word = match (&self.site, self.part) {
            (Site::Point(_), _) => "at",
            (_, Some(_)) => "on part of",
            _ => "on",
        };
        format!("`{}` {word} {}", self.text.value.trim(), domain.describe_site(&self.site))
    }
}

/// The conditions by axis, the low face first and a value before a slope; then those on borders.
pub(super) fn read(
    table: Table,
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Result<Vec<Condition>> {
    let graph = &scope.graph;
    let mut conditions = Vec::new();
    let mut parts: Vec<Vec<Condition>> = Vec::new();
    for (key, relations) in
        table.0.iter().filter(|(key, _)| ![BOUNDARY, PERIODIC].contains(&key.value.as_str()))
    {
        if !key.value.contains('=') {
            let error = key
                .place
                .error(format!("unknown key `{}`", key.value))
                .label("neither a face nor `boundary`");
            return Err(error.suggest(&key.value, [BOUNDARY, PERIODIC], sites::listed(domain)));
        }
        let (sites, part) = sites::read(key, scope, domain)?;
        for site in sites {
            let found = read_all(relations, &site, scope, domain)?;
            match part {
                Some(part) => {
                    parts.push(found.into_iter().map(|set| set.only_on(part, graph)).collect())
                }
                None => conditions.extend(found),
            }
        }
    }
    if let Some(relations) = table.get(BOUNDARY) {
        let is_outer = |site: &Site| match *site {
            Site::Face(face) => !domain.axes[face.axis].is_time() && !domain.is_within(face),
            _ => true,
        };
        let outer = Vec::from_iter(
            domain.sites().chain(domain.open_faces().map(Site::Face)).filter(is_outer),
        );
        if outer.is_empty() {
            let error =
                relations.place.error("`boundary` is nowhere, as the domain has no faces in space");
            return Err(error.help(sites::listed(domain)));
        }
        for site in outer {
            let mut found = read_all(relations, &site, scope, domain)?;
            found.retain(|new| !replaces(&conditions, new, graph));
            conditions.extend(found);
        }
    }
    for (index, on_part) in parts.iter().enumerate() {
        parts[..index]
            .iter()
            .try_for_each(|earlier| refuse_overlap(earlier, on_part, graph, domain))?;
        let Some(part) = on_part.first().and_then(|set| set.part) else { continue };
        for set in conditions.iter_mut().filter(|set| replaces(on_part, set, graph)) {
            *set = set.clone().only_on(graph.not(part), graph);
        }
    }
    conditions.extend(parts.into_iter().flatten());
    conditions.extend(symmetry(&conditions, scope, domain, residuals));
    conditions.sort_by_key(|condition| {
        let is_value = matches!(condition.form, Ok(Form { slope: None, .. }));
        match condition.site {
            Site::Face(face) => (0, face.axis, face.is_high, !is_value),
            Site::Border(index) => (1, index, false, !is_value),
            Site::Point(_) => (2, 0, false, false),
        }
    });
    (0..conditions.len())
        .try_for_each(|index| check_count(index, &conditions, scope, domain, residuals))?;
    Ok(conditions)
}

/// Whether those of some conditions that stand on another's site are about its unknown. Two that couple
/// the same unknowns, as tractions do, are about one each.
fn replaces(others: &[Condition], other: &Condition, graph: &Graph) -> bool {
    let choices = |set: &Condition| {
        let held = graph.derivatives_in(&[set.relation]);
        let order = held.iter().map(|found| found.1.order()).max();
        let highest = held.into_iter().filter(|found| Some(found.1.order()) == order);
        let others = highest.map(|found| found.0).filter(|&unknown| unknown != set.unknown);
        Vec::from_iter([set.unknown].into_iter().chain(others))
    };
    let mut each = Vec::from_iter(others.iter().filter(|set| set.site == other.site).map(choices));
    each.sort_by_key(Vec::len);
    let mut taken = Vec::new();
    for choices in each {
        taken.extend(choices.into_iter().find(|unknown| !taken.contains(unknown)));
    }
    taken.contains(&other.unknown)
}

fn refuse_overlap(
    earlier: &[Condition],
    later: &[Condition],
    graph: &Graph,
    domain: &Domain,
) -> Result<()> {
    let Some(new) = later.iter().find(|new| replaces(earlier, new, graph)) else { return Ok(()) };
    let both = graph.product(earlier[0].part.into_iter().chain(new.part));
    let points = sampling::held_out_on(domain, &new.site, PART_POINTS);
    let Some(index) = graph.values(both, &points).iter().position(|&both| both > 0.0) else {
        return Ok(());
    };
    let error =
        new.text.place.error(format!("two parts of {} overlap", domain.describe_site(&new.site)));
    Err(error
        .label(format!(
            "`{}` is set too at {}",
            earlier[0].text.value,
            domain.describe_point(points.point(index))
        ))
        .help("make their inequalities exclude each other"))
}

fn read_all(
    relations: &Value,
    site: &Site,
    scope: &Scope,
    domain: &Domain,
) -> Result<Vec<Condition>> {
    let read = |relation: &Value| match relation.number() {
        Some(_) => Err(relation.expected(
            "a relation",
            &format!("\"{} = {}\"", scope.written_unknowns()[0], relation.place.text()),
        )),
        None => {
            let text = relation.text()?;
            let mut parts = scope.relation(&text)?;
            // `re(h) = 0` has no imaginary part.
            parts.truncate(if parts.last().is_some_and(|&last| scope.graph.is_zero(last)) {
                1
            } else {
                2
            });
            parts
                .into_iter()
                .map(|part| read_relation(text.clone(), part, site, scope, domain))
                .collect()
        }
    };
    Ok(relations.one_or_many().iter().map(read).collect::<Result<Vec<Vec<_>>>>()?.concat())
}

pub(super) fn read_relation(
    text: Text,
    written: Expr,
    site: &Site,
    scope: &Scope,
    domain: &Domain,
) -> Result<Condition> {
    let graph = &scope.graph;
    let mismatch =
        sites::with_normal(scope, written, sites::normal(scope, site, domain).as_deref());
    let mismatch = scope.refuse_normal(mismatch, &text.place)?;
    super::equations::refuse_parameter_derivatives(graph, mismatch, domain, &text)?;
    let mismatch = anchored(graph, mismatch, site, domain).unwrap_or(mismatch);

    // A coefficient may vanish on the face, and take its term with it.
    let on_site = |expr| site.restricted(graph, domain, expr);
    let mut held = graph.derivatives_in(&[mismatch]);
    held.retain(|&(unknown, order)| {
        !graph.is_zero(on_site(graph.partial(mismatch, Leaf::Unknown(unknown, order))))
    });
    let Some(&(unknown, _)) = held.iter().rev().max_by_key(|(_, order)| order.axes().count())
    else {
        let error = text.place.error("this condition says nothing about an unknown");
        let example = format!("for example, `{} = 0`", scope.written_unknowns()[0]);
        let is_nonlocal = !graph.nonlocals_in(&[mismatch]).is_empty();
        return Err(error.help(if is_nonlocal {
            "a total is one condition, so set it at one point, such as a corner".to_owned()
        } else {
            example
        }));
    };

    if held.iter().any(|found| found.1.order() >= Derivative::HIGHEST) {
        let error = text.place.error("a condition takes derivatives up to the third order");
        return Err(error.help("use the equation to write it in lower ones"));
    }
    let coefficient = |order| graph.partial(mismatch, Leaf::Unknown(unknown, order));
    let rest = graph.without(mismatch, |leaf| matches!(leaf, Leaf::Unknown(..)));
    let data = |order| graph.div(graph.neg(rest), coefficient(order));
    let form = match (site, &held[..]) {
        (Site::Point(_), _) => Err("it holds at a point only"),
        _ if !graph.nonlocals_in(&[mismatch]).is_empty() => Err(NONLOCAL),
        _ if held.iter().any(|found| found.0 != unknown) => Err("it couples several unknowns"),
        _ if held.iter().any(|found| !graph.is_given(coefficient(found.1))) => {
            Err("it is nonlinear")
        }
        (_, [(_, Derivative::Value)]) => Ok(Form { slope: None, data: data(Derivative::Value) }),
        (
            &Site::Face(Face { axis, .. }),
            &([(_, slope)] | [(_, Derivative::Value), (_, slope)]),
        ) if slope == Derivative::First(axis) => {
            let h = on_site(graph.div(coefficient(Derivative::Value), coefficient(slope)));
            let varies = |other: usize| {
                domain.axes[other].role != Role::Parameter && graph.varies_along(h, other)
            };
            match (0..domain.dimension()).any(varies) {
                true => Err("its coefficient varies along the face"),
                false => Ok(Form { slope: Some((axis, h)), data: data(slope) }),
            }
        }
        (Site::Face(_), _) => Err("it holds a derivative other than the slope across the face"),
        (Site::Border(_), _) => Err("it is a flux through the border of a shape"),
    };
    Ok(Condition {
        site: site.clone(),
        unknown,
        mismatch,
        relation: mismatch,
        part: None,
        form,
        text,
        is_implied: false,
    })
}

/// A total such as `integral(u) = 1`, plus a multiple of u − at(u, its place). That is zero there, and
/// gives the condition the local term that a factorisation needs.
fn anchored(graph: &Graph, mismatch: Expr, site: &Site, domain: &Domain) -> Option<Expr> {
    graph.derivatives_in(&[mismatch]).is_empty().then_some(())?;
    let &(unknown, _) = graph.derivatives_in(&graph.with_bodies(&[mismatch])).first()?;
    let space = domain.axes.iter().filter(|axis| axis.is_spatial());
    let held = match site {
        Site::Point(held) => held.clone(),
        &Site::Face(face) if space.count() <= 1 && !domain.is_open(face) => {
            vec![(face.axis, domain.position(face))]
        }
        _ => return None,
    };
    // What the total would be for u = 1, had it no weight.
    let lengths = graph.nonlocals_in(&[mismatch]).into_iter().map(|(leaf, _)| {
        let length = domain.axes[held[0].0].length();
        let Node::Leaf(term) = graph.node(leaf) else { return 1.0 };
        let factor = graph.as_constant(graph.partial(mismatch, term)).unwrap_or(1.0);
        factor * libm::pow(length, graph.nesting(leaf) as f64)
    });
    let u = graph.unknown(unknown);
    let place = held.iter().map(|&(axis, value)| (axis, graph.constant(value))).collect();
    let factor = lengths.max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    Some(graph.add(mismatch, graph.scale(factor, graph.sub(u, graph.at(u, place)))))
}

/// u_r = 0 at the centre of a rod or a sphere, for each unknown that diffuses and is left free there.
fn symmetry(
    written: &[Condition],
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Vec<Condition> {
    let Some(face) =
        domain.centre().filter(|face| !domain.has_angle() && !domain.is_shaped(face.axis))
    else {
        return Vec::new();
    };
    let graph = &scope.graph;
    let site = Site::Face(face);
    let axis = face.axis;
    let is_free = |unknown| !written.iter().any(|set| set.site == site && set.unknown == unknown);
    let held = graph.derivatives_in(residuals).into_iter();
    let diffusing = held
        .filter(|&(unknown, order)| order == Derivative::Second(axis, axis) && is_free(unknown));
    let zero = graph.constant(0.0);
    let slope = |unknown| graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis)));
    diffusing
        .map(|(unknown, _)| Condition {
            site: site.clone(),
            unknown,
            mismatch: slope(unknown),
            relation: slope(unknown),
            part: None,
            form: Ok(Form { slope: Some((axis, zero)), data: zero }),
            text: Text::standalone("geometry", &format!("{}_r = 0", scope.unknowns()[unknown])),
            is_implied: true,
        })
        .collect()
}

/// Refuses a condition that sets what an earlier one has set, or that one equation has no room for.
fn check_count(
    index: usize,
    all: &[Condition],
    scope: &Scope,
    domain: &Domain,
    residuals: &[Expr],
) -> Result<()> {
    let new = &all[index];
    let site = domain.describe_site(&new.site);
    let place = &new.text.place;
    let beside =
        Vec::from_iter(all[..index].iter().filter(|old| {
            (&old.site, old.unknown, old.part) == (&new.site, new.unknown, new.part)
        }));
    let sets_the_same = |old: &&&Condition| matches!((old.form, new.form), (Ok(old), Ok(new)) if old.slope == new.slope);
    if let Some(old) = beside.iter().find(sets_the_same) {
        let error =
            place.error(format!("two conditions contradict or repeat each other on {site}"));
        return Err(error
            .label(format!("`{}` is already set there", old.text.value))
            .help("keep one of them"));
    }
    let Some(old) = beside.first().filter(|_| scope.unknowns().len() == 1) else { return Ok(()) };
    let held = scope.graph.derivatives_in(residuals);
    let order = held.iter().map(|found| found.1.order()).max().unwrap_or(0);
    let help = match new.site {
        // How many each side can take depends on the signs of the terms, which the verdict goes by.
        _ if order > 2 && beside.len() < order => return Ok(()),
        Site::Face(face) if beside.len() == 1 => {
            let far = Site::Face(face.opposite());
            if all.iter().all(|other| other.site != far) {
                return Ok(());
            }
            format!(
                "two conditions here settle the axis; remove one, or leave {} free",
                domain.describe_site(&far)
            )
        }
        Site::Point(_) => return Ok(()),
        _ => "keep one of them".to_owned(),
    };
    Err(place
        .error(format!("too many conditions on {site}"))
        .label(format!("this may contradict `{}`", old.text.value))
        .help(help))
}
