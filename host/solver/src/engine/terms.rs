//! Splits the kernel's trace by the order of the network's derivatives.
//!
//! J = J₀ + J₁ + J₂, from α·N, β·∇N and γ:∇∇N, so JJᵀ is a sum of nine terms JₐJ_bᵀ.

use hcpinn_algebra::{Float, View};
use rayon::prelude::*;

use super::pass::Pass;
use super::record::{Factors, Record};
use super::section::Route;
use super::stack::Engine;

impl<T: Float> Engine<T> {
    /// The trace of JₐJ_bᵀ, by a and b.
    pub fn traces_by_order(&self, weights: &[T]) -> [[f64; 3]; 3] {
        let each = Vec::from_iter(self.routes().flat_map(|route| by_block(route, weights)));
        [0, 1, 2].map(|a| [0, 1, 2].map(|b| each.iter().map(|traces| traces[a][b]).sum()))
    }
}

fn by_block<T: Float>(route: Route<T>, weights: &[T]) -> Vec<[[f64; 3]; 3]> {
    let span = route.span();
    let of_block = |record: &mut Record<T>, block: usize| {
        let mut record = route.room(record, 3);
        let rows = 0..record.rows();
        route.section.with_workspace(|_, scratch| {
            for order in 0..3 {
                let part = record.reborrow().part(rows.clone(), order * span..(order + 1) * span);
                let mut pass = Pass::new(route, weights, block, part, scratch);
                pass.forward::<T>(&mut []);
                pass.reverse(|_, channel| f64::from(route.branch.order_of(channel) == order));
            }
        });
        let mut traces = [[0.0; 3]; 3];
        for layer in 0..route.architecture.layers().len() {
            let [first, others @ ..] = [0, 1, 2].map(|order| {
                let part = record.view().part(rows.clone(), order * span..(order + 1) * span);
                Factors::of(part, route.architecture, layer)
            });
            let inputs = by_lane(first.inputs, first.inputs);
            let adjoints = [first, others[0], others[1]];
            for (a, b) in (0..3).flat_map(|a| (a..3).map(move |b| (a, b))) {
                let products = by_lane(adjoints[a].adjoints, adjoints[b].adjoints);
                traces[a][b] += inputs.iter().zip(products).map(|(z, g)| z * g).sum::<f64>();
                traces[b][a] = traces[a][b];
            }
        }
        traces
    };
    (0..route.section.blocks()).into_par_iter().map_init(Record::default, of_block).collect()
}

/// For each pair of channels and each point, the sum over the rows of left times right.
fn by_lane<T: Float>(left: View<T>, right: View<T>) -> Vec<f64> {
    let mut sums = vec![0.0; left.columns() * left.columns() / T::LINE];
    for row in 0..left.rows() {
        let pairs = left
            .row(row)
            .chunks_exact(T::LINE)
            .flat_map(|a| right.row(row).chunks_exact(T::LINE).map(move |b| (a, b)));
        for ((a, b), sums) in pairs.zip(sums.chunks_exact_mut(T::LINE)) {
            sums.iter_mut()
                .zip(a.iter().zip(b))
                .for_each(|(sum, (a, b))| *sum += a.to_f64() * b.to_f64());
        }
    }
    sums
}
