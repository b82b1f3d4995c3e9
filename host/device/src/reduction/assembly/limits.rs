//! The limits of a reduced model: what must stay within a range, and the readings that watch it.

use std::collections::BTreeSet;

use hcpinn_algebra::dot;
use hcpinn_core::Binary;
use hcpinn_model::device::Limit;
use hcpinn_problem::expr::{Expr, Interval, Leaf};
use hcpinn_problem::ids::Id;

use super::Assembly;
use crate::dense::unit;
use crate::reduction::sums::Candidate;

impl Assembly<'_> {
    /// One for each slot, and one for each table that the roots read with no leave to pass its ends. Each has its two ends.
    pub(super) fn limits(
        &mut self,
        declared: &[Option<Interval>],
        candidates: &[Candidate],
        roots: &[Expr],
    ) -> Vec<(Limit, [Expr; 2])> {
        let (graph, basis, problem) = (self.symbols.graph, self.basis, &self.symbols.form.fields);
        let ends = |values: &[Expr]| {
            [Binary::Min, Binary::Max].map(|it| {
                values
                    .iter()
                    .fold(values[0], |a, &b| if a == b { a } else { graph.binary(it, a, b) })
            })
        };
        let limit = |name: String, range: Option<Interval>| Limit {
            name,
            range: range.map_or([f64::MIN, f64::MAX], |it| [it.low, it.high]),
            is_declared: range.is_some(),
        };
        let mut limits = Vec::new();
        for (index, slot) in basis.slots.iter().enumerate() {
            let unknown = slot.unknown.position();
            let values = match slot.order {
                None => self.readings_at_extremes(unknown, candidates),
                Some(_) => vec![self.reading(&unit(basis.states(), basis.first_of(index)), false)],
            };
            let is_a_rate = slot.order == Some(1);
            let name = format!(
                "`{}{}`",
                problem.unknowns()[slot.unknown],
                if is_a_rate { "_t" } else { "" }
            );
            limits.push((limit(name, declared[unknown].filter(|_| !is_a_rate)), ends(&values)));
        }
        for (name, table) in problem.scope.tables().filter(|(_, table)| !table.may_be_exceeded) {
            let mut arguments = table.arguments_in(graph, roots);
            arguments.retain(|&it| {
                graph.leaves(&[it]).last() >= Some(&Leaf::Input(self.symbols.inputs))
            });
            if !arguments.is_empty() {
                limits.push((
                    limit(format!("what the table `{name}` is read at"), Some(table.range())),
                    ends(&arguments),
                ));
            }
        }
        limits
    }

    /// A field's values at each candidate where it is least or largest in some snapshot.
    fn readings_at_extremes(&mut self, unknown: usize, candidates: &[Candidate]) -> Vec<Expr> {
        let fields = self.basis.fields.len();
        let weights = |at: usize| &candidates[at].terms[unknown][0][..fields];
        let mut extremes = BTreeSet::new();
        for snapshot in &self.basis.snapshots {
            let all = 0..candidates.len();
            let values =
                Vec::from_iter(all.clone().map(|at| dot(weights(at), &snapshot.state[..fields])));
            let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
            extremes.extend(all.clone().min_by(order));
            extremes.extend(all.max_by(order));
        }
        extremes.into_iter().map(|at| self.reading(weights(at), false)).collect()
    }
}
