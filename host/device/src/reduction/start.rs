//! The first fields of a basis, which are the constants and the initial conditions, and its first snapshots.

use hcpinn_algebra::{add_scaled, norm};
use hcpinn_problem::expr::Leaf;
use hcpinn_problem::ids::Id;

use super::basis::Snapshot;
use super::sums::{place_of, run};
use super::symbols::Piece;
use super::training::Training;
use crate::dense::unit;
use crate::equations;

impl Training<'_> {
    pub(super) fn add_the_start(&mut self) {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let problem = &symbols.form.fields;
        for slot in 0..self.basis.slots.len() {
            let (unknown, order) = (self.basis.slots[slot].unknown, self.basis.slots[slot].order);
            let given = if order == Some(1) { &problem.start_rates } else { &problem.starts };
            let start = given
                .iter()
                .find(|it| it.0 == unknown)
                .map_or(graph.constant(0.0), |it| symbols.lowered(it.1));
            let Some(operator) = self.operator.filter(|_| order.is_none()) else {
                self.basis.starts.push((start, Vec::new()));
                continue;
            };
            self.basis.add(
                slot,
                operator
                    .field_of(unknown.position(), &|located, _| vec![1.0; located.points[0].len()]),
            );
            for Piece { factor, local } in symbols.pieces(start) {
                let local = if symbols.holds_a_number(local) {
                    symbols.refuse("a start that is no sum of tracked values times shapes")
                } else {
                    local
                };
                let inputs =
                    [graph.coordinates(2 * symbols.coordinates), vec![graph.leaf(Leaf::Group)]]
                        .concat();
                let program =
                    graph.compile(&[graph.one_sided(local, symbols.coordinates)], &inputs);
                let field = operator.field_of(unknown.position(), &|located, group| {
                    run(
                        &program,
                        &place_of(located, &[vec![group as f64]]),
                        located.points[0].len(),
                    )
                    .remove(0)
                });
                let mut left = field.clone();
                self.basis.take_out_of(&mut left);
                if norm(&left) > 1e-12 * norm(&field) {
                    self.basis.add(slot, left);
                }
                let amounts = self.basis.take_out_of(&mut field.clone());
                self.basis.starts.push((factor, amounts));
            }
        }
        let (states, lumped) = (self.basis.states(), self.basis.fields.len()..);
        let of_lumped = self.basis.starts.iter_mut().filter(|it| it.1.is_empty());
        of_lumped.zip(lumped).for_each(|(start, state)| start.1 = unit(states, state));
    }

    pub(super) fn add_starts_as_snapshots(&mut self) {
        let (symbols, graph) = (self.symbols, self.symbols.graph);
        let numbers = Vec::from_iter((0..symbols.inputs).map(|it| graph.leaf(Leaf::Channel(it))));
        let factors =
            graph.compile(&Vec::from_iter(self.basis.starts.iter().map(|it| it.0)), &numbers);
        for share in [0.5, 0.1, 0.9] {
            let inputs =
                Vec::from_iter(self.ranges.inputs.iter().map(|it| it.low + share * it.width()));
            let rate = vec![0.0; self.basis.states()];
            let mut state = rate.clone();
            let each = self.basis.starts.iter().zip(equations::run(&factors, &inputs));
            each.for_each(|(start, factor)| add_scaled(&mut state, factor, &start.1));
            self.basis.snapshots.push(Snapshot {
                inputs,
                state,
                rate,
                pace: 1.0 / self.ranges.span,
            });
        }
    }
}
