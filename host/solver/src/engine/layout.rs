//! Which channels a neuron carries, in a form that can be a constant.

use super::plan::{Branch, Pair};

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub first_order: usize,
    pub channels: usize,
    pub pairs: &'a [Pair],
    /// Its place in `COMMON`.
    pub common: Option<usize>,
}

/// A Laplacian along one, two and three axes, and two second derivatives kept apart.
pub(super) const COMMON: [Layout; 4] = [
    fixed(1, 1, &[along(1, 2)]),
    fixed(2, 1, &[along(1, 3), along(2, 3)]),
    fixed(3, 1, &[along(1, 4), along(2, 4), along(3, 4)]),
    fixed(2, 2, &[along(1, 3), along(2, 4)]),
];

const fn fixed(first_order: usize, second_order: usize, pairs: &[Pair]) -> Layout<'_> {
    Layout { first_order, channels: 1 + first_order + second_order, pairs, common: None }
}

const fn along(first: usize, channel: usize) -> Pair {
    Pair { channel, left: first, right: first }
}

impl<'a> Layout<'a> {
    pub fn of(branch: &'a Branch) -> Self {
        let layout = fixed(branch.first_order, branch.second_order, &branch.pairs);
        let is_same = |other: &Layout| {
            (other.first_order, other.channels, other.pairs)
                == (layout.first_order, layout.channels, layout.pairs)
        };
        Self { common: COMMON.iter().position(is_same), ..layout }
    }
}
