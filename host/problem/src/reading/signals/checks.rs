//! What a problem with signals must be: the same at all times, with a plain start.

use crate::conditions::{Condition, Form};
use crate::document::Kind;
use crate::domain::{Face, Role, Site};
use crate::error::{Place, Result, Text};
use crate::expr::{Expr, Leaf};
use crate::ids::Id;
use crate::problem::Problem;

const AS_A_TABLE: &str =
    "for one known course of the signal, make it a table: `{ table = \"log.csv\" }`";

fn refuse<T>(place: &Place, what: &str, help: &str) -> Result<T> {
    Err(place.error(format!("a problem with signals cannot have {what}")).help(help))
}

/// Returns the axis of time. `first` is a signal's name.
pub fn declarations(problem: &Problem, first: &Text) -> Result<usize> {
    let domain = &problem.domain;
    let top = problem.document.table()?;
    let parameters = top.table("parameters")?.0;
    let Some(time) = domain.time() else {
        return Err(first.error(format!("`{}` is a signal, but the problem has no time", first.value))
            .help("add `t` under [domain]; for a value that differs between uses, write a range: `[0, 5]`"));
    };
    let ranged = parameters.iter().find(|entry| matches!(entry.1.kind, Kind::List(_)));
    if let Some((name, _)) = ranged {
        return refuse(
            &name.place,
            "a ranged parameter",
            "give it one value; or make it a signal too; or, if the device does not know it, `{ tracked = [low, high] }`",
        );
    } else if problem.modes.is_some() || !problem.functions.is_empty() {
        return refuse(
            &first.place,
            "an eigenvalue or an unknown function",
            "write the function with a few parameters that each have a `guess`",
        );
    } else if problem.scope.is_complex() {
        return refuse(
            &first.place,
            "complex unknowns",
            "write each part as an unknown of its own",
        );
    } else if let Some(exact) = top.get("exact") {
        return refuse(
            &exact.place,
            "`exact`",
            "remove it: the solution depends on the signals' course",
        );
    } else if domain.axes[time].role == Role::Periodic
        || domain.is_shaped(time)
        || domain.axes[time].whole().low.is_infinite()
    {
        return refuse(
            &first.place,
            "a time that is periodic or has no start, or a shape that moves",
            "give `t` a range, and conditions at its start",
        );
    } else if let Some(axis) =
        (domain.coordinates()..domain.dimension()).find(|&axis| domain.is_shaped(axis))
    {
        return refuse(
            &first.place,
            &format!("a shape that moves with `{}`", domain.axes[axis].name),
            "give that one value",
        );
    }
    Ok(time)
}

/// Each equation, condition and contact but those of the start, with its text.
pub fn relations_of(problem: &Problem, time: usize) -> Vec<(&Text, Expr)> {
    let sets = problem.all_conditions().filter(|set| !is_at_the_start(set, time));
    let contacts = problem.contacts.iter();
    let in_contacts = contacts.flat_map(|it| it.relations.iter().map(|&root| (&it.text, root)));
    let conditions = sets.map(|set| (&set.text, set.mismatch));
    problem.written_equations().chain(conditions).chain(in_contacts).collect()
}

/// Refuses equations and conditions that change with time.
pub fn relations(problem: &Problem, time: usize) -> Result<()> {
    let mut sets = problem.all_conditions().filter(|set| !is_at_the_start(set, time));
    for (text, root) in relations_of(problem, time) {
        same_at_all_times(problem, time, root, &text.place)?;
    }
    let is_at_a_time = |set: &&Condition| match &set.site {
        Site::Face(face) => face.axis == time,
        Site::Point(held) => held.iter().any(|held| held.0 == time),
        Site::Border(_) => false,
    };
    if let Some(set) = sets.find(is_at_a_time) {
        return refuse(
            &set.text.place,
            "a condition at a later time",
            "give every condition in time at the start",
        );
    }
    for used in problem.scope.differentiations().into_iter().filter(|used| used.axis == time) {
        if signal_in(problem, usize::MAX, used.argument).is_some() {
            return refuse(
                &used.place,
                "the rate of a signal, which jumps at each step",
                "make that rate the signal, or take the signal into the unknown",
            );
        }
    }
    Ok(())
}

fn is_at_the_start(set: &Condition, time: usize) -> bool {
    set.site == Site::Face(Face { axis: time, is_high: false })
}

/// One of the first `count` ranged parameters, if it holds any.
fn signal_in(problem: &Problem, count: usize, root: Expr) -> Option<&str> {
    let domain = &problem.domain;
    let mut signals = (domain.coordinates()..domain.dimension()).take(count);
    Some(&domain.axes[signals.find(|&axis| problem.graph().varies_along(root, axis))?].name)
}

pub fn same_at_all_times(problem: &Problem, time: usize, root: Expr, place: &Place) -> Result<()> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let bodies = graph.with_bodies(&[root]);
    let reads_along =
        |axis| graph.nonlocals_in(&bodies).iter().any(|found| found.1.binds(Leaf::Input(axis)));
    if reads_along(time) || bodies.iter().any(|&body| graph.varies_along(body, time)) {
        let error =
            place.error("with signals, this must be the same at all times, and read no other time");
        Err(error.help(format!("make what changes a signal too; or, {AS_A_TABLE}")))
    } else if (domain.coordinates()..domain.dimension()).any(reads_along) {
        refuse(place, "a term that reads other values of a signal", "leave the signal out of `at`")
    } else {
        Ok(())
    }
}

/// Each unknown's value at the start and then its rate, as far as those are given.
pub fn starts(problem: &Problem, time: usize, signals: usize) -> Result<Vec<Vec<Expr>>> {
    let graph = problem.graph();
    let origin = problem.domain.axes[time].low;
    let mut starts = vec![Vec::new(); problem.unknowns().len()];
    // A value comes before a slope.
    for set in problem.conditions.iter().filter(|set| is_at_the_start(set, time)) {
        let given = &mut starts[set.unknown.position()];
        let data = match set.form {
            Ok(Form { slope: None, data }) if given.is_empty() => data,
            Ok(Form { slope: Some((_, h)), data }) if given.len() == 1 && graph.is_zero(h) => data,
            _ => {
                let error = set.text.error(
                    "with signals, a condition at the start gives a value, or beside that a rate",
                );
                return Err(error.help("write it like `u = 20` or `u_t = 0`; for a higher order in time, write a system"));
            }
        };
        if let Some(name) = signal_in(problem, signals, data) {
            let error = set.text.error(format!("the start cannot depend on the signal `{name}`, which has no value before the first step"));
            return Err(
                error.help("give it a constant, and call `settle` on the device; or track the start: `start = { tracked = [0, 50] }`")
            );
        }
        given.push(graph.restrict(data, time, origin));
    }
    let sets = problem.conditions.iter().filter(|set| !is_at_the_start(set, time));
    let relations = problem.written_equations();
    for (text, root) in relations.chain(sets.map(|set| (&set.text, set.mismatch))) {
        has_its_starts(problem, time, &starts, root, &text.place)?;
    }
    Ok(starts)
}

fn has_its_starts(
    problem: &Problem,
    time: usize,
    starts: &[Vec<Expr>],
    root: Expr,
    place: &Place,
) -> Result<()> {
    let graph = problem.graph();
    let mut held = graph.derivatives_in(&graph.with_bodies(&[root])).into_iter();
    let Some((unknown, _)) =
        held.find(|found| found.1.order_along(time) > starts[found.0.position()].len())
    else {
        return Ok(());
    };
    let name = format!(
        "{}{}",
        problem.unknowns()[unknown],
        ["", "_t", "_tt"][starts[unknown.position()].len()]
    );
    let start = problem.domain.describe_face(Face { axis: time, is_high: false });
    Err(place.error(format!("this needs `{name}` at the start"))
        .help(format!("give `{name} = ...` on `\"{start}\"`; for more than two derivatives in time, write a system")))
}

/// The names of what a step gives.
pub fn followed(
    problem: &Problem,
    first: &Text,
    time: usize,
    starts: &[Vec<Expr>],
) -> Result<Vec<String>> {
    let domain = &problem.domain;
    let mut followed = Vec::new();
    for ((name, root), (_, value)) in
        problem.outputs.iter().zip(problem.document.table()?.table("outputs")?.0)
    {
        if !problem.inputs_of(*root).into_iter().any(|axis| domain.axes[axis].is_spatial()) {
            same_at_all_times(problem, time, *root, &value.place)?;
            has_its_starts(problem, time, starts, *root, &value.place)?;
            followed.push(name.clone());
        } else if problem
            .graph()
            .nonlocals_in(&problem.graph().with_bodies(&[*root]))
            .iter()
            .any(|found| found.1.binds(Leaf::Input(time)))
        {
            same_at_all_times(problem, time, *root, &value.place)?;
        }
    }
    match (followed.is_empty(), domain.axes.iter().find(|axis| axis.is_spatial())) {
        (false, _) => Ok(followed),
        (true, None) => Ok(problem.unknowns().to_vec()),
        (true, Some(_)) => {
            let name = &problem.scope.written_unknowns()[0];
            let place = Vec::from_iter(
                domain
                    .axes
                    .iter()
                    .filter(|axis| axis.is_spatial())
                    .map(|axis| format!("{} = {}", axis.name, crate::format::exact(axis.low))),
            );
            let error =
                first.error("a problem with signals needs an output that depends on no place");
            Err(error.help(format!("under [outputs], add one such as `probe = \"at({name}, {})\"` or `average = \"mean({name})\"`", place.join(", "))))
        }
    }
}
