//! Unknowns of time alone, such as `charge(t)`. Each is solved as a field that nothing makes differ from place to place.

use crate::document::Table;
use crate::domain::{Site, TIME};
use crate::error::{Result, Text};
use crate::ids::{Id, UnknownId};
use crate::problem::Problem;
use crate::scope::Scope;

/// An unknown's name, and whether `(t)` follows that.
pub(super) fn name_in(mut declared: Text) -> Result<(Text, bool)> {
    let Some((name, inputs)) = declared.value.split_once('(') else { return Ok((declared, false)) };
    if inputs.trim_end().strip_suffix(')').map(str::trim) != Some(TIME) {
        let error = declared.error("only `(t)` may follow the name of an unknown");
        return Err(error.help(format!("write `{0}` for one that depends on every coordinate, or `{0}(t)` for one of time alone", name.trim())));
    }
    declared.value = name.trim_end().into();
    Ok((declared, true))
}

/// `index` is its place among those that the file names.
pub(super) fn declare(scope: &mut Scope, index: usize, name: &Text, top: Table) -> Result<()> {
    if top.table("domain")?.get(TIME).is_none() {
        let error = name
            .error(format!("`{}` depends on time alone, but the problem has no time", name.value));
        return Err(error.help("add `t = [0, 1]` under [domain]; a steady number is a parameter, which may hold a `mean` or an `integral`"));
    }
    let parts = 1 + usize::from(scope.is_complex());
    for axis in Vec::from_iter(scope.space()) {
        (index * parts..(index + 1) * parts)
            .for_each(|part| scope.graph.make_uniform(UnknownId::at(part), axis));
    }
    Ok(())
}

impl Problem {
    /// Each needs an equation, and initial values, that are the same everywhere.
    pub(super) fn check_unknowns_of_time_alone(&self) -> Result<()> {
        let (graph, axes) = (self.graph(), &self.domain.axes);
        let Some(space) = axes.iter().position(|axis| axis.is_spatial()) else { return Ok(()) };
        let varies = |root| self.inputs_of(root).into_iter().any(|axis| axes[axis].is_spatial());
        let uniform =
            Vec::from_iter(self.unknowns().ids().filter(|&it| graph.is_uniform(it, space)));
        if self.residuals.iter().filter(|&&residual| !varies(residual)).count() < uniform.len() {
            let held = |(text, residual)| {
                let terms = graph.derivatives_in(&[residual]).into_iter();
                let (unknown, by) = terms
                    .filter(|term| uniform.contains(&term.0))
                    .max_by_key(|term| term.1.order())?;
                varies(residual).then_some((text, unknown, by.order()))
            };
            if let Some((text, unknown, _)) =
                self.written_equations().filter_map(held).max_by_key(|found| found.2)
            {
                let error = text.error(format!(
                    "`{}` depends on time alone, but its equation varies from place to place",
                    self.unknowns()[unknown]
                ));
                return Err(error.help("read each field there by `mean`, `integral` or `at`, or remove `(t)` from that unknown"));
            }
        }
        let is_misplaced =
            |site: &Site| !matches!(site, Site::Face(face) if axes[face.axis].is_time());
        let mut sets =
            self.conditions.iter().filter(|set| uniform.contains(&set.unknown) && !set.is_implied);
        match sets.find(|set| is_misplaced(&set.site) || varies(set.mismatch)) {
            Some(set) => Err(set
                .text
                .error(format!(
                    "`{}` depends on time alone, but this condition on it depends on the place",
                    self.unknowns()[set.unknown]
                ))
                .help("give it one initial value, under a key such as `\"t = 0\"`")),
            None => Ok(()),
        }
    }
}
