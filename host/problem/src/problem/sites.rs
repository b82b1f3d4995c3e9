//! Reads where a condition is set: a face, a border of the shape, or a point.

use super::pieces::fixed_axes;
use super::{Axis, Domain, Face, Normal, Role, Site, sampling};
use crate::error::{Error, Result, Text, quoted_list};
use crate::expr::{Derivative, Expr, Graph, Leaf, Location, Scope};

/// A curve whose numbers were typed to six digits may miss its border by this much, beside the box.
const NEAR: f64 = 2e-6;

/// The sites that a key names, and which part of them. The line of several edges names them all.
pub(super) fn read(
    key: &Text,
    scope: &Scope,
    domain: &Domain,
) -> Result<(Vec<Site>, Option<Expr>)> {
    let graph = &scope.graph;
    let Location { relations, part } = scope.location(key)?;
    let sites = whole_sites(key, &relations, graph, domain)?;
    let Some(part) = part else { return Ok((sites, None)) };
    let refuse =
        |why: &str, help: &str| Err(key.place.error(format!("`{}` {why}", key.value)).help(help));
    let is_whole_only = |site: &Site| match *site {
        Site::Face(face) => domain.is_open(face),
        Site::Border(_) => false,
        Site::Point(_) => true,
    };
    let may_hold = |site: &Site| {
        let program = graph.compile(
            &[site.restricted(graph, domain, part)],
            &graph.coordinates(domain.dimension()),
        );
        program.bounds(&Vec::from_iter(domain.axes.iter().map(Axis::whole)))
            [program.outputs[0] as usize]
            .high
            > 0.0
    };
    if fixed_axes(graph, part, domain).is_none() {
        refuse(
            "is a part that can move",
            "compare coordinates with constants; a ranged or fitted parameter or an unknown cannot say where a condition ends",
        )
    } else if sites.iter().any(is_whole_only) {
        refuse(
            "is part of a point, or of a face at infinity",
            "remove the inequality, or use `if` in the condition",
        )
    } else if !sites.iter().any(may_hold) {
        refuse("is nowhere", "check the inequalities against the ranges under [domain]")
    } else {
        Ok((sites, Some(part)))
    }
}

fn whole_sites(
    key: &Text,
    relations: &[(Expr, Expr)],
    graph: &Graph,
    domain: &Domain,
) -> Result<Vec<Site>> {
    let as_position = |&relation: &(Expr, Expr)| Location::position(graph, relation);
    let [relation] = relations[..] else {
        return read_point(key, relations.iter().map(as_position).collect(), domain);
    };
    let position = as_position(&relation);
    if position.is_some_and(|(axis, _)| domain.axes[axis].role == Role::Periodic) {
        let error =
            key.place.error(format!("`{}` is on a periodic axis, which has no faces", key.value));
        return Err(error.help("remove this condition, or that axis from `periodic`"));
    }
    let sites = named_by(relation, graph, domain);
    // With one coordinate, a place inside the interval is a point.
    let inner = position.filter(|&(axis, value)| {
        sites.is_empty() && domain.coordinates() == 1 && axis == 0 && domain.axes[0].contains(value)
    });
    if let Some(held) = inner {
        return read_point(key, Some(vec![held]), domain);
    }
    if sites.is_empty() { Err(no_site(key, position.is_some(), domain)) } else { Ok(sites) }
}

/// The faces and the borders on which a relation holds.
pub(super) fn named_by(relation: (Expr, Expr), graph: &Graph, domain: &Domain) -> Vec<Site> {
    let position = Location::position(graph, relation);
    if let Some((axis, value)) = position.filter(|position| position.1.is_infinite()) {
        let face = Face { axis, is_high: value > 0.0 };
        return Vec::from_iter(domain.is_open(face).then_some(Site::Face(face)));
    }
    let level = graph.sub(relation.0, relation.1);
    let is_named = |site: &Site| match (site, position) {
        (&Site::Face(face), Some((axis, value))) => {
            face.axis == axis && (domain.position(face) - value).abs() <= domain.axes[axis].slack()
        }
        _ => graph.is_known(level) && vanishes_on(graph, level, site, domain),
    };
    domain.sites().filter(is_named).collect()
}

impl Site {
    /// An expression as it is on a face. On any other site, it stays as it is.
    pub fn restricted(&self, graph: &Graph, domain: &Domain, root: Expr) -> Expr {
        match *self {
            Self::Face(face) => graph.restrict(root, face.axis, domain.position(face)),
            _ => root,
        }
    }
}

fn vanishes_on(graph: &Graph, level: Expr, site: &Site, domain: &Domain) -> bool {
    let distance = graph.div(level, domain.steepness(graph, level));
    graph.as_constant(level).is_none()
        && graph
            .values(distance, &sampling::on_site(domain, site))
            .iter()
            .all(|distance| distance.abs() <= NEAR)
}

fn read_point(key: &Text, held: Option<Vec<(usize, f64)>>, domain: &Domain) -> Result<Vec<Site>> {
    let is_in_box =
        |&(axis, value): &(usize, f64)| value.is_finite() && domain.axes[axis].contains(value);
    let is_distinct = |held: &[(usize, f64)]| {
        (1..held.len()).all(|i| held[..i].iter().all(|other| other.0 != held[i].0))
    };
    let site = held.filter(|held| held.iter().all(is_in_box) && is_distinct(held)).map(Site::Point);
    site.filter(|site| sampling::on_site(domain, site).count() > 0)
        .map(|site| vec![site])
        .ok_or_else(|| {
            key.place
                .error(format!("`{}` is not a point of the domain", key.value))
                .help("give each coordinate one value within its range, as in `\"x = 0, y = 0\"`")
        })
}

fn no_site(key: &Text, is_plane: bool, domain: &Domain) -> Error {
    if is_plane {
        key.place.error(format!("`{}` is not a face of the domain", key.value)).help(listed(domain))
    } else {
        key.place
            .error(format!(
                "`{}` is not a curve of `domain.inside`, nor a face or an edge",
                key.value
            ))
            .help(format!("add it to `inside` as an inequality; {}", listed(domain)))
    }
}

/// The sites, as the help of an error.
pub(super) fn listed(domain: &Domain) -> String {
    let sites = domain.sites().chain(domain.open_faces().map(Site::Face));
    let names: Vec<_> = sites.take(12).map(|site| domain.describe_site(&site)).collect();
    if names.is_empty() {
        return "the domain has no boundary, as every axis is periodic".into();
    }
    format!("the boundary has {}", quoted_list(names.iter().map(String::as_str)))
}

/// The outward derivative, as a factor for the derivative along each axis; `None` at a point.
pub fn normal(scope: &Scope, site: &Site, domain: &Domain) -> Option<Vec<(usize, Expr)>> {
    let graph = &scope.graph;
    let per_length = |axis, expr| graph.div(expr, scope.step_length(axis));
    match *site {
        Site::Face(face @ Face { axis, .. }) => {
            Some(vec![(axis, per_length(axis, graph.constant(face.outward())))])
        }
        Site::Border(index) => {
            let level = domain.shape.as_ref()?.borders[index].level();
            Some(falling_along(scope, level, domain))
        }
        Site::Point(_) => None,
    }
}

/// The same for the direction in which a level falls.
pub(super) fn falling_along(scope: &Scope, level: Expr, domain: &Domain) -> Vec<(usize, Expr)> {
    let graph = &scope.graph;
    let per_length = |axis, expr| graph.div(expr, scope.step_length(axis));
    let spatial = (0..domain.dimension()).filter(|&axis| domain.axes[axis].is_spatial());
    let slopes =
        Vec::from_iter(spatial.map(|axis| {
            (axis, per_length(axis, graph.derivative(level, Derivative::First(axis))))
        }));
    let length = graph.sqrt(graph.sum_of_squares(slopes.iter().map(|slope| slope.1)));
    let factor = |(axis, slope)| (axis, per_length(axis, graph.neg(graph.div(slope, length))));
    slopes.into_iter().map(factor).collect()
}

/// `root`, with outward derivatives and the normal's components written out.
pub(super) fn with_normal(scope: &Scope, root: Expr, normal: Option<&Normal>) -> Expr {
    let graph = &scope.graph;
    graph.substitute(root, |leaf| match leaf {
        Leaf::Normal(unknown) => Some(graph.sum(normal?.iter().map(|&(axis, part)| {
            graph.mul(part, graph.leaf(Leaf::Unknown(unknown, Derivative::First(axis))))
        }))),
        Leaf::Outward(axis) => {
            let along_axis = normal?.iter().filter(|part| part.0 == axis);
            Some(graph.sum(along_axis.map(|part| graph.mul(part.1, scope.step_length(axis)))))
        }
        _ => None,
    })
}
