//! What keeps a problem from having a weak form that hybrid elements can solve.

use hcpinn_problem::expr::{Expr, Interval, Leaf};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Pieces, Problem, Role};

use super::weak_form::{groups, in_group, opening};

/// A node is on a plane within this share of the mesh's size.
const ON_A_PLANE: f64 = 1e-9;

/// `conditions` has the contacts' relations too.
pub fn obstacle(problem: &Problem, pieces: &Pieces, conditions: &[Expr]) -> Option<&'static str> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let relations = Vec::from_iter(
        problem.residuals.iter().chain(conditions).copied().chain(problem.start_values()),
    );
    let borders = domain.shape.iter().flat_map(|shape| &shape.borders).map(|border| border.level());
    let mut surfaces =
        borders.chain(graph.jumps_in(&relations)).chain(pieces.curves.iter().copied());
    let is_cut = domain.mesh().is_none() && surfaces.any(|level| domain.is_oblique(graph, level));
    let has = |role: Role| domain.axes.iter().any(|axis| axis.role == role);
    let has_no_flux =
        |contact| opening(problem, contact).iter().any(|&it| graph.highest_order(it) == 0);
    let moves = |level: Expr| {
        let varies = |mut axes: std::ops::Range<usize>| {
            axes.any(|axis| graph.leaves(&[level]).contains(&Leaf::Input(axis)))
        };
        varies(0..domain.coordinates()) && varies(domain.coordinates()..domain.dimension())
    };
    // The steps in time close in on a switch that is thrown everywhere at once.
    let is_an_event = |level: Expr| {
        !problem.starts.is_empty()
            && problem.inputs_of(level).iter().all(|&axis| axis >= domain.coordinates())
    };
    let levels = Vec::from_iter(
        graph.jumps_in(&relations).into_iter().filter(|&it| graph.is_known(it) || !is_an_event(it)),
    );
    let obstacles = [
        (
            domain.coordinates() < 2 && problem.starts.is_empty() && problem.contacts.is_empty(),
            "only one coordinate",
        ),
        (domain.time().is_some(), "time, unless the initial values are given plainly"),
        (problem.signals.is_some() && problem.scope.is_complex(), "a frequency"),
        (is_cut && has(Role::Periodic), "a periodic axis and a curved or a slanted surface"),
        (!problem.contacts.is_empty() && has(Role::Periodic), "a periodic axis"),
        (is_cut && domain.has_angle(), "an angle and a curved or a slanted surface"),
        (levels.iter().any(|&level| !graph.is_given(level)), "a switch on an unknown"),
        (levels.iter().any(|&level| !graph.is_known(level)), "a switch on a fitted value"),
        (
            graph.jumps_in(&relations).into_iter().any(moves),
            "a switch that moves with time or a range",
        ),
        (cuts_an_element(problem, &relations), "a switch that runs through the mesh's elements"),
        (
            conditions.iter().any(|&root| graph.highest_order(root) > 1),
            "a second derivative in a condition",
        ),
        (problem.contacts.iter().any(has_no_flux), "a given jump other than 0"),
    ];
    obstacles.into_iter().find(|&(is_there, _)| is_there).map(|(_, what)| what)
}

/// Whether something jumps other than on a plane that the mesh follows. No rule in an element would see where.
fn cuts_an_element(problem: &Problem, relations: &[Expr]) -> bool {
    let (graph, Some(mesh)) = (problem.graph(), problem.domain.mesh()) else { return false };
    let nodes =
        Points::from_fn(mesh.dimension, mesh.nodes.len(), |node, axis| mesh.nodes[node][axis]);
    let is_of_space = |level| problem.domain.fixed_axes(graph, level).is_some();
    let cuts = |group: usize, level: Expr| {
        let values = graph.values(level, &nodes);
        let slack = ON_A_PLANE * Interval::of(values.iter().copied()).width();
        !graph.is_affine(level, &Vec::from_iter(0..mesh.dimension))
            || mesh.elements.iter().filter(|element| element.group == group).any(|element| {
                let nodes = element.corners.iter().chain(&element.further_nodes);
                let span = Interval::of(nodes.map(|&node| values[node]));
                span.low < -slack && span.high > slack
            })
    };
    groups(problem).any(|group| {
        let levels = graph.jumps_in(&in_group(problem, relations, group)).into_iter();
        levels.filter(|&level| is_of_space(level)).any(|level| cuts(group, level))
    })
}
