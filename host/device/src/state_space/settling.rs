//! Where a reduced model settles under inputs that are held, and which of its states never do.

use hcpinn_algebra::{add_scaled, norm};

use crate::courses::Ranges;
use crate::dense::{Lu, add_rows, unit};
use crate::equations::Equations;

/// A state that takes longer than so many ranges of time to settle is an integrator, and stays where it starts.
pub const LONG: f64 = 10.0;
const SETTLING_STEPS: usize = 80;

impl Equations {
    /// For each state, whether it is a lumped one that does not settle, at a typical moment.
    pub fn integrators(&self, inputs: &[f64], state: &[f64], span: f64) -> Vec<bool> {
        let [mut matrix, mass] = self.slopes(inputs, state, &vec![0.0; state.len()]);
        let pace = 1.0 / (LONG * span);
        add_rows(&mut matrix, pace, &mass);
        let kept = Lu::new(matrix).map(|factors| factors.solve_rows(&mass));
        let is_lumped =
            self.reduced.blocks.iter().flat_map(|block| vec![!block.is_a_field; block.states]);
        is_lumped
            .enumerate()
            .map(|(at, is_lumped)| {
                is_lumped && kept.as_ref().is_some_and(|it| pace * it[at][at] > 0.5)
            })
            .collect()
    }

    /// From the start, by ever longer implicit steps. `None` if those do not come to rest.
    pub fn settled(&self, inputs: &[f64], ranges: &Ranges) -> Option<Vec<f64>> {
        let mut state = self.start(inputs);
        let (is_kept, zeros) =
            (self.integrators(inputs, &state, ranges.span), vec![0.0; state.len()]);
        let mut length = f64::INFINITY;
        for step in 0..SETTLING_STEPS {
            let [mut matrix, mass] = self.slopes(inputs, &state, &zeros);
            add_rows(&mut matrix, libm::pow(0.6, step as f64) / (1e-5 * ranges.span), &mass);
            let mut residual = self.residual(inputs, &state, &zeros);
            for at in (0..state.len()).filter(|&at| is_kept[at]) {
                (matrix[at], residual[at]) = (unit(state.len(), at), 0.0);
            }
            let change = Lu::new(matrix)?.solve(&residual);
            add_scaled(&mut state, -1.0, &change);
            length = norm(&change);
        }
        let size = self.reduced.blocks.iter().map(|block| block.size).fold(0.0, f64::max);
        (length <= 1e-7 * size).then_some(state)
    }
}
