//! The fields and the lumped unknowns whose amounts are a reduced model's states, with some states that it is trained on.

use std::collections::HashMap;

use hcpinn_algebra::{add_scaled, dot, norm};
use hcpinn_model::device::Block;
use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::ids::UnknownId;
use hcpinn_tiles::{Operator, Reader};
use rayon::prelude::*;

use super::symbols::Symbols;
use crate::dense::{combined, scaled};

/// The states of one field, or one state of a lumped unknown.
pub struct Slot {
    pub unknown: UnknownId,
    /// For a lumped one: 0 for its value, and 1 for its rate.
    pub order: Option<usize>,
    pub states: usize,
    /// The values that it has been seen to take.
    pub span: Interval,
}

#[derive(Clone)]
pub struct Snapshot {
    pub inputs: Vec<f64>,
    pub state: Vec<f64>,
    pub rate: Vec<f64>,
    /// One over the time in which it changes.
    pub pace: f64,
}

pub struct Basis {
    /// The fields' come first.
    pub slots: Vec<Slot>,
    /// In the order of the states. They are orthogonal, and each has the length of its unknown's constant 1.
    pub fields: Vec<Vec<f64>>,
    /// For each of those, the linear totals that have been taken of it; and the same for no field at all.
    totals: Vec<HashMap<Expr, f64>>,
    at_zero: HashMap<Expr, f64>,
    /// Each state at the start is a sum of these, times their functions of the inputs.
    pub starts: Vec<(Expr, Vec<f64>)>,
    pub snapshots: Vec<Snapshot>,
}

impl Slot {
    /// What its errors count against, or 0 while that is not known.
    pub fn size(&self) -> f64 {
        Some(self.span.error_scale(self.span.magnitude()))
            .filter(|size| size.is_normal())
            .unwrap_or(0.0)
    }
}

impl Basis {
    /// With no fields yet.
    pub fn new(symbols: &Symbols) -> Self {
        let problem = &symbols.form.fields;
        let slot = |unknown, order: Option<usize>| Slot {
            unknown,
            order,
            states: usize::from(order.is_some()),
            span: Interval::of([]),
        };
        let fields =
            problem.unknowns().ids().filter(|&it| !symbols.is_lumped(it)).map(|it| slot(it, None));
        let lumped = symbols.form.lumped.iter().flat_map(|&(unknown, _)| {
            let has_a_rate = problem.start_rates.iter().any(|rate| rate.0 == unknown);
            (0..=usize::from(has_a_rate)).map(move |order| slot(unknown, Some(order)))
        });
        Self {
            slots: fields.chain(lumped).collect(),
            fields: Vec::new(),
            totals: Vec::new(),
            at_zero: HashMap::new(),
            starts: Vec::new(),
            snapshots: Vec::new(),
        }
    }

    pub fn states(&self) -> usize {
        self.first_of(self.slots.len())
    }

    pub fn first_of(&self, slot: usize) -> usize {
        self.slots[..slot].iter().map(|slot| slot.states).sum()
    }

    pub fn lumped_state(&self, unknown: UnknownId, order: usize) -> Option<usize> {
        let slot =
            self.slots.iter().position(|it| (it.unknown, it.order) == (unknown, Some(order)));
        slot.map(|slot| self.first_of(slot))
    }

    pub fn blocks(&self) -> Vec<Block> {
        let block = |slot: &Slot| Block {
            states: slot.states,
            is_a_field: slot.order.is_none(),
            size: slot.size(),
        };
        self.slots.iter().map(block).collect()
    }

    pub fn field(&self, state: &[f64]) -> Vec<f64> {
        combined(&self.fields, state)
    }

    /// Leaves what its fields miss of another, and returns their amounts as a state.
    pub fn take_out_of(&self, field: &mut [f64]) -> Vec<f64> {
        let mut amounts: Vec<_> =
            self.fields.par_iter().with_min_len(8).map(|it| dot(it, field) / dot(it, it)).collect();
        self.fields.iter().zip(&amounts).for_each(|(it, amount)| add_scaled(field, -amount, it));
        amounts.resize(self.states(), 0.0);
        amounts
    }

    /// The length that a slot's fields have.
    pub fn length(&self, slot: usize) -> f64 {
        norm(&self.fields[self.first_of(slot)])
    }

    /// Gives a slot one more field, which must be far from a sum of those that it has. Returns that.
    pub fn add(&mut self, slot: usize, mut field: Vec<f64>) -> &[f64] {
        if self.slots[slot].states > 0 {
            (0..2).for_each(|_| drop(self.take_out_of(&mut field)));
            field = scaled(&field, self.length(slot) / norm(&field));
        }
        let at = self.first_of(slot + 1);
        self.slots[slot].states += 1;
        self.fields.insert(at, field);
        self.totals.insert(at, HashMap::new());
        let of_snapshots = self.snapshots.iter_mut().flat_map(|it| [&mut it.state, &mut it.rate]);
        of_snapshots
            .chain(self.starts.iter_mut().map(|it| &mut it.1))
            .for_each(|state| state.insert(at, 0.0));
        &self.fields[at]
    }

    /// Takes those of some linear totals that it does not have yet.
    pub fn take_totals(&mut self, symbols: &Symbols, operator: &Operator, totals: &[Expr]) {
        let zeros = vec![0.0; operator.weights()];
        let mut each = Vec::from_iter(
            self.totals.iter_mut().zip(&self.fields).chain([(&mut self.at_zero, &zeros)]),
        );
        let lacking = |known: &HashMap<Expr, f64>| {
            Vec::from_iter(totals.iter().copied().filter(|it| !known.contains_key(it)))
        };
        while let Some(wanted) =
            each.iter().map(|it| lacking(it.0)).find(|wanted| !wanted.is_empty())
        {
            let reader = Reader::new(&symbols.form.fields, &wanted);
            each.par_iter_mut().filter(|it| lacking(it.0) == wanted).for_each(|(known, field)| {
                known.extend(wanted.iter().copied().zip(operator.totals(&reader, field)));
            });
        }
    }

    /// One that has been taken: its value at zero, and what each state adds.
    pub fn total(&self, total: Expr) -> (f64, Vec<f64>) {
        let at_zero = self.at_zero[&total];
        let mut gains = Vec::from_iter(self.totals.iter().map(|known| known[&total] - at_zero));
        gains.resize(self.states(), 0.0);
        (at_zero, gains)
    }
}
