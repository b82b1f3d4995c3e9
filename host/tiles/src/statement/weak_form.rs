//! A steady problem of second order as fluxes and sources, with the contacts between its regions.

use std::collections::BTreeSet;

use hcpinn_problem::expr::{Expr, Leaf, Program};
use hcpinn_problem::ids::{Each, Id, UnknownId};
use hcpinn_problem::{Pieces, Problem, Role, Site};

use super::relations::Relations;

pub struct WeakForm {
    /// For each equation, its flux along each axis and then its source.
    pub relations: Relations,
    pub contacts: Vec<Contact>,
    /// For each unknown, those whose gradients are in its flux, such as the components of a displacement.
    pub coupled: Vec<Vec<usize>>,
    /// Whether anything varies with the place, other than by a switch.
    pub has_varying_data: bool,
    /// For each coordinate, the planes that outputs are taken on or end at.
    pub output_planes: Vec<Vec<f64>>,
}

pub struct Contact {
    /// From a point: 1 or 0 for whether it is in the first region, and the same for the second.
    pub sides: Program,
    /// By the axis of the first side's normal, and by whether that points up. The second side's unknowns follow the first's.
    pub relations: Vec<[Relations; 2]>,
    /// For each unknown, whether it may jump.
    pub is_open: Vec<bool>,
}

impl Contact {
    fn new(
        problem: &Problem,
        contact: &hcpinn_problem::Contact,
        guess: &Each<UnknownId, Expr>,
    ) -> Self {
        let graph = problem.graph();
        let guess = &guess.iter().chain(guess).copied().collect();
        let beyond = |unknown: UnknownId| {
            graph.unknown(UnknownId::at(problem.unknowns().len() + unknown.position()))
        };
        let across = |axis: usize, sign: f64| {
            let written_out = |leaf| match leaf {
                Leaf::Outward(along) => {
                    Some(graph.constant(if along == axis { sign } else { 0.0 }))
                }
                Leaf::Jump(unknown) => Some(graph.sub(graph.unknown(unknown), beyond(unknown))),
                _ => None,
            };
            let roots = Vec::from_iter(
                contact.relations.iter().map(|&root| graph.substitute(root, written_out)),
            );
            Relations::new(problem, &roots, guess, Vec::new())
        };
        let leaves = graph.leaves(&contact.relations);
        let axes = problem.domain.coordinates();
        Self {
            sides: graph.compile(&contact.sides, &graph.coordinates(axes)),
            relations: (0..axes).map(|axis| [-1.0, 1.0].map(|sign| across(axis, sign))).collect(),
            is_open: problem
                .unknowns()
                .ids()
                .map(|unknown| leaves.contains(&Leaf::Jump(unknown)))
                .collect(),
        }
    }
}

impl WeakForm {
    /// Or what the problem has that the weak form does not take.
    pub fn of(
        problem: &Problem,
        pieces: &Pieces,
        guess: &Each<UnknownId, Expr>,
    ) -> Result<Self, &'static str> {
        let graph = problem.graph();
        let domain = &problem.domain;
        let mut relations = problem.relations();
        relations.extend(problem.contacts.iter().flat_map(|contact| &contact.relations));
        let is_oblique = |level: &Expr| graph.is_given(*level) && graph.leaves(&[*level]).len() > 1;
        let obstacles = [
            (domain.coordinates() < 2, "only one coordinate"),
            (domain.time().is_some(), "time"),
            (domain.dimension() > domain.coordinates(), "a range or a signal"),
            (problem.modes.is_some(), "modes"),
            (
                domain.axes.iter().any(|axis| axis.role != Role::Bounded),
                "a periodic or an unbounded axis",
            ),
            (
                problem.conditions.iter().any(|set| matches!(set.site, Site::Point(_))),
                "a condition at a point",
            ),
            (!graph.nonlocals_in(&relations).is_empty(), "a nonlocal term"),
            (
                graph.jumps_in(&relations).into_iter().any(|level| !graph.is_given(level)),
                "a switch on an unknown",
            ),
            (
                !pieces.curves.is_empty() || graph.jumps_in(&relations).iter().any(is_oblique),
                "a curved or a slanted interface",
            ),
            (
                relations[problem.residuals.len()..]
                    .iter()
                    .any(|&root| graph.highest_order(root) > 1),
                "a second derivative in a condition",
            ),
        ];
        obstacles
            .into_iter()
            .find(|&(is_there, _)| is_there)
            .map_or(Ok(()), |(_, what)| Err(what))?;
        let equations = problem
            .in_divergence_form()
            .ok_or("an equation that is not `div(flux) + source = 0`")?;
        if equations.iter().any(|equation| graph.highest_order(equation.source) > 0) {
            return Err("a first derivative outside the flux");
        }
        let in_flux = |flux: &[Expr]| {
            let slopes = graph.derivatives_in(flux).into_iter().filter(|term| term.1.order() == 1);
            Vec::from_iter(BTreeSet::from_iter(slopes.map(|term| term.0.position())))
        };
        let coupled = equations.iter().map(|equation| in_flux(&equation.flux)).collect();
        let roots = Vec::from_iter(
            equations
                .into_iter()
                .flat_map(|equation| equation.flux.into_iter().chain([equation.source])),
        );
        let sided =
            Vec::from_iter(relations.iter().map(|&root| graph.one_sided(root, domain.dimension())));
        let contacts = Vec::from_iter(
            problem.contacts.iter().map(|contact| Contact::new(problem, contact, guess)),
        );
        // Nothing watches a contact for the end of a table, or for a narrow feature in its jump.
        if contacts
            .iter()
            .flat_map(|contact| contact.relations.iter().flatten())
            .any(|across| !across.is_linear)
        {
            return Err("a nonlinear term of its own");
        }
        let in_contacts = &relations[problem.relations().len()..];
        if problem
            .scope
            .tables()
            .any(|(_, table)| !table.arguments_in(graph, in_contacts).is_empty())
        {
            return Err("a table of its own");
        }
        Ok(Self {
            relations: Relations::new(problem, &roots, guess, Vec::new()),
            contacts,
            coupled,
            output_planes: pieces.named_planes.clone(),
            has_varying_data: (0..domain.coordinates())
                .any(|axis| graph.leaves(&sided).contains(&Leaf::Input(axis))),
        })
    }
}
