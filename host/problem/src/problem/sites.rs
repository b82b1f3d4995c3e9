//! Reads where a condition is set: a face, a border of the shape, or a point.

use super::{Domain, Face, Role, Site, sampling};
use crate::error::{Error, Result, Text, quoted_list};
use crate::expr::{Derivative, Expr, Graph, Leaf, Node, Scope};

/// A curve whose numbers were typed to six digits may miss its border by this much, beside the box.
const NEAR: f64 = 2e-6;

/// The sites that a key names. The line of several edges names them all.
pub(super) fn read(key: &Text, scope: &Scope, domain: &Domain) -> Result<Vec<Site>> {
    let graph = &scope.graph;
    let relations = scope.relations(key)?;
    let as_position = |&(left, right): &(Expr, Expr)| match (graph.node(left), graph.node(right)) {
        (Node::Leaf(Leaf::Input(axis)), Node::Constant(bits))
        | (Node::Constant(bits), Node::Leaf(Leaf::Input(axis))) => {
            Some((axis, f64::from_bits(bits)))
        }
        _ => None,
    };
    let [relation] = relations[..] else {
        return read_point(key, relations.iter().map(as_position).collect(), domain);
    };
    let position = as_position(&relation);
    if position.is_some_and(|(axis, _)| domain.axes[axis].role == Role::Periodic) {
        let error =
            key.place.error(format!("`{}` is on a periodic axis, which has no faces", key.value));
        return Err(error.help("remove this condition, or that axis from `periodic`"));
    }
    let level = graph.sub(relation.0, relation.1);
    let is_named = |site: &Site| match (site, position) {
        (&Site::Face(face), Some((axis, value))) => {
            face.axis == axis && (domain.position(face) - value).abs() <= domain.axes[axis].slack()
        }
        _ => graph.is_known(level) && vanishes_on(graph, level, site, domain),
    };
    let sites: Vec<_> = domain.sites().filter(is_named).collect();
    // With one coordinate, a place inside the interval is a point.
    let inner = position.filter(|&(axis, value)| {
        sites.is_empty() && domain.coordinates() == 1 && axis == 0 && domain.axes[0].contains(value)
    });
    if let Some(held) = inner {
        return read_point(key, Some(vec![held]), domain);
    }
    if sites.is_empty() { Err(no_site(key, position.is_some(), domain)) } else { Ok(sites) }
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
    let is_in_box = |&(axis, value): &(usize, f64)| domain.axes[axis].contains(value);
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
    let names: Vec<_> = domain.sites().take(12).map(|site| domain.describe_site(&site)).collect();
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
            let spatial = (0..domain.dimension()).filter(|&axis| domain.axes[axis].is_spatial());
            let slopes = Vec::from_iter(spatial.map(|axis| {
                (axis, per_length(axis, graph.derivative(level, Derivative::First(axis))))
            }));
            let length = graph.sqrt(graph.sum_of_squares(slopes.iter().map(|slope| slope.1)));
            Some(
                slopes
                    .into_iter()
                    .map(|(axis, slope)| {
                        (axis, per_length(axis, graph.neg(graph.div(slope, length))))
                    })
                    .collect(),
            )
        }
        Site::Point(_) => None,
    }
}
