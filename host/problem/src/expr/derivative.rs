//! Which derivative of a function.

/// By axes in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Derivative {
    Value,
    First(usize),
    Second(usize, usize),
    /// The third or a higher one, which only tiles carry: how many times along each axis, in four bits each.
    Higher(u64),
}

impl Derivative {
    /// The highest order that a user may write.
    pub const HIGHEST: usize = 4;

    pub fn of(axes: impl IntoIterator<Item = usize>) -> Self {
        axes.into_iter().fold(Self::Value, Self::then)
    }

    /// One order higher.
    pub fn then(self, axis: usize) -> Self {
        let once = |axis: usize| 1 << (4 * axis);
        match self {
            Self::Value => Self::First(axis),
            Self::First(other) => Self::Second(axis.min(other), axis.max(other)),
            Self::Second(i, j) => Self::Higher(once(i) + once(j) + once(axis)),
            Self::Higher(counts) => Self::Higher(counts + once(axis)),
        }
    }

    pub fn axes(self) -> impl Iterator<Item = usize> + Clone {
        let ends = match self {
            Self::Value => 0..0,
            Self::First(i) => i..i + 1,
            Self::Second(i, j) => i..j + 1,
            Self::Higher(counts) => 0..counts.ilog2() as usize / 4 + 1,
        };
        ends.flat_map(move |axis| std::iter::repeat_n(axis, self.order_along(axis)))
    }

    pub fn order(self) -> usize {
        self.axes().count()
    }

    /// How many times it differentiates along an axis.
    pub fn order_along(self, axis: usize) -> usize {
        match self {
            Self::Value => 0,
            Self::First(i) => usize::from(i == axis),
            Self::Second(i, j) => usize::from(i == axis) + usize::from(j == axis),
            Self::Higher(counts) => (counts >> (4 * axis) & 15) as usize,
        }
    }

    /// The same, but this many times along one axis.
    pub fn with_order(self, axis: usize, order: usize) -> Self {
        Self::of(self.axes().filter(|&other| other != axis).chain(std::iter::repeat_n(axis, order)))
    }

    /// The terms of this derivative of a product: which derivative of each factor.
    pub fn product_rule(self) -> impl Iterator<Item = (Self, Self)> {
        let order = self.order();
        (0..1usize << order).map(move |choice| {
            let share = |side: usize| {
                let chosen =
                    self.axes().enumerate().filter(|(i, _)| choice >> (order - 1 - i) & 1 == side);
                Self::of(chosen.map(|(_, axis)| axis))
            };
            (share(0), share(1))
        })
    }
}
