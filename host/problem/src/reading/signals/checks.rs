//! What a problem with signals must be: linear, the same at all times, and damped.

use crate::conditions::{Condition, Form};
use crate::document::Kind;
use crate::document::inputs::signal_range;
use crate::domain::{Face, Role, Site};
use crate::error::{Error, Place, Result, Text};
use crate::expr::{Expr, Leaf};
use crate::ids::Id;
use crate::problem::{MOST_UNKNOWNS, Problem};

/// Each is complex at a frequency.
const MOST_WITH_SIGNALS: usize = MOST_UNKNOWNS / 2;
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
    let ranged = parameters
        .iter()
        .find(|entry| matches!(entry.1.kind, Kind::List(_)) && signal_range(&entry.1).is_none());
    if let Some((name, _)) = ranged {
        return refuse(
            &name.place,
            "a ranged parameter",
            "give it one value; if it is a source or a boundary value, make it a signal too",
        );
    } else if problem.data.is_some() || !problem.fitted_values().is_empty() {
        return refuse(
            &first.place,
            "`data`, an eigenvalue or anything fitted",
            "find those values first, with each signal as a table or a constant",
        );
    } else if problem.scope.is_complex() || problem.unknowns().len() > MOST_WITH_SIGNALS {
        let what = format!("complex unknowns, or more than {MOST_WITH_SIGNALS} real ones");
        return refuse(
            &first.place,
            &what,
            "eliminate some, or solve the parts that are not coupled on their own",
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

/// Refuses equations and conditions that are nonlinear, change with time or never settle.
pub fn relations(problem: &Problem, first: &Text, time: usize) -> Result<()> {
    let sets = problem.all_conditions().filter(|set| !is_at_the_start(set, time));
    let relations = Vec::from_iter(
        problem.written_equations().chain(sets.clone().map(|set| (&set.text, set.mismatch))),
    );
    relations
        .iter()
        .try_for_each(|&(text, root)| linear_and_constant(problem, time, root, &text.place))?;
    let is_at_a_time = |set: &&Condition| match &set.site {
        Site::Face(face) => face.axis == time,
        Site::Point(held) => held.iter().any(|held| held.0 == time),
        Site::Border(_) => false,
    };
    if let Some(set) = sets.clone().find(is_at_a_time) {
        return refuse(
            &set.text.place,
            "a condition at a later time",
            "give every condition in time at the start",
        );
    }
    let graph = problem.graph();
    for used in problem.scope.differentiations().into_iter().filter(|used| used.axis == time) {
        if signal_in(problem, used.argument).is_some() {
            return refuse(
                &used.place,
                "the rate of a signal, which jumps at each step",
                "make that rate the signal, or take the signal into the unknown",
            );
        }
    }
    let held = graph
        .derivatives_in(&graph.with_bodies(&Vec::from_iter(relations.iter().map(|found| found.1))));
    let orders = Vec::from_iter(held.iter().map(|found| found.1.order_along(time)));
    if orders.iter().any(|&order| order > 0) && orders.iter().all(|order| order % 2 == 0) {
        return Err(never_settles(
            &relations[0].0.place,
            "nothing damps it",
            "add the damping that the real thing has, such as a term in `u_t`",
        ));
    }
    let has_value = |unknown| held.iter().any(|found| found.0 == unknown && found.1.order() == 0);
    match problem.unknowns().entries().find(|found| !has_value(found.0)) {
        Some((_, name)) => Err(never_settles(
            &first.place,
            &format!("nothing holds `{name}` back, so a steady source raises it for ever"),
            &format!(
                "add the loss that the real thing has; if it has none, leave `{name}` out and sum its rate on the device; or, {AS_A_TABLE}"
            ),
        )),
        None => Ok(()),
    }
}

fn never_settles(place: &Place, why: &str, help: &str) -> Error {
    place
        .error(format!("a problem with signals must settle, and this one never does: {why}"))
        .help(help)
}

fn is_at_the_start(set: &Condition, time: usize) -> bool {
    set.site == Site::Face(Face { axis: time, is_high: false })
}

fn signal_in(problem: &Problem, root: Expr) -> Option<&str> {
    let domain = &problem.domain;
    let axis = (domain.coordinates()..domain.dimension())
        .find(|&axis| problem.graph().varies_along(root, axis))?;
    Some(&domain.axes[axis].name)
}

fn linear_and_constant(problem: &Problem, time: usize, root: Expr, place: &Place) -> Result<()> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let bodies = graph.with_bodies(&[root]);
    let signals = Vec::from_iter(domain.coordinates()..domain.dimension());
    let is_at_another_time =
        graph.nonlocals_in(&bodies).iter().any(|found| found.1.binds(Leaf::Input(time)));
    if !graph.is_affine(root, &[]) {
        let error = place.error("with signals, this must be linear in the unknowns");
        Err(error.help(format!("linearise it about its working point; or, {AS_A_TABLE}")))
    } else if !graph.is_affine(root, &signals) {
        let error =
            place.error("a signal may only be added, times a constant or a function of place");
        Err(error.label("here one multiplies an unknown or a signal, or stands inside a function")
            .help("make the whole term the signal, such as the power for a current's square; a coefficient cannot be one"))
    } else if is_at_another_time || bodies.into_iter().any(|body| graph.varies_along(body, time)) {
        let error =
            place.error("with signals, this must be the same at all times, and read no other time");
        Err(error.help(format!("make what changes a signal too; or, {AS_A_TABLE}")))
    } else {
        Ok(())
    }
}

/// Each unknown's value at the start and then its rate, as far as those are given.
pub fn starts(problem: &Problem, time: usize) -> Result<Vec<Vec<Expr>>> {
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
        if let Some(name) = signal_in(problem, data) {
            let error = set.text.error(format!("the start cannot depend on the signal `{name}`, which has no value before the first step"));
            return Err(
                error.help("give it a constant; a device can then step until it has settled")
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
            linear_and_constant(problem, time, *root, &value.place).map_err(|error| {
                error.help(
                    "make its linear parts the outputs, and work this out from them on the device",
                )
            })?;
            has_its_starts(problem, time, starts, *root, &value.place)?;
            followed.push(name.clone());
        } else if problem
            .graph()
            .nonlocals_in(&problem.graph().with_bodies(&[*root]))
            .iter()
            .any(|found| found.1.binds(Leaf::Input(time)))
        {
            linear_and_constant(problem, time, *root, &value.place)?;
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
